/* What probe concludes, and how it shows that and the sweeps behind it. */
#pragma once

#include "lib/judge/probe/sweep.h"

struct finding {
    enum {
        FINDING_INCONCLUSIVE,
        FINDING_SKIPPED,
        FINDING_KNOWN,
    } state;
    u64 value;
    u64 low, high;      /* if not 0, where a blurred step begins and ends */
    const char *reason; /* unless it is known */
};

static inline struct finding found(u64 value)
{
    return (struct finding){FINDING_KNOWN, .value = value};
}

static inline struct finding found_cycles(rate_t cycles)
{
    return found((u64)((cycles + RATE_ONE / 2) / RATE_ONE));
}

static inline struct finding inconclusive(const char *reason)
{
    return (struct finding){FINDING_INCONCLUSIVE, .reason = reason};
}

static inline struct finding skipped(const char *reason)
{
    return (struct finding){FINDING_SKIPPED, .reason = reason};
}

static inline bool is_known(struct finding finding)
{
    return finding.state == FINDING_KNOWN;
}

/* The size that it gives, or 0. A blurred step bears out a stated size that lies within it. */
static inline u64 finding_size(struct finding finding, u64 stated)
{
    if (is_known(finding))
        return finding.value;
    return stated >= finding.low && stated <= finding.high ? stated
                                                           : (finding.low + finding.high) / 2;
}

enum unit {
    UNIT_BYTES,
    UNIT_WAYS,
    UNIT_ENTRIES,
    UNIT_BRANCHES,
    UNIT_CYCLES,
};

/* One run of the command on one CPU. */
struct probe {
    struct gauge gauge;
    struct finding obstacle; /* what stands for every finding, if it has a reason */
    VEC(struct named_finding) findings;
    unsigned skipped_pages; /* a bit for each page size that is not wanted */
    struct cpu measured;    /* the sizes of caches and TLBs, where they were found; else 0 */
};

struct named_finding {
    const char *name;
    struct finding finding;
    enum unit unit;
    u64 claimed; /* 0 if the CPU does not say */
};

void probe_conclude(struct probe *probe, const char *name, struct finding finding, enum unit unit,
                    u64 claimed);
void finding_emit(const struct probe *probe, const struct named_finding *named);

/* Emits a `point` record for each point. */
void sweep_emit(const struct sweep *sweep);

/* The same, and draws them for people. Both axes are logarithmic. */
void sweep_plot(const struct sweep *sweep, const char *title);
