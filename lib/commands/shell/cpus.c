#include "lib/commands/shell/cpus.h"

#include "lib/base/keyboard.h"
#include "lib/base/text.h"
#include "lib/commands/shell/hybrid.h"

static const struct view group_view = {"cpus", "{pmu<12} {agreeing>8}  {cpus}", .table = true};
static const struct view difference_view = {
    "difference",
    .layout = "  CPU {cpu} differs: {name} is {value}, where the others have {usual}"};

static void run_on(struct context *context, unsigned cpu)
{
    const word_list *types = &context->core_types->named;
    enum need need = context->command->need;

    for (size_t i = 0; i < MAX(types->count, 1); i++) {
        context->target.cpu.index = cpu;
        context->core_type = types->count ? types->at[i] : NULL;
        context->skipped = 0;
        if (types->count > 1)
            say("%s%s\n", i ? "\n" : "", context->core_type);
        if (need <= NEED_CPU || context_open_target(context, need))
            context->command->run(context);
    }
}

/* What outlives one CPU's run. */
struct result {
    const char *pmu;
    VEC(struct trait) traits;
    uint32_t digest;
    bool shown;
};

static struct result run_and_keep(const struct context *shared, unsigned cpu)
{
    struct arena own = {0}, *lasting = shared->arena;
    struct context *context = ARENA_NEW(&own, struct context, 1);
    struct result result = {0};

    *context = *shared;
    context->arena = &own;
    say("\nCPU %u\n", cpu);
    run_on(context, cpu);
    records_flush();

    result.pmu = text_copy(lasting, context->target.pmu.name ? context->target.pmu.name : "cpu");
    vec_for_each (trait, &context->traits) {
        vec_push(lasting, &result.traits,
                 (struct trait){text_copy(lasting, trait->name), text_copy(lasting, trait->value)});
        result.digest += text_hash(trait->name) * (2 * text_hash(trait->value) + 1);
    }
    arena_release(&own);
    return result;
}

static const char *trait_value(const struct result *result, const char *name)
{
    vec_for_each (trait, &result->traits) {
        if (text_equal(trait->name, name))
            return trait->value;
    }
    return NULL;
}

static void emit_difference(unsigned cpu, const char *name, const char *value, const char *usual)
{
    EMIT(&difference_view, NUMBER("cpu", cpu), TEXT("name", name),
         TEXT("value", value ? value : "missing"), TEXT("usual", usual ? usual : "none"));
}

static void show_differences(unsigned cpu, const struct result *result, const struct result *usual)
{
    vec_for_each (trait, &usual->traits) {
        const char *value = trait_value(result, trait->name);

        if (!value || !text_equal(value, trait->value))
            emit_difference(cpu, trait->name, value, trait->value);
    }
    vec_for_each (trait, &result->traits) {
        if (!trait_value(usual, trait->name))
            emit_difference(cpu, trait->name, trait->value, NULL);
    }
}

/* Cores are compared only with others of their type. The commonest result is the usual one. */
static void summarise(struct arena *arena, struct result *results, unsigned count, const char *pmu)
{
    const struct result *usual = NULL;
    struct buffer members = {.arena = arena};
    unsigned most = 0, total = 0;

    for (unsigned cpu = 0; cpu < count; cpu++) {
        unsigned alike = 0;

        if (!text_equal(results[cpu].pmu, pmu))
            continue;
        for (unsigned other = 0; other < count; other++)
            alike +=
                results[other].digest == results[cpu].digest && text_equal(results[other].pmu, pmu);
        if (alike > most) {
            most = alike;
            usual = &results[cpu];
        }
        total++;
        results[cpu].shown = true;
        buffer_item(&members, ",", format(arena, "%u", cpu));
    }

    EMIT(&group_view, TEXT("pmu", pmu), TEXT("cpus", buffer_text(&members)), NUMBER("count", total),
         NUMBER("agreeing", most));
    for (unsigned cpu = 0; usual && cpu < count; cpu++) {
        if (text_equal(results[cpu].pmu, pmu) && results[cpu].digest != usual->digest)
            show_differences(cpu, &results[cpu], usual);
    }
}

static void run_on_all(const struct context *context)
{
    unsigned count = platform_cpu_count();
    struct result *results = ARENA_NEW(context->arena, struct result, count);
    bool comparable = false;

    for (unsigned cpu = 0; cpu < count; cpu++) {
        if (cpu && keyboard_interrupted()) {
            cannot_measure("stopped by a key before CPU %u", cpu);
            return;
        }
        results[cpu] = run_and_keep(context, cpu);
        comparable |= results[cpu].traits.count;
    }
    if (count == 1)
        note("the platform offers only one CPU");
    if (comparable)
        say("\n");
    for (unsigned cpu = 0; comparable && cpu < count; cpu++) {
        if (!results[cpu].shown)
            summarise(context->arena, results, count, results[cpu].pmu);
    }
}

void run_on_chosen_cpus(struct context *context)
{
    const char *chosen = option_value(context, "cpu");
    u64 cpu = platform_boot_cpu();

    context->core_types = ARENA_NEW(context->arena, struct core_types, 1);
    *context->core_types =
        (struct core_types){context->arena, .every_cpu = chosen && text_equal(chosen, "all")};
    core_types_name(context, context->core_types);
    if (context->core_types->every_cpu && context->command->need != NEED_NOTHING)
        run_on_all(context);
    else if (chosen && !text_equal(chosen, "all") &&
             (!parse_number(chosen, &cpu) || cpu >= platform_cpu_count()))
        bad_input("there is no CPU '%s'; give 0 to %u, or 'all'", chosen, platform_cpu_count() - 1);
    else
        run_on(context, (unsigned)cpu);
}
