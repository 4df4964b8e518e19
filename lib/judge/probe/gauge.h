/* A gauge says how long a kernel ran: by the cycle counter if there is one, else by the timer. */
#pragma once

#include "lib/measure/target.h"
#include "lib/pmu/executor.h"

struct gauge {
    const struct target *target;
    struct arena *arena;
    u64 seed;

    bool counted; /* else timed */
    bool crowded; /* others may share the core, so that a quiet moment must be waited for */
    bool prefetchers_off;
    bool failed; /* an error was reported; jobs do nothing from then on */

    rate_t tick;     /* cycles in one unit of a reading */
    rate_t overhead; /* cycles that a reading takes for an empty kernel */
    rate_t hit;      /* cycles for a load from L1 */

    struct program program;
    struct executor executor;
};

/* Set the first three members beforehand. False if the CPU has no cycle counter to give. */
bool gauge_use_counter(struct gauge *gauge);
void gauge_use_timer(struct gauge *gauge);

/* Runs `work` as a job, with the gauge ready. `region` may be NULL. */
void gauge_job(struct gauge *gauge, const struct region *region, void (*work)(void *),
               void *argument);

/* Inside that job: runs the kernel, and returns cycles. Sets `*spoilt` if it saw an intruder. */
rate_t gauge_read(struct gauge *gauge, struct kernel_call *call, bool *spoilt);
