#include "lib/base/text.h"
#include "lib/bench/layout.h"
#include "lib/commands/shell/command.h"
#include "lib/judge/forecast.h"
#include "lib/pmu/core_types.h"

/* Of a list of names. */
#define WIDTH  100
#define INDENT "             "

static const struct view plan_view = {
    "plan",
    .layout = "\nprocessor   {brand}\n"
              "revision    {vendor} family {family} model {model_number} stepping {stepping}\n"
              "CPUs        {cpus}[, under the hypervisor {hypervisor}]\n"
              "tables      {tables}, for {pmu}\n"
              "PMU         [none: {no_pmu}][{backend} version {version}, {counters} counters]"
              "[ and {fixed} fixed][\n"
              "caches      {caches}][\n"
              "DTLBs       {dtlbs}][\n"
              "ITLBs       {itlbs}]\n"
              "validate    would judge {events} events and {relations} relations, on {benchmarks} "
              "benchmarks",
};

static const struct option options[] = {
    {"cpuid", "FILE", .help = "plan for the machine in this output of 'cpuid -r', or AIDA64 dump"},
    {0},
};

/* Such as "0-7,16". */
static const char *caches_text(struct arena *arena, const struct cpu *cpu)
{
    struct buffer text = {.arena = arena};

    for (unsigned level = 0; level < CACHE_LEVELS; level++) {
        if (cpu->caches[level].size)
            buffer_item(
                &text, ", ",
                format(arena, "L%u %s", level + 1, format_size(arena, cpu->caches[level].size)));
    }
    return text.text;
}

static const char *tlbs_text(struct arena *arena, const struct cpu *cpu, enum access access)
{
    struct buffer text = {.arena = arena};

    for_each_bit (page, cpu->page_sizes) {
        struct tlb_reach reach = tlb_reach(cpu, (enum page_size)page, access);

        if (reach.first || reach.second)
            buffer_item(&text, ", ",
                        format(arena, "%s %llu then %llu", page_kinds[page].name, reach.first,
                               reach.second));
    }
    return text.text;
}

static struct field reasons(struct arena *arena, const char *key, const omission_list *omissions)
{
    const char **pairs = ARENA_NEW(arena, const char *, 2 * omissions->count);

    for (size_t i = 0; i < omissions->count; i++) {
        pairs[2 * i] = omissions->at[i].name;
        pairs[2 * i + 1] = omissions->at[i].reason;
    }
    return NAMED_TEXTS(key, pairs, omissions->count);
}

/* Each reason once, with its names below it. */
static void show_omissions(struct arena *arena, const char *title, const omission_list *omissions)
{
    struct group {
        const char *reason;
        struct buffer names;
        size_t column;
    } *groups = ARENA_NEW(arena, struct group, omissions->count);
    struct index positions = {0};
    size_t count = 0;

    vec_for_each (omission, omissions) {
        if (index_find(&positions, omission->reason) == NOT_FOUND) {
            index_add(arena, &positions, omission->reason, count);
            groups[count++] = (struct group){omission->reason, {.arena = arena}, WIDTH};
        }

        struct group *group = &groups[index_find(&positions, omission->reason)];
        size_t length = 1 + strlen(omission->name);

        if (group->column + length > WIDTH) {
            buffer_puts(&group->names, "\n" INDENT);
            group->column = strlen(INDENT);
        }
        buffer_printf(&group->names, " %s", omission->name);
        group->column += length;
    }
    for (size_t i = 0; i < count; i++)
        say("%s%s:%s\n", title, groups[i].reason, groups[i].names.text);
}

static void emit_plan(struct arena *arena, const struct core_type *type, struct target *target)
{
    const struct cpu *cpu = &target->cpu;
    const struct pmu *pmu = &target->pmu;
    struct forecast forecast = forecast_validation(arena, target, type->partners);
    unsigned fixed = bit_count(pmu_usable(pmu) & ~GENERAL_COUNTERS);
    bool counts = !target->no_pmu;

    EMIT(&plan_view, TEXT("pmu", pmu->name),
         TEXT("model", target->model ? target->model->name : NULL),
         NUMBER("events", forecast.events), NUMBER("relations", forecast.relations),
         NUMBER("benchmarks", forecast.benchmarks), reasons(arena, "skipped", &forecast.skipped),
         reasons(arena, "undecided", &forecast.undecided),
         TEXT("cpus", format_ranges(arena, type->cpus.at, type->cpus.count)),
         TEXT("brand", cpu->brand), TEXT("vendor", cpu->vendor), HEX("family", cpu->family),
         HEX("model_number", cpu->model), NUMBER("stepping", cpu->stepping),
         TEXT("hypervisor", *cpu->hypervisor ? cpu->hypervisor : NULL),
         TEXT("tables", target_model_name(target)), TEXT("no_pmu", target->no_pmu),
         TEXT("backend", counts ? pmu->backend->name : NULL),
         null_unless(counts, NUMBER("version", pmu->version)),
         null_unless(counts, NUMBER("counters", bit_count(pmu_usable(pmu) & GENERAL_COUNTERS))),
         null_unless(counts && fixed, NUMBER("fixed", fixed)),
         TEXT("caches", caches_text(arena, cpu)), TEXT("dtlbs", tlbs_text(arena, cpu, ACCESS_LOAD)),
         TEXT("itlbs", tlbs_text(arena, cpu, ACCESS_FETCH)));
    show_omissions(arena, "skipped     ", &forecast.skipped);
    show_omissions(arena, "undecided   ", &forecast.undecided);
}

static bool find_types(struct context *context, core_type_list *types)
{
    const char *path = option_value(context, "cpuid");
    cpuid_dump dump = {0};
    struct bytes content;

    if (!path)
        return core_types_find(context->arena, NULL, types);
    if (!text_equal(arch_name, "x86-64"))
        return bad_input("--cpuid needs the benchmarks of x86-64; use the Linux or UEFI build");
    if (!file_read(context->arena, FILE_OF_USER, path, &content) ||
        !cpuid_dump_read(context->arena, path, content, &dump))
        return false;
    if (dump.count == 1)
        note("the dump has only one CPU, so it shows no other core type and no partner");
    return core_types_find(context->arena, &dump, types);
}

static void run(struct context *context)
{
    const char *cpu = option_value(context, "cpu"), *pmu = option_value(context, "pmu");
    struct target *target = &context->target;
    core_type_list types = {0};
    bool shown = false;

    if (cpu && !text_equal(cpu, "all")) {
        bad_input("plan covers every CPU; choose a core type with --pmu");
        return;
    }
    if (!find_types(context, &types))
        return;
    vec_for_each (type, &types) {
        struct target_choice choice = {type->hardware.cpu.index, option_value(context, "model"),
                                       .probe = true, .given = &type->hardware};

        if (!context_open_choice(context, &choice, target))
            return;
        if (pmu && !text_equal(pmu, target->pmu.name))
            continue;
        emit_plan(context->arena, type, target);
        shown = true;
    }
    if (!shown)
        bad_input("no core has the PMU '%s'", pmu);
}

const struct command plan_command = {
    .name = "plan",
    .operands = "[--cpuid FILE]",
    .summary = "says what validate would do on each core type, here or on a machine in a dump",
    .example = "plan --cpuid cpuid.txt",
    .options = options,
    .run = run,
};
