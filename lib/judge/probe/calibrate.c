#include "lib/base/record.h"
#include "lib/base/status.h"
#include "lib/judge/probe/probe.h"
#include "lib/judge/probe/ring.h"

#define CHAIN_ITERATIONS 1024

/* A load from L1 takes as long as two to five additions on silicon, and over ten in an emulator. */
#define MOST_ADDITIONS_PER_HIT 7

static const struct view gauge_view = {"gauge", .layout = "Measuring by {source}[; {remark}]."};

static struct stint prepare(const struct sweep *sweep, u64 kernel)
{
    struct kernel_call call = {kernels[kernel].code, .iterations = CHAIN_ITERATIONS};

    if (kernel == KERNEL_CHASE)
        return ring_link(&(struct ring){sweep->subject, 1, .stride = NODE_SPACING}, sweep->gauge);
    return (struct stint){call, .warm_up = CHAIN_ITERATIONS,
                          .units = kernel == KERNEL_CHAIN ? CHAIN_ITERATIONS * CHAIN_LENGTH : 1};
}

/* Returns NULL, or why its readings mean nothing. */
static const char *calibrate(struct gauge *gauge)
{
    struct sweep sweep = {gauge, .prepare = prepare, .subject = ARENA_NEW(gauge->arena, void *, 1)};

    gauge->tick = RATE_ONE;
    gauge->overhead = 0;
    SWEEP_VISIT(&sweep, GLANCE, KERNEL_EMPTY);
    gauge->overhead = best_cost(&sweep, KERNEL_EMPTY);
    SWEEP_VISIT(&sweep, STARE, KERNEL_CHAIN, KERNEL_CHASE);

    rate_t addition = best_cost(&sweep, KERNEL_CHAIN), hit = best_cost(&sweep, KERNEL_CHASE);
    if (addition < RATE_ONE / 1000 || hit < addition)
        return "it does not advance with the work done";
    if (hit > MOST_ADDITIONS_PER_HIT * addition)
        return format(gauge->arena,
                      "a load from L1 takes as long as %lld additions, as in an emulator",
                      hit / addition);
    if (!gauge->counted)
        gauge->tick = kernels[KERNEL_CHAIN].cycles * RATE_ONE * RATE_ONE / addition;
    gauge->overhead = gauge->overhead / RATE_ONE * gauge->tick;
    gauge->hit = hit * gauge->tick / RATE_ONE;
    return NULL;
}

static struct finding choose_gauge(struct gauge *gauge)
{
    if (!kernels[KERNEL_CHAIN].code || !kernels[KERNEL_CHASE].code)
        return skipped("this architecture lacks the kernels that calibrate a gauge");
    if (gauge_use_counter(gauge)) {
        const char *flaw = calibrate(gauge);

        if (!flaw || gauge->failed)
            return found(0);
        note("the cycle counter is of no use: %s", flaw);
    }
    if (!kernels[KERNEL_TIMER].code)
        return skipped("there is no cycle counter, and this architecture has no timer kernel");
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
