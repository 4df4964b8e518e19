#include "lib/base/record.h"
#include "lib/base/status.h"
#include "lib/judge/probe/probe.h"

#define CHAIN_ITERATIONS 1024
#define CHASE_LOADS      8192
#define CHAIN_CYCLES     32 /* of one iteration */

/* A load from L1 takes four or five cycles on silicon, and as long as over ten additions in an
 * emulator. */
#define SLOWEST_HIT 7

static const struct view gauge_view = {"gauge", .layout = "Measuring by {source}[; {remark}]."};

static struct work prepare(const struct sweep *sweep, u64 kernel)
{
    const struct gauge *gauge = sweep->gauge;
    uintptr_t node = gauge->runner.scratch_address;

    /* For the chase, a ring of one node. */
    memcpy(gauge->scratch, &node, sizeof(node));
    if (kernel == KERNEL_CHASE)
        return (struct work){{KERNEL_CHASE, CHASE_LOADS, node}, 1, .units = CHASE_LOADS};
    return (struct work){{(enum kernel)kernel, .iterations = CHAIN_ITERATIONS},
                         .warm_up = CHAIN_ITERATIONS,
                         .units = kernel == KERNEL_CHAIN ? CHAIN_ITERATIONS * CHAIN_CYCLES : 1};
}

/* Returns NULL, or why its readings mean nothing. */
static const char *calibrate(struct gauge *gauge)
{
    struct sweep sweep = {gauge, .prepare = prepare};

    gauge->tick = RATE_ONE;
    gauge->overhead = 0;
    SWEEP_VISIT(&sweep, EFFORT_LOW, KERNEL_EMPTY);
    gauge->overhead = best_cost(&sweep, KERNEL_EMPTY);
    SWEEP_VISIT(&sweep, EFFORT_HIGH, KERNEL_CHAIN, KERNEL_CHASE);

    rate_t addition = best_cost(&sweep, KERNEL_CHAIN), hit = best_cost(&sweep, KERNEL_CHASE);
    if (addition < RATE_ONE / 1000 || hit < addition)
        return "it does not advance with the work done";
    if (hit > SLOWEST_HIT * addition)
        return format(gauge->arena,
                      "a load from L1 takes as long as %lld additions, as in an emulator",
                      hit / addition);
    if (!gauge->counted)
        gauge->tick = RATE_ONE * RATE_ONE / addition;
    gauge->overhead = gauge->overhead / RATE_ONE * gauge->tick;
    gauge->hit = hit * gauge->tick / RATE_ONE;
    return NULL;
}

static struct finding choose_gauge(struct gauge *gauge)
{
    const char *obstacle = gauge_open(gauge);

    if (obstacle)
        return skipped(obstacle);
    if (gauge_use_counter(gauge)) {
        const char *flaw = calibrate(gauge);

        if (!flaw || gauge->failed)
            return found(0);
        note("the cycle counter is of no use: %s", flaw);
    }
    gauge_use_timer(gauge);

    const char *flaw = calibrate(gauge);
    return flaw ? inconclusive(format(gauge->arena, "the timer is of no use: %s", flaw)) : found(0);
}

void probe_calibrate(struct probe *probe)
{
    struct gauge *gauge = &probe->gauge;

    probe->obstacle = choose_gauge(gauge);
    if (gauge->failed || probe->obstacle.reason)
        return;
    EMIT(&gauge_view, TEXT("source", gauge->counted ? "counter" : "timer"),
         TEXT("remark", gauge->counted
                            ? NULL
                            : format(gauge->arena, "a chain of additions makes a tick %s cycles",
                                     format_rate(gauge->arena, gauge->tick, 2))),
         RATE("cycles_per_tick", gauge->tick), FLAG("prefetchers_off", gauge->prefetchers_off),
         NUMBER("cpu", gauge->target->cpu.index));
}
