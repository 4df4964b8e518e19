#include "lib/base/text.h"
#include "lib/commands/shell/command.h"
#include "lib/pmu/executor.h"
#include "lib/pmu/plan.h"

#define DEFAULT_ITERATIONS 1000
#define LIMIT_ITERATIONS   BIT(24)
#define DEFAULT_ROUNDS     5

static const struct view count_view = {
    "count", "{event<42} {value>12} {per_iteration>14} {iterations>11}  {benchmark}",
    .table = true};

struct parameter {
    const char *name;
    u64 least, most, value;
};

static bool parse_parameter(struct arena *arena, const char *word, struct parameter *parameters,
                            size_t count)
{
    char *value = text_copy(arena, word);
    struct suggestion suggestion = {.typed = text_split(&value, '=')};
    struct buffer known = {.arena = arena};

    for (struct parameter *each = parameters; each < parameters + count && each->name; each++) {
        if (text_equal(each->name, suggestion.typed))
            return (value && parse_size(value, &each->value) && each->value >= each->least &&
                    each->value <= each->most) ||
                   bad_input("'%s': %s takes a number from %llu to %llu", word, each->name,
                             each->least, each->most);
        suggestion_offer(&suggestion, each->name);
        buffer_printf(&known, "%s %s=", known.length ? "," : "; this benchmark takes", each->name);
    }
    return bad_input("unknown parameter '%s'%s", suggestion.typed,
                     suggestion_text(arena, &suggestion, buffer_text(&known)));
}

static void emit_count(struct context *context, const struct request *request,
                       const struct workload *workload, const struct slope *slope, s64 iterations)
{
    if (!slope->count) {
        cannot_measure("%s hit every run of '%s'; try fewer iterations", executor_intruders,
                       request->label);
        return;
    }
    EMIT(&count_view, TEXT("event", request->label), TEXT("benchmark", workload->benchmark->name),
         NUMBER("value", slope_total(slope, iterations)), NUMBER("iterations", iterations),
         RATE("per_iteration", slope->value), HEX("code", request->event.config),
         NUMBER("cpu", context->target.cpu.index),
         null_unless(!context->target.pmu.lent, NUMBER("counter", slope->counter)),
         RATES("samples", slope->samples, slope->count));
}

static void run(struct context *context)
{
    struct arena *arena = context->arena;
    const struct target *target = &context->target;
    const struct benchmark *benchmark = benchmark_named(arena, context->operands.at[0]);
    request_list requests = {0};

    if (!benchmark || (target->pmu.backend && !option_events(context, &requests)))
        return;

    const struct layout *layout = benchmark->layout;
    enum {
        ITERATIONS,
        SAMPLES,
        PREFETCH,
        SIZE
    };
    struct parameter parameters[] = {
        [ITERATIONS] = {"iterations", 1, LIMIT_ITERATIONS, DEFAULT_ITERATIONS},
        [SAMPLES] = {"samples", 1, MAX_ROUNDS, DEFAULT_ROUNDS},
        [PREFETCH] = {"prefetch", 0, 1, 1},
        [SIZE] = {layout->size_name, layout->least_size, layout->most_size, 0},
    };
    for (size_t i = 1; i < context->operands.count; i++) {
        if (!parse_parameter(arena, context->operands.at[i], parameters, ARRAY_SIZE(parameters)))
            return;
    }
    if (!context_require_pmu(context))
        return;
    if (!parameters[PREFETCH].value && !can_stop_prefetchers(&target->pmu)) {
        cannot_measure(target->pmu.lent
                           ? "a process cannot switch the prefetchers off"
                           : "no table says how to switch this processor's prefetchers off");
        return;
    }

    struct method method = {(size_t)parameters[ITERATIONS].value,
                            (unsigned)parameters[SAMPLES].value, !parameters[PREFETCH].value};
    struct meter meter = {target, method, .seed = context->seed};
    struct workload *workload = ARENA_NEW(arena, struct workload, 1);
    struct plan plan = {arena, target, .requests = &requests};

    if (!plan_for_machine(&plan) ||
        !meter_load(&meter, arena, benchmark, parameters[SIZE].value, workload))
        return;
    if (workload->skip) {
        cannot_measure("cannot run %s: %s", benchmark->name, workload->skip);
        return;
    }

    struct slope *slopes = ARENA_NEW(arena, struct slope, plan.taps.count);
    if (!plan_measure(&plan, &meter, workload, slopes))
        return;
    for (size_t i = 0; i < plan.taps.count && !plan.taps.at[i].box; i++)
        emit_count(context, &requests.at[plan.taps.at[i].request], workload, &slopes[i],
                   (s64)method.iterations);
    for (size_t i = 0; i < requests.count; i++) {
        if (requests.at[i].box)
            plan_emit_counts(&plan, i, workload, slopes, (s64)method.iterations);
    }
    meter_report(&meter, arena);
}

const struct command stat_command = {
    .name = "stat",
    .operands = "-e EVENTS BENCHMARK [iterations=N] [samples=N] [prefetch=0] [pages=N|size=N]",
    .summary = "counts events on a built-in benchmark",
    .example = "stat -e instructions,dtlb-load-misses dtlb-load-1g iterations=10000",
    .options = event_options,
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .need = NEED_HARDWARE,
    .run = run,
};
