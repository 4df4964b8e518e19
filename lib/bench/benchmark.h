/* A benchmark is a kernel and the memory that it runs over. It knows nothing of events. */
#pragma once

#include "lib/bench/expectation.h"
#include "lib/hw/arch.h"

struct workload;

/* How a kind of benchmark sizes and fills its memory. Only `plan` is required. */
struct layout {
    /* Sets the size, the region and the expectation, or says why it must be skipped. */
    void (*plan)(struct workload *workload, const struct cpu *cpu);
    /* Bytes of ordinary memory for runs of up to this many iterations. */
    size_t (*scratch_size)(const struct workload *workload, size_t iterations);
    /* Finds that memory, if not just any will do. NULL if there is none. */
    void *(*allocate)(struct arena *arena, struct workload *workload, unsigned cpu, size_t bytes);
    /* These run inside a job: once, and before each run. */
    void (*build)(struct workload *workload);
    void (*refresh)(struct workload *workload);
    /* The operand of `stat` that overrides the size. */
    const char *size_name;
    u64 least_size, most_size;
    bool socket_wide; /* it judges the uncore, and a survey of the core leaves it out */
};

/* Where an access finds what it needs. For caches, LEVEL_BEYOND is memory; for TLBs, a walk. */
enum level {
    LEVEL_1,
    LEVEL_2,
    LEVEL_3,
    LEVEL_BEYOND,
};

struct benchmark {
    const char *name, *description;
    const struct layout *layout;
    enum kernel_id kernel;
    enum page_size page;
    enum level level;
    rate_t ones;           /* the share of pattern bytes that are 1 */
    quantity_set only_for; /* if not 0, a survey runs it only for events that claim some of these */
};

extern const struct benchmark benchmarks[];
extern const size_t benchmark_count;

extern const struct layout branch_layout, pattern_layout, tlb_layout, cache_layout,
    self_modifying_layout, stream_layout;

/* Whether this architecture has its kernel and its pages. If not, it is neither listed nor judged.
 */
bool benchmark_exists(const struct benchmark *benchmark);

/* An unknown name is reported. */
const struct benchmark *benchmark_named(struct arena *arena, const char *name);

/* A benchmark sized for one CPU. Set the first four members, then plan it. */
struct workload {
    const struct benchmark *benchmark;
    u64 seed;
    u64 size; /* pages or bytes; 0 lets the layout choose */
    bool prefetchers_off;

    const char *skip; /* why it cannot run, or NULL */
    bool absent;      /* it is skipped because this CPU has no such thing, so nothing is lost */
    struct expectation expectation;
    struct region region; /* with no pages if it needs none */
    unsigned line;        /* of the caches */
    size_t warm_up;       /* iterations that bring it to its steady state */

    void *scratch;
    bool local; /* that is known to lie in the memory of the CPU's own socket */
    u64 random;
    struct kernel_call call;
};

void workload_plan(struct workload *workload, const struct cpu *cpu);

/* In place of planning it: it states nothing, and nothing is lost by that. */
void workload_leave_out(struct workload *workload, const struct benchmark *benchmark);

/* Maps and fills its memory. That may set `skip`; false means that an error was reported. */
bool workload_load(struct arena *arena, struct workload *workload, unsigned cpu,
                   size_t most_iterations);

/* Inside a job: readies the next run. */
struct kernel_call *workload_next(struct workload *workload, size_t iterations);

/* For layouts: the kernel's architectural counts, and what it does to caches and TLBs when its
 * data is a few lines that stay in L1. */
void expect_kernel(struct workload *workload);
void expect_resident(struct workload *workload);
