/*
 * The cursor points at the first of a line for each iteration, a step apart, that no cache holds.
 */
#include "lib/bench/layout.h"

static void plan(const struct planner *planner)
{
    struct workload *workload = planner->workload;
    u64 bytes = workload->most_iterations * workload->benchmark->step;

    if (bytes > SIZE_MAX / 2) {
        workload->skip.reason = "there is not enough free memory";
    } else if (workload->benchmark->access != ACCESS_FETCH) {
        workload->scratch_size = (size_t)bytes;
    } else {
        planner_expect(planner, "l1-misses", 0, 0, NULL);
        planner_expect(planner, "fetches-from-l2", 0,
                       workload->prefetchers_off ? RATE_ONE / 4 : MOST_FETCHES, fetches_vary);
        planner_expect(planner, "fetches-from-l3", 0, RATE_ONE / 2, fetches_vary);
        planner_expect(planner, "fetches-from-memory", LEAST_FETCHES, MOST_FETCHES, fetches_vary);
        planner_allow_prefetches(planner, MOST_FETCHES);
        planner_map(planner, bytes);
    }
}

static void build(struct workload *workload)
{
    if (workload->region.pages)
        workload_fill(workload, workload->most_iterations);
}

static void flush(struct workload *workload, size_t iterations)
{
    uint8_t *region = workload->region.base, *first = region ? region : workload->scratch;
    size_t step = (size_t)workload->benchmark->step;
    /* Whatever a core fetches ahead must come from memory too. */
    size_t ahead = region ? MIN(step, MOST_FETCHES / RATE_ONE * workload->line) : 1;

    for (size_t offset = 0; offset < ahead; offset += workload->line)
        arch_flush_lines(first + offset, iterations, step);
    workload->registers.cursor = region ? (uintptr_t)region : workload->runner->scratch_address;
}

const struct layout flushed_layout = {plan, build, flush, .local = true};
