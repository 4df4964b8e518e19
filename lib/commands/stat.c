#include "lib/base/text.h"
#include "lib/commands/shell/command.h"
#include "lib/commands/stat_counts.h"
#include "lib/measure/counters.h"

#define DEFAULT_ITERATIONS 1000
#define LIMIT_ITERATIONS   BIT(24)
#define DEFAULT_ROUNDS     5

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

static void note_mode(const request_list *requests)
{
    vec_for_each (request, requests) {
        if (request->rings == RING_USER && !request->in_user_mode && runner_is_privileged()) {
            note(
                "the benchmark ran in kernel mode, for the events with ':k'; without those it runs "
                "in user mode");
            return;
        }
    }
}

static void count(struct context *context, struct sampler *sampler, request_list *requests,
                  struct workload *workload, struct method method)
{
    struct arena *arena = context->arena;
    struct plan plan = {arena, &context->target, requests, .sockets = ALL_SOCKETS};

    requests_choose_mode(requests);
    if (!counters_ready(sampler, &plan, true) || !plan_build(&plan) ||
        !slopes_load(sampler, arena, workload))
        return;
    if (workload->skip.reason) {
        cannot_measure("cannot run %s: %s", workload->benchmark->name, workload->skip.reason);
        return;
    }

    struct slope *slopes = ARENA_NEW(arena, struct slope, plan.readings.count);
    if (!slopes_measure(sampler, &plan, workload, method, slopes))
        return;
    counts_emit(&(struct counts){&plan, workload, slopes, (s64)method.iterations});
    note_mode(requests);
    sampler_report(sampler, arena);
}

static void run(struct context *context)
{
    struct arena *arena = context->arena;
    struct target *target = &context->target;
    const struct benchmark *benchmark =
        benchmark_named(arena, &target->table.benchmarks, context->operands.at[0]);
    request_list requests = {0};

    if (benchmark && benchmark->audience == FOR_KIT) {
        bad_input("'%s' belongs to probe and selftest", benchmark->name);
        return;
    }
    if (!benchmark || (target->pmu.backend && !option_events(context, &requests)))
        return;

    struct size_operand size = benchmark_size_operand(benchmark);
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
        [SIZE] = {size.name, size.least, size.most, 0},
    };
    for (size_t i = 1; i < context->operands.count; i++) {
        if (!parse_parameter(arena, context->operands.at[i], parameters, ARRAY_SIZE(parameters)))
            return;
    }
    if (!context_require_pmu(context))
        return;
    if (!parameters[PREFETCH].value && !can_stop_prefetchers(&target->pmu)) {
        cannot_measure(target->pmu.borrowed
                           ? "a process cannot switch the prefetchers off"
                           : "no table says how to switch this processor's prefetchers off");
        return;
    }

    struct method method = {(size_t)parameters[ITERATIONS].value,
                            .rounds = (unsigned)parameters[SAMPLES].value};
    struct sampler sampler = {target, context->seed,
                              .prefetchers_off = !parameters[PREFETCH].value};
    struct workload workload =
        slopes_plan(&sampler, arena, benchmark, parameters[SIZE].value, method);

    /* What the user asks of the prefetchers holds for every benchmark. */
    workload.prefetchers_off = sampler.prefetchers_off;
    count(context, &sampler, &requests, &workload, method);
}

const struct command stat_command = {
    .name = "stat",
    .operands = "-e EVENTS BENCHMARK [iterations=N] [samples=N] [prefetch=0] [pages=N|size=N]",
    .summary = "counts events on a benchmark",
    .example = "stat -e instructions,dtlb-load-misses dtlb-load-1g iterations=10000",
    .options = event_options,
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .need = NEED_HARDWARE,
    .run = run,
};
