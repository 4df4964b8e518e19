#include "lib/judge/validate_boxes.h"

#include "lib/base/record.h"
#include "lib/pmu/plan.h"
#include "lib/tables/box_names.h"

/*
 * Channels hold writes back in queues and drain them in bursts, so runs are far longer than the
 * core's: N lines are this share of the last-level cache, which grows with the socket.
 */
#define CACHE_SHARE 16
#define LEAST_LINES 2048
#define MOST_LINES  32768

#define IDLE_FACTOR  8 /* an idle iteration is about this much shorter than a streaming one */
#define SCALE_ONE    4096
#define BUSY_AT_REST PERCENT(50)

struct socket_run {
    const struct validation *validation;
    struct topology *topology;
    unsigned socket;
    struct target target; /* with a CPU of the socket */
    struct meter meter;
    request_list requests; /* the subjects', then a clock for each type of box */
    size_t first_clock;
    struct plan plan;
    struct slope *idle;    /* for each tap */
    struct slope **slopes; /* for each benchmark that ran, the same */
    struct survey survey;  /* for each subject, the sum of its boxes */
    const char *obstacle;
};

static void add_clock(struct socket_run *run, const struct box_type *type)
{
    struct request clock = request_for("the box's clock", raw_event(type->layout.clock));

    for (size_t i = run->first_clock; i < run->requests.count; i++) {
        if (run->requests.at[i].box == type)
            return;
    }
    clock.box = type;
    clock.instances = ALL_INSTANCES;
    vec_push(run->validation->arena, &run->requests, clock);
}

static void gather_requests(struct socket_run *run)
{
    vec_for_each (subject, &run->validation->subjects->of_boxes) {
        subject->row = run->requests.count;
        if (!subject->obstacle)
            vec_push(run->validation->arena, &run->requests, subject->request);
    }
    run->first_clock = run->requests.count;
    for (size_t i = 0; i < run->first_clock; i++)
        add_clock(run, run->requests.at[i].box);
}

static bool measure(struct socket_run *run, const struct benchmark *benchmark, size_t iterations,
                    struct workload *workload, struct slope **slopes)
{
    struct arena memory = {0};

    run->meter.method.iterations = iterations;
    *slopes = ARENA_NEW(run->validation->arena, struct slope, run->plan.taps.count);

    bool good = meter_load(&run->meter, &memory, benchmark, 0, workload);
    if (good && !workload->skip && benchmark->layout->socket_wide && !workload->local &&
        bit_count(run->topology->sockets) > 1)
        workload->skip = "ACPI's SRAT table shows no free memory that is local to this socket";
    if (workload->skip)
        run->obstacle = workload->skip;
    good = good && (run->obstacle || plan_measure(&run->plan, &run->meter, workload, *slopes));
    arena_release(&memory);
    show_progress();
    return good;
}

static bool measure_all(struct socket_run *run)
{
    struct arena *arena = run->validation->arena;
    u64 cache_lines = run->target.cpu.caches[LEVEL_3].size / 64;
    size_t lines = (size_t)MIN(MAX(cache_lines / CACHE_SHARE, LEAST_LINES), MOST_LINES);

    say("Measuring on socket %u, from CPU %u ", run->socket, run->target.cpu.index);
    bool good = measure(run, benchmark_named(arena, "loop"), IDLE_FACTOR * lines,
                        ARENA_NEW(arena, struct workload, 1), &run->idle);
    for (size_t i = 0; good && i < benchmark_count; i++) {
        if (benchmarks[i].layout->socket_wide)
            good = measure(run, &benchmarks[i], lines, &run->survey.workloads[i], &run->slopes[i]);
    }
    say("\n");
    return good;
}

/* The tap that counts the clock of the same box. */
static size_t clock_of(const struct socket_run *run, const struct tap *tap)
{
    while (tap->request < run->first_clock)
        tap++;
    return (size_t)(tap - run->plan.taps.at);
}

/* Takes off what the box would have counted anyway, in as many of its own ticks. */
static rate_t add_less_baseline(const struct socket_run *run, const struct tap *tap,
                                size_t benchmark, struct slope *sum, bool first)
{
    size_t own = (size_t)(tap - run->plan.taps.at), clock = clock_of(run, tap);
    struct slope slope = run->slopes[benchmark][own];
    s64 scale = run->slopes[benchmark][clock].value * SCALE_ONE / run->idle[clock].value;
    rate_t baseline = MAX(run->idle[own].value, 0) * scale / SCALE_ONE;

    slope.value -= baseline;
    slope.lower -= baseline;
    slope.upper -= baseline;
    for (unsigned i = 0; i < slope.count; i++)
        slope.samples[i] -= baseline;
    if (run->idle[own].count < LEAST_SAMPLES)
        slope.count = 0;
    slope_add(sum, &slope, first);
    return baseline;
}

/* Returns how many boxes went into the subject's row. */
static unsigned sum_boxes(struct socket_run *run, const struct subject *subject)
{
    struct slope *row = run->survey.slopes + subject->row * benchmark_count;
    unsigned boxes = 0;
    rate_t most = 0;

    for (size_t i = 0; i < benchmark_count; i++) {
        rate_t baseline = 0;

        if (!run->slopes[i])
            continue;
        boxes = 0;
        vec_for_each (tap, &run->plan.taps) {
            if (tap->request == subject->row && run->idle[clock_of(run, tap)].value > 0)
                baseline += add_less_baseline(run, tap, i, &row[i], !boxes++);
        }
        most = MAX(most, baseline);
    }
    if (most > BUSY_AT_REST)
        note("'%s' counts while the CPUs rest, as a clock does; up to %s for each line was taken "
             "off",
             subject->request.label, format_rate(run->validation->arena, most, 2));
    return boxes;
}

/* Counting too few is no fault of the event's while a box that may have the rest is out of sight.
 */
static const char *blind_spot(const struct socket_run *run, const struct target *target,
                              const struct subject *subject)
{
    struct arena *arena = run->validation->arena;
    struct judgement judgement =
        judge_event(arena, target, &subject->request, run->survey.workloads,
                    survey_row(&run->survey, subject->row));

    vec_for_each (check, &judgement.checks) {
        if (check->verdict == VERDICT_FAIL && check->slope->value > check->bounds.allowed.high)
            return NULL;
    }
    vec_for_each (box, &run->topology->boxes) {
        if (judgement.verdict == VERDICT_FAIL && box->unreachable && box->socket == run->socket &&
            box->type == subject->request.box)
            return format(arena, "it counts too few, but %s, which was skipped, may have the rest",
                          box->name);
    }
    return NULL;
}

static enum verdict report(struct socket_run *run, struct subject subject)
{
    struct arena *arena = run->validation->arena;
    struct target *target = ARENA_NEW(arena, struct target, 1);
    struct meter meter = {.target = target};
    struct validation validation = {arena, &meter, .verbose = run->validation->verbose,
                                    .survey = run->survey, .socket = run->socket};

    /* To the judge, the type of box is the PMU. */
    *target = run->target;
    target->table = subject.request.box->table;
    target->pmu = target->table.pmu;
    if (!subject.obstacle)
        subject.obstacle = run->obstacle;
    if (!subject.obstacle)
        subject.obstacle = sum_boxes(run, &subject)
                               ? blind_spot(run, target, &subject)
                               : "no box of its type can be read and has clock ticks";
    return validation_report(&validation, &subject);
}

static bool validate_socket(struct socket_run *run, size_t tally[VERDICTS])
{
    const struct validation *validation = run->validation;
    struct arena *arena = validation->arena;

    gather_requests(run);
    run->meter = *validation->meter;
    run->meter.target = &run->target;
    run->plan = (struct plan){arena, &run->target, .requests = &run->requests};
    run->slopes = ARENA_NEW(arena, struct slope *, benchmark_count);
    run->survey.workloads = ARENA_NEW(arena, struct workload, benchmark_count);
    run->survey.slopes = ARENA_NEW(arena, struct slope, run->first_clock * benchmark_count);
    for (size_t i = 0; i < benchmark_count; i++)
        workload_leave_out(&run->survey.workloads[i], &benchmarks[i]);

    if (!run->obstacle && (!plan_for_sockets(&run->plan, run->topology, BIT(run->socket)) ||
                           (run->plan.taps.count && !measure_all(run))))
        return false;
    validation->meter->disturbance = run->meter.disturbance;
    vec_for_each (tap, &run->plan.taps) {
        size_t index = (size_t)(tap - run->plan.taps.at);

        if (!run->obstacle && tap->request >= run->first_clock && !run->idle[index].count)
            run->obstacle = "SMIs hit every run of the idle baseline";
        if (!run->obstacle && tap->request >= run->first_clock && run->idle[index].value <= 0)
            box_emit_skip(tap->box, "it has no clock ticks, as when nothing is attached to it");
    }
    vec_for_each (subject, &validation->subjects->of_boxes)
        tally[report(run, *subject)]++;
    return true;
}

bool validate_boxes(const struct validation *validation, bool every_socket, size_t tally[VERDICTS])
{
    const struct target *target = validation->meter->target;
    struct topology topology;

    if (!validation->subjects->of_boxes.count)
        return true;
    if (!topology_find(validation->arena, target, &topology))
        return false;
    for_each_bit (socket, every_socket && !topology.none ? topology.sockets : BIT(topology.home)) {
        struct socket_run *run = ARENA_NEW(validation->arena, struct socket_run, 1);
        unsigned cpu = topology.none ? NO_CPU : topology_cpu(&topology, (unsigned)socket);

        *run = (struct socket_run){validation, &topology, (unsigned)socket, *target,
                                   .obstacle = topology.none};
        if (cpu != NO_CPU)
            run->target.cpu.index = cpu;
        else if (!topology.none)
            run->obstacle = "firmware offers no CPU in this socket";
        topology.home = (unsigned)socket;
        if (!validate_socket(run, tally))
            return false;
    }
    return true;
}
