/* The cursor points at a byte, 0 or 1, for each iteration. */
#include "lib/base/random.h"
#include "lib/bench/layout.h"

static void plan(const struct planner *planner)
{
    planner->workload->scratch_size = planner->workload->most_iterations;
}

/*
 * A new pattern for every run, so that none can be learnt, with exactly the stated share of ones.
 */
static void deal(struct workload *workload, size_t iterations)
{
    uint8_t *pattern = workload->scratch;
    uint32_t length = (uint32_t)iterations;
    uint32_t ones = (uint32_t)(length * workload->benchmark->ones / RATE_ONE);
    u64 random = workload->random;

    for (uint32_t i = 0; i < length; i++) {
        bool one = random_below(&random, length - i) < ones;

        pattern[i] = one;
        ones -= one;
    }
    workload->random = random;
    workload->registers.cursor = workload->runner->scratch_address;
}

const struct layout pattern_layout = {plan, .refresh = deal};
