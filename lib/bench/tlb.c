/*
 * The cursor starts a ring with a node for each of a set of pages, in a seeded random order.
 * Whatever its replacement policy, a TLB of E entries can then serve at most E of every P accesses
 * to P pages.
 */
#include "lib/base/random.h"
#include "lib/bench/layout.h"
#include "lib/tables/table.h"

static const char retained[] = "a TLB may keep part of a working set that overflows it";

/* For loads, a node is a pointer to the next, and lies in its page. */
struct store_node {
    uintptr_t next;
    void *target;
};

static bool stores(const struct workload *workload)
{
    return workload->benchmark->access == ACCESS_STORE;
}

/* The most translations of this size that the second level can hold. */
static unsigned second_level_reach(const struct cpu *cpu, enum page_size page)
{
    /* Some cores, and any under a hypervisor, keep a 1G page as an entry for a smaller size. */
    return page == PAGE_1G ? MAX(cpu->tlbs[page].second, cpu->tlbs[PAGE_2M].second)
                           : cpu->tlbs[page].second;
}

static u64 choose_pages(struct workload *workload, u64 first, u64 second, u64 reach)
{
    switch (workload->benchmark->level) {
    case LEVEL_1:
        return MAX(first / 4, 2);
    case LEVEL_2:
        /* Half of it is left for conflicts between sets, and for a sibling thread. */
        if (second / 2 < 2 * first)
            workload->skip = (struct skip){"the second-level TLB holds too few more of these pages "
                                           "than the first for its hits to be isolated",
                                           .for_good = true};
        return MAX(MIN(OVERSIZE * first, second / 2), 1);
    default:
        return OVERSIZE * (first + reach);
    }
}

static void expect_misses(const struct planner *planner, u64 first, u64 reach, u64 pages)
{
    const struct benchmark *benchmark = planner->workload->benchmark;
    struct arena *arena = planner->arena;
    const char *access = stores(planner->workload) ? "store" : "load";
    const char *walks = format(arena, "%s-walks-%s", access, page_names[benchmark->page]);
    const char *hits = format(arena, "%s-stlb-hits-%s", access, page_names[benchmark->page]);
    rate_t first_misses = RATE_ONE - share_held(first, pages);

    planner_expect(planner, "walks+stlb-hits+aborted-load-walks+aborted-store-walks", 0, 0, NULL);
    if (benchmark->level == LEVEL_2)
        planner_expect(planner, hits, first_misses, RATE_ONE, retained);
    if (benchmark->level != LEVEL_BEYOND)
        return;
    planner_expect(planner, format(arena, "%s+%s", walks, hits), first_misses, RATE_ONE, retained);
    planner_expect(planner, walks, RATE_ONE - share_held(first + reach, pages), RATE_ONE, retained);
    planner_expect(planner, hits, 0, share_held(reach, pages), retained);
    planner_expect(planner, format(arena, "aborted-%s-walks", access), 0, RATE_ONE, walks_restart);
}

static void plan(const struct planner *planner)
{
    struct workload *workload = planner->workload;
    const struct cpu *cpu = planner->cpu;
    enum page_size page = workload->benchmark->page;
    /* A first level with no entries for 1G pages holds pieces of them. */
    const struct tlb *tlb = &cpu->tlbs[page == PAGE_1G && !cpu->tlbs[page].loads ? PAGE_2M : page];
    u64 first = stores(workload) ? tlb->stores : tlb->loads;
    u64 reach = second_level_reach(cpu, page);

    if (!workload->size)
        workload->size = choose_pages(workload, first, cpu->tlbs[page].second, reach);
    if (!first)
        workload->skip = (struct skip){.reason = "the CPU does not report the size of its TLBs"};
    if (!(cpu->page_sizes & BIT(page)))
        workload->skip = (struct skip){"the CPU has no pages of this size", .for_good = true};

    size_t pages = (size_t)MAX(workload->size, 1);
    expect_misses(planner, first, reach, pages);
    /* Large pages share frames, in which each has a word of its own. */
    workload->region =
        (struct region){page, pages, .window = page == PAGE_4K ? 0 : pages * sizeof(void *)};
    workload->scratch_size = stores(workload) ? pages * sizeof(struct store_node) : 0;
    workload->warm_up = pages;
}

static void **word_of(const struct workload *workload, uint32_t position)
{
    const struct region *region = &workload->region;
    uintptr_t page = shuffled(position, (uint32_t)region->pages, workload->seed);
    /* Without this offset every word would fall in the same cache set. */
    uintptr_t offset = region->window ? page * sizeof(void *) : page * workload->line % (4 * KIB);
    unsigned shift = page_kinds[region->page].shift;

    return (void **)(region->base + (page << shift) + (offset & low_bits(shift)));
}

static void build(struct workload *workload)
{
    uint32_t pages = (uint32_t)workload->region.pages;
    struct store_node *nodes = workload->scratch;
    uintptr_t ring = workload->runner->scratch_address;

    for (uint32_t i = 0; i < pages; i++) {
        uint32_t next = i + 1 < pages ? i + 1 : 0;

        if (nodes)
            nodes[i] = (struct store_node){ring + next * sizeof(*nodes), word_of(workload, i)};
        else
            *word_of(workload, i) = word_of(workload, next);
    }
    workload->registers.cursor = nodes ? ring : (uintptr_t)word_of(workload, 0);
}

const struct layout tlb_layout = {plan, build, .size = {"pages", 1, 65536}};
