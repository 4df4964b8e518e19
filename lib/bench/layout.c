#include "lib/bench/layout.h"

#include "lib/tables/table.h"

#define WALK_READS (5 * RATE_ONE) /* one for each level of the page tables */

const char fetches_vary[] = "a core fetches ahead, and along the wrong path";
const char walks_restart[] = "a walk may be abandoned and started again";
const char *const level_names[] = {"l1", "l2", "l3", "memory"};

void planner_expect(const struct planner *planner, const char *sum, rate_t low, rate_t high,
                    const char *why)
{
    struct expectation *expectation = &planner->workload->expectation;
    struct statement statement = {.range = {MAX(low, 0), high}, low > 0 ? high : 0, why};

    if (sum_parse(planner->arena, expectation->quantities, sum, &statement.sum))
        __builtin_trap();
    expectation_add(planner->arena, expectation, statement);
}

void planner_allow_prefetches(const struct planner *planner, rate_t most)
{
    const struct workload *workload = planner->workload;
    bool all = workload->benchmark->layout != LAYOUT_CACHE || workload->benchmark->level > LEVEL_2;

    for (enum level level = LEVEL_2; level <= (all ? LEVEL_BEYOND : LEVEL_2); level++) {
        if (!workload->prefetchers_off)
            planner_expect(planner,
                           format(planner->arena, "prefetches-from-%s", level_names[level]), 0,
                           most, "a prefetcher may fetch the neighbours of each line");
    }
}

void planner_map(const struct planner *planner, u64 bytes)
{
    static const char missing[] = "the working set is larger than the TLBs reach";
    const struct benchmark *benchmark = planner->workload->benchmark;
    const struct cpu *cpu = planner->cpu;
    struct arena *arena = planner->arena;
    /* Large pages keep walks out of the caches, and make the sets of L2 fill evenly. */
    enum page_size page = bit_length((cpu->page_sizes | BIT(PAGE_4K)) & ~BIT(PAGE_1G)) - 1;
    const struct tlb *tlb = &cpu->tlbs[page];
    unsigned shift = page_kinds[page].shift;
    size_t pages = (size_t)(align_up(bytes, BIT(shift)) >> shift);
    bool stores = benchmark->access == ACCESS_STORE, fetches = benchmark->access == ACCESS_FETCH;
    const char *access = stores ? "store" : "load";

    planner->workload->region = (struct region){page, pages, .executable = fetches};
    planner_expect(planner, "walks+stlb-hits+aborted-load-walks+aborted-store-walks", 0, 0, NULL);
    if (!fetches && pages > MAX((stores ? tlb->stores : tlb->loads) / 2, 1))
        planner_expect(planner, format(arena, "%s-stlb-hits-%s", access, page_names[page]), 0,
                       UNBOUNDED, NULL);
    if (pages <= MAX(MAX(tlb->loads, tlb->second) / 2, 1))
        return;
    planner_expect(planner, "l1-walk-read-misses", 0, WALK_READS, missing);
    for (enum level level = LEVEL_2; level <= LEVEL_BEYOND; level++)
        planner_expect(planner, format(arena, "walk-reads-from-%s", level_names[level]), 0,
                       WALK_READS, missing);
    if (!fetches)
        planner_expect(
            planner,
            format(arena, "%s-walks-%s+aborted-%s-walks", access, page_names[page], access), 0,
            UNBOUNDED, NULL);
}

void workload_fill(struct workload *workload, size_t steps)
{
    const struct benchmark *benchmark = workload->benchmark;

    for (size_t i = 0; i < steps; i++)
        memcpy(workload->region.base + i * benchmark->step, benchmark->fill.data,
               benchmark->fill.size);
    arch_sync_code(workload->region.base, steps * (size_t)benchmark->step);
}
