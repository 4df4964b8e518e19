#include "lib/base/format.h"
#include "lib/base/random.h"
#include "lib/judge/probe/probe.h"
#include "lib/judge/probe/staircase.h"

#define PATTERN_BYTES  GAUGE_SCRATCH
#define LONGEST_PERIOD 512
#define JUMPS_TIMED    8192
#define CALLS_TIMED    64 /* nests */
#define LEAST_JUMPS    16
#define KNEE_SPAN      4 /* depths on each side of a knee that must agree with it */

/* As in benchmarks/90-kit.tbl. */
#define MOST_JUMPS   8192
#define DEEPEST_NEST 80

/* The x of the sweep that finds the penalty: how many branches in two are taken. */
enum {
    NEVER,
    RANDOMLY,
    ALWAYS,
};

struct pattern {
    uint8_t *bytes;
    uintptr_t address; /* where the kernel sees them */
    u64 random;
    rate_t taken; /* cycles for an iteration whose branch is taken, as predicted */
};

static struct work pattern_work(struct pattern *pattern, size_t length)
{
    return (struct work){{KERNEL_PATTERN, length, pattern->address},
                         .warm_up = length,
                         .units = length,
                         .rewind = true};
}

static struct work prepare_odds(const struct sweep *sweep, u64 odds)
{
    struct pattern *pattern = sweep->subject;
    struct work work = pattern_work(pattern, PATTERN_BYTES);

    memset(pattern->bytes, odds == ALWAYS, PATTERN_BYTES);
    if (odds == RANDOMLY) {
        for (size_t i = 0; i < PATTERN_BYTES; i++)
            pattern->bytes[i] = random_next(&pattern->random) & 1;
        work.warm_up = 0; /* the predictor would learn from it */
    }
    return work;
}

/* Whatever a predictor does, it misses half of the branches that follow a fair coin. */
static struct finding find_penalty(struct gauge *gauge, struct pattern *pattern)
{
    struct sweep sweep = {gauge, "mispredict", .prepare = prepare_odds, .subject = pattern};

    SWEEP_VISIT(&sweep, EFFORT_HIGH, NEVER, RANDOMLY, ALWAYS);
    sweep_emit(&sweep);
    pattern->taken = best_cost(&sweep, ALWAYS);

    rate_t penalty = 2 * proven_cost(&sweep, RANDOMLY) - best_cost(&sweep, NEVER) - pattern->taken;
    if (penalty < 2 * RATE_ONE)
        return inconclusive("random branches cost no more than steady ones");
    return cost_repeats(&sweep, NEVER) && cost_repeats(&sweep, RANDOMLY) &&
                   cost_repeats(&sweep, ALWAYS)
               ? found_cycles(penalty)
               : inconclusive("the cost does not settle");
}

/* The cost is that of one period, beyond what as many steady branches take. */
static struct work prepare_period(const struct sweep *sweep, u64 period)
{
    struct pattern *pattern = sweep->subject;
    size_t periods = PATTERN_BYTES / (size_t)period;
    struct work work = pattern_work(pattern, periods * (size_t)period);

    memset(pattern->bytes, 1, PATTERN_BYTES);
    for (size_t i = 0; i < periods; i++)
        pattern->bytes[i * period] = 0;
    work.units = periods;
    work.discount = pattern->taken * (rate_t)period;
    return work;
}

/* Once a period outruns the predictor's history, its one odd branch is missed every time. */
static struct finding find_longest_pattern(struct gauge *gauge, struct pattern *pattern,
                                           rate_t penalty)
{
    struct sweep sweep = {gauge, "pattern", .prepare = prepare_period, .subject = pattern};
    u64 learnt = sweep_bisect(&sweep, 1, LONGEST_PERIOD, penalty / 2);
    u64 shorter = MAX(learnt - 1, 1), longer = learnt + learnt / 4 + 2;

    SWEEP_VISIT(&sweep, EFFORT_HIGH, shorter, learnt, learnt + 1, learnt + 2, longer, 2 * longer);
    sweep_plot(&sweep, "Extra cycles for a period of a branch's pattern, by its length");

    rate_t before = MAX(proven_cost(&sweep, shorter), proven_cost(&sweep, learnt));
    bool sharp = before <= penalty / 3 && best_cost(&sweep, learnt) >= -penalty / 3;
    vec_for_each (point, &sweep.points)
        sharp &= point->x <= learnt || point->lowest[0] >= MAX(before, 0) + penalty / 2;
    return sharp ? found(learnt) : inconclusive("no one length begins to cost a mispredict");
}

/* These kernels take a count in place of a cursor. */
static struct work counted_work(enum kernel kernel, u64 count, size_t iterations, u64 units)
{
    return (struct work){{kernel, iterations, (uintptr_t)count},
                         .warm_up = iterations,
                         .units = units,
                         .rewind = true};
}

static struct work prepare_nest(const struct sweep *sweep, u64 depth)
{
    (void)sweep;
    return counted_work(KERNEL_NEST, depth, CALLS_TIMED, CALLS_TIMED);
}

/* The mean cost of one more call, between two depths. */
static rate_t gradient(const struct sweep *sweep, u64 from, u64 to)
{
    return (best_cost(sweep, to) - best_cost(sweep, from)) / (rate_t)(to - from);
}

static bool is_knee(const struct sweep *sweep, u64 depth, rate_t penalty)
{
    rate_t usual = gradient(sweep, 1, depth);
    bool knee = cost_repeats(sweep, depth);

    for (u64 i = 1; i <= KNEE_SPAN; i++)
        knee &= magnitude(gradient(sweep, depth - i, depth) - usual) <= penalty / 4 &&
                gradient(sweep, depth, depth + i) - usual >= penalty / 2;
    return knee;
}

/* Each call beyond the stack's depth costs a mispredicted return, so the line bends there. */
static struct finding find_return_stack(struct gauge *gauge, rate_t penalty)
{
    struct sweep sweep = {gauge, "return-stack", .prepare = prepare_nest};
    u64 depths[DEEPEST_NEST];

    for (size_t i = 0; i < DEEPEST_NEST; i++)
        depths[i] = i + 1;
    sweep_visit(&sweep, depths, DEEPEST_NEST, 2 * EFFORT_HIGH);
    sweep_plot(&sweep, "Cycles for a nest of calls, by its depth");
    for (u64 depth = KNEE_SPAN + 1; depth + KNEE_SPAN <= DEEPEST_NEST; depth++) {
        if (is_knee(&sweep, depth, penalty))
            return found(depth);
    }
    return inconclusive("no one depth begins to cost mispredicts");
}

static struct work prepare_jumps(const struct sweep *sweep, u64 jumps)
{
    size_t laps = MAX(JUMPS_TIMED / (size_t)jumps, 8);

    return counted_work(*(const enum kernel *)sweep->subject, jumps, laps, laps * jumps);
}

/* A step that moves with the spacing of the jumps may be the instruction cache's. */
static void find_target_buffers(struct probe *probe)
{
    enum kernel chains[] = {KERNEL_SPARSE_JUMPS, KERNEL_DENSE_JUMPS};
    struct sweep sparse = {&probe->gauge, "btb", .prepare = prepare_jumps, .subject = &chains[0]};
    struct sweep dense = {&probe->gauge, "btb-dense", .prepare = prepare_jumps,
                          .subject = &chains[1]};
    struct staircase stairs = {&sparse, LEAST_JUMPS, MOST_JUMPS, .wanted = MOST_STEPS};
    struct staircase check = {&dense, LEAST_JUMPS, MOST_JUMPS, .wanted = MOST_STEPS};

    if (probe->obstacle.reason) {
        probe_conclude(probe, "btb-entries", probe->obstacle, UNIT_ENTRIES, 0);
        return;
    }
    staircase_climb(&stairs);
    staircase_climb(&check);
    for (size_t i = 0; i < MAX(stairs.count, 1); i++) {
        struct finding entries = staircase_capacity(&stairs, i);

        if (is_known(entries) && staircase_capacity(&check, i).value != entries.value)
            entries = inconclusive("the step is not the same for closer jumps");
        probe_conclude(
            probe, i ? format(probe->gauge.arena, "l%llu-btb-entries", (u64)i + 1) : "btb-entries",
            entries, UNIT_ENTRIES, 0);
    }
    sweep_plot(&sparse, "Cycles for a jump, by number of jumps in the loop");
    sweep_emit(&dense);
}

void probe_branches(struct probe *probe)
{
    struct gauge *gauge = &probe->gauge;
    struct pattern *pattern = ARENA_NEW(gauge->arena, struct pattern, 1);
    struct finding penalty = probe->obstacle;

    *pattern =
        (struct pattern){gauge->scratch, gauge->runner.scratch_address, .random = gauge->seed};
    if (!penalty.reason)
        penalty = find_penalty(gauge, pattern);
    probe_conclude(probe, "mispredict-penalty", penalty, UNIT_CYCLES, 0);
    find_target_buffers(probe);

    /* The other two are measured in mispredicts. */
    rate_t cycles = (rate_t)penalty.value * RATE_ONE;
    probe_conclude(probe, "return-stack-depth",
                   is_known(penalty) ? find_return_stack(gauge, cycles) : penalty, UNIT_ENTRIES, 0);
    probe_conclude(probe, "longest-pattern",
                   is_known(penalty) ? find_longest_pattern(gauge, pattern, cycles) : penalty,
                   UNIT_BRANCHES, 0);
}
