#include "lib/base/keyboard.h"
#include "lib/commands/exec_settings.h"
#include "lib/pmu/config.h"
#include "lib/pmu/schedule.h"
#include "lib/tables/terms.h"

static const struct view count_view = {"count", .layout = "{event}: {shown}"};
static const struct view runs_view = {"runs", .layout = "  {event}, {copies} copies: {shown}"};

/* One line of the output. */
struct row {
    const char *name;
    u64 code;
    bool measured;
    struct result result;
};

struct bench {
    struct context *context;
    struct settings settings;
    request_list requests;
    msr_counter_list msr_counters;
    struct schedule schedule;
    struct sampler sampler;
    struct row *rows; /* the requests, then the MSRs */
};

/* Under nanoBench's names. They take general counters where there are no fixed ones to be had. */
static void add_fixed_events(struct context *context, request_list *requests)
{
    static const struct {
        const char *label, *name;
    } fixed[] = {{"Instructions retired", "instructions"},
                 {"Core cycles", "cycles"},
                 {"Reference cycles", "ref-cycles"}};
    const struct target *target = &context->target;

    for (size_t i = 0; i < ARRAY_SIZE(fixed); i++) {
        const struct event *event = table_find(&target->table, fixed[i].name);
        struct request request = request_for(fixed[i].label, raw_event(0));
        struct demand demand;

        if (!event || !table_resolve(&target->table, event, &request.event) ||
            event_obstacle(context->arena, &target->pmu, &request.event) ||
            demand_build(context->arena, &target->table, &target->pmu, &request, &demand))
            continue;
        if (demand_counters(&demand) & ~GENERAL_COUNTERS)
            request.only = ~GENERAL_COUNTERS;
        vec_push(context->arena, requests, request);
    }
}

static bool choose_events(struct bench *bench)
{
    struct context *context = bench->context;
    bool given = option_value(context, "event") || option_value(context, "config");
    size_t position = 0;

    for (const char *path; (path = option_next(context, "msr_config", &position));) {
        if (!msr_config_load(context->arena, path, &bench->msr_counters))
            return false;
    }
    if (bench->msr_counters.count && !arch_has_space(SPACE_MSR))
        return cannot_measure("-msr_config needs an x86 with no operating system");
    if (!context->target.pmu.backend)
        return true;
    if (option_value(context, "fixed_counters") || (!given && !bench->msr_counters.count))
        add_fixed_events(context, &bench->requests);
    return !given || option_events(context, &bench->requests);
}

static void emit_runs(struct arena *arena, const struct experiment *experiment, const char *name,
                      struct series series)
{
    for (enum length length = 0; length < LENGTHS; length++) {
        rate_t *counts = ARENA_NEW(arena, rate_t, experiment->measurements);
        struct buffer shown = {.arena = arena};

        for (size_t i = 0; i < experiment->measurements; i++) {
            counts[i] = series.counts[length][i] * RATE_ONE;
            buffer_printf(&shown, "%s%lld", i ? " " : "", series.counts[length][i]);
        }
        EMIT(&runs_view, TEXT("event", name), NUMBER("copies", experiment->copies[length]),
             RATES("counts", counts, experiment->measurements), TEXT("shown", buffer_text(&shown)));
    }
}

static void fill_row(const struct bench *bench, struct arena *arena, struct row *row,
                     struct series series)
{
    const struct settings *settings = &bench->settings;
    u64 divisor = option_value(bench->context, "no_normalization") ? 1 : settings->repetitions;

    row->measured = result_of(arena, series, settings->experiment.measurements, settings->aggregate,
                              divisor, &row->result);
    if (!row->measured)
        cannot_measure("'%s' changed by more than any counter could", row->name);
    else if (option_value(bench->context, "verbose"))
        emit_runs(arena, &settings->experiment, row->name, series);
}

static bool measure_pass(struct bench *bench, struct arena *arena, size_t pass)
{
    struct program program = {.arena = arena};

    schedule_encode(&bench->schedule, pass, &program);

    const struct series *series = sampler_run(&bench->sampler, arena, &program, NULL);
    for (size_t i = 0; series && i < program.reads.count; i++) {
        size_t index = program.reads.at[i].request;

        if (index == SMI_WATCH)
            continue;
        bench->rows[index] = (struct row){bench->requests.at[index].label,
                                          .code = bench->requests.at[index].event.config};
        fill_row(bench, arena, &bench->rows[index], series[i]);
    }
    return series;
}

static bool measure_msr(struct bench *bench, struct arena *arena, size_t index)
{
    const struct msr_counter *counter = &bench->msr_counters.at[index];
    const struct series *series =
        sampler_run(&bench->sampler, arena, &counter->program, &counter->counter);
    struct row *row = &bench->rows[bench->requests.count + index];

    *row = (struct row){counter->name, .code = counter->counter.address};
    if (series)
        fill_row(bench, arena, row, *series);
    return series;
}

static void emit_row(const struct bench *bench, const struct row *row)
{
    struct context *context = bench->context;
    struct arena *arena = context->arena;
    const struct result *result = &row->result;
    const char *shown = result_text(arena, result->value);

    if (option_value(context, "remove_empty_events") && magnitude(result->value) < PERCENT(1) / 2)
        return;
    if (option_value(context, "range"))
        shown = format(arena, "%s [%s;%s]", shown, result_text(arena, result->low),
                       result_text(arena, result->high));
    EMIT(&count_view, TEXT("event", row->name), TEXT("benchmark", "exec"),
         RATE("value", result->value), NUMBER("iterations", bench->settings.repetitions),
         RATE("low", result->low), RATE("high", result->high),
         RATE("shorter", result->totals[SHORTER]), RATE("longer", result->totals[LONGER]),
         HEX("code", row->code), NUMBER("cpu", context->target.cpu.index), TEXT("shown", shown));
}

static void report(const struct bench *bench, size_t rows)
{
    const struct sampler *sampler = &bench->sampler;

    for (const struct row *row = bench->rows; row < bench->rows + rows; row++) {
        if (row->measured)
            emit_row(bench, row);
    }
    if (sampler->retaken)
        note("%llu run%s hit by %s, and taken again", sampler->retaken,
             sampler->retaken == 1 ? " was" : "s were", executor_intruders);
    if (sampler->disturbed)
        warn("the results include %llu of those, for want of clean ones; try shorter runs",
             sampler->disturbed);
    if (sampler->harness->counter_may_wrap)
        warn("a run was long enough for a counter to wrap unseen; try shorter runs");
}

/* Whatever stops it, what has been measured is shown. */
static void measure(struct bench *bench)
{
    struct context *context = bench->context;
    size_t passes = bench->schedule.count, steps = passes + bench->msr_counters.count;
    size_t rows = bench->requests.count + bench->msr_counters.count;
    bool good = true;

    bench->rows = ARENA_NEW(context->arena, struct row, rows);
    for (size_t step = 0; good && step < steps; step++) {
        struct arena scratch = {0};

        if (step && keyboard_interrupted())
            good = cannot_measure("stopped by a key");
        else if (step < passes)
            good = measure_pass(bench, &scratch, step);
        else
            good = measure_msr(bench, &scratch, step - passes);
        arena_release(&scratch);
    }
    report(bench, rows);

    /* With nothing to count, it is still worth knowing whether the code runs. */
    if (!steps) {
        good = sampler_run(&bench->sampler, context->arena,
                           &(struct program){.arena = context->arena}, NULL);
        if (good)
            note("the code ran to its end");
    }
    if (good && (!steps || bench->requests.count) && context_require_pmu(context) && !steps)
        cannot_measure("the tables have no default events for this PMU; give -e or -config");
}

static void run(struct context *context)
{
    const struct target *target = &context->target;
    struct bench bench = {.context = context};
    const struct experiment *experiment = &bench.settings.experiment;

    if (exec_port.absent) {
        cannot_measure("%s", exec_port.absent);
        return;
    }
    if (!settings_parse(context, &bench.settings) || !choose_events(&bench))
        return;
    if (!target->no_pmu && bench.requests.count &&
        !schedule_build(context->arena, &target->table, &target->pmu, &bench.requests, SMI_IF_ROOM,
                        &bench.schedule))
        return;

    struct harness harness = {
        context->arena, (size_t)routine_capacity(&experiment->snippet, experiment->copies[LONGER]),
        .timeout_ms = bench.settings.timeout_ms};
    const char *obstacle = exec_port.open(&harness);

    bench.sampler = (struct sampler){experiment, &harness, .cpu = target->cpu.index};
    if (obstacle)
        cannot_measure("cannot run the code: %s", obstacle);
    else
        measure(&bench);
    if (exec_port.close)
        exec_port.close(&harness);
}

const struct command exec_command = {
    .name = "exec",
    .operands = "-asm TEXT|-code FILE|-hex BYTES [-e EVENTS] [-config FILE] [OPTION]...",
    .summary = "measures your own machine code, with nanoBench's options",
    .example = "exec -hex 4801d84801c3 -e instructions,cycles -unroll_count 100",
    .options = exec_options,
    .abbreviations = true,
    .need = NEED_HARDWARE,
    .run = run,
};
