/* A gauge says how long a kernel ran: by the cycle counter if there is one, else by the timer. */
#pragma once

#include "lib/measure/trial.h"

/* The benchmarks that `probe` times. */
enum kernel {
    KERNEL_EMPTY,
    KERNEL_CHAIN,
    KERNEL_CHASE,
    KERNEL_PATTERN,
    KERNEL_SPARSE_JUMPS,
    KERNEL_DENSE_JUMPS,
    KERNEL_NEST,
    KERNELS,
};

#define GAUGE_SCRATCH 8192 /* bytes, few enough to stay in L1 */

struct kernel_call {
    enum kernel kernel;
    size_t iterations;
    uintptr_t cursor;
};

/* Set the members above the gap, and open it. */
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

    const struct snippet *kernels[KERNELS];
    struct runner runner;
    uint8_t *scratch; /* kernels see it at the runner's scratch address */
    struct program program;
    struct trial *trial;
    struct routine routine; /* the one that is built, if it has a snippet */
};

/* Returns NULL, or why no kernel can run. */
const char *gauge_open(struct gauge *gauge);

/* False if the CPU has no cycle counter to give. */
bool gauge_use_counter(struct gauge *gauge);
void gauge_use_timer(struct gauge *gauge);

/* Runs `work` as a job, with the gauge ready. `region` may be NULL. */
void gauge_job(struct gauge *gauge, const struct region *region, void (*work)(void *),
               void *argument);

/* Inside that job: runs the kernel, and returns cycles. The call gets the final cursor. */
rate_t gauge_read(struct gauge *gauge, struct kernel_call *call, bool *disturbed);
