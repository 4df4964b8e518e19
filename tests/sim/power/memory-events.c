/* The events of the caches and of translation. */
#include "power/events.h"

/* clang-format off */

/* The TLB and the ERAT in front of it serve loads and stores alike. */
#define TLB_MISSES(parts, code, sizes) \
    EVENT(parts, code, WALKS(LOAD, sizes)), \
    EVENT(parts, code, WALKS(STORE, sizes)), \
    WHEN(parts, code, IF_PREFETCHES, WALKS(PREFETCH, sizes))

#define TLB_HITS(parts, code, sizes) \
    EVENT(parts, code, SECOND_LEVEL_HITS(LOAD, sizes)), \
    EVENT(parts, code, SECOND_LEVEL_HITS(STORE, sizes)), \
    WHEN(parts, code, IF_PREFETCHES, SECOND_LEVEL_HITS(PREFETCH, sizes))

#define ERAT_MISSES(parts, code, sizes) TLB_MISSES(parts, code, sizes), TLB_HITS(parts, code, sizes)

#define IERAT_MISSES(parts, code, sizes) \
    EVENT(parts, code, WALKS(CODE, sizes)), \
    EVENT(parts, code, SECOND_LEVEL_HITS(CODE, sizes))

#define RELOADS(parts, code, levels) \
    EVENT(parts, code, REQUESTS(ALL_LOADS, levels)), \
    WHEN(parts, code, IF_PREFETCHES, REQUESTS(L1D_PREFETCHES, levels))
#define FETCHES(parts, code, levels)      EVENT(parts, code, REQUESTS(CODE_READS, levels))
#define DATA_ENTRIES(parts, code, levels) EVENT(parts, code, REQUESTS(WALKER_READS, levels))
#define CODE_ENTRIES(parts, code, levels) EVENT(parts, code, REQUESTS(CODE_WALKER_READS, levels))

/*
 * Before POWER10, a unit has the same selectors as the others for where its lines came from. No
 * dispatch conflicts here, and there is one core, one chip and no L4.
 */
#define NOWHERE(code) EVENT(P8 | P9, code, NEVER)
#define SOURCES(unit, rows) \
    rows(P8 | P9, (unit) | 0x10042, IN_L2), \
    rows(P8 | P9, (unit) | 0x10040, IN_L2), \
    rows(P8 | P9, (unit) | 0x1004e, PAST_L2), \
    rows(P8 | P9, (unit) | 0x40042, IN_L3), \
    rows(P8 | P9, (unit) | 0x10044, IN_L3), \
    rows(P8 | P9, (unit) | 0x4004e, PAST_L3), \
    rows(P8 | P9, (unit) | 0x20048, IN_LOCAL_MEMORY), \
    rows(P8 | P9, (unit) | 0x2004c, IN_MEMORY), \
    NOWHERE((unit) | 0x10046), NOWHERE((unit) | 0x10048), NOWHERE((unit) | 0x1004a), \
    NOWHERE((unit) | 0x1004c), NOWHERE((unit) | 0x20044), NOWHERE((unit) | 0x20046), \
    NOWHERE((unit) | 0x2004a), NOWHERE((unit) | 0x30044), NOWHERE((unit) | 0x30046), \
    NOWHERE((unit) | 0x30048), NOWHERE((unit) | 0x3004a), NOWHERE((unit) | 0x3004c), \
    NOWHERE((unit) | 0x40044), NOWHERE((unit) | 0x40046), NOWHERE((unit) | 0x40048), \
    NOWHERE((unit) | 0x4004a), NOWHERE((unit) | 0x4004c)

/* A request that leaves the core's caches goes to its own chip only, and is always answered. */
#define PUMPS(unit, agents) \
    EVENT(P8 | P9, (unit) | 0x10050, REQUESTS(agents, PAST_L3)), \
    EVENT(P8 | P9, (unit) | 0x10054, REQUESTS(agents, PAST_L3))

/*
 * L2 runs at half the core's clock. IBM's metrics halve POWER9's counts, and its descriptions say
 * to double POWER10's. Every store goes through to L2, where a hit of L1D is a hit too.
 */
#define P9_L2(code, agents, levels) \
    EVENT(P9, code, SCALED(GROUP_REQUEST, (agents) * (levels), 2, 1))
#define P10_L2(code, agents, levels) \
    EVENT(P10, code, SCALED(GROUP_REQUEST, (agents) * (levels), 1, 2))
#define L2_DATA_READS (ALL_LOADS | L1D_PREFETCHES | ALL_WALKER_READS)
#define L2_READS      (L2_DATA_READS | CODE_READS)

#define SLICE(slice, loads, stores) \
    EVENT(P9, loads, SOURCE(GROUP_ISA, BIT(CROSSING_CELL(false, slice)))), \
    EVENT(P9, stores, SOURCE(GROUP_ISA, BIT(CROSSING_CELL(true, slice))))

const struct event memory_events[] = {
    /* Loads and stores */
    EVENT(P8, 0x1002e, RETIRED(ALL_LOADS, ANYWHERE)),
    EVENT(P9 | P10, 0x4003e, RETIRED(ALL_LOADS, ANYWHERE)),
    EVENT(P8, 0x100ee, REQUESTS(ALL_LOADS, ANYWHERE)),
    EVENT(P9 | P10, 0x100fc, REQUESTS(ALL_LOADS, ANYWHERE)),
    EVENT(P10, 0x1505e, RETIRED(ALL_LOADS, IN_L1)),
    EVENT(ALL, 0x3e054, REQUESTS(ALL_LOADS, PAST_L1)),
    EVENT(ALL, 0x400f0, REQUESTS(ALL_LOADS, PAST_L1)),
    EVENT(P9, 0x2c04e, REQUESTS(ALL_LOADS, PAST_L1)),
    EVENT(P8, 0x20016, RETIRED(STORES, ANYWHERE)),
    EVENT(P9 | P10, 0x200f0, RETIRED(STORES, ANYWHERE)),
    EVENT(P8, 0x200f0, REQUESTS(STORES, ANYWHERE)), /* finished */
    EVENT(P9, 0x20016, REQUESTS(STORES, ANYWHERE)),
    EVENT(ALL, 0x300f0, REQUESTS(STORES, PAST_L1)),
    EVENT(ALL, 0x20018, OPERATIONS(OP(FORWARDED_LOAD))),
    EVENT(P8 | P9, 0x4e05c, OPERATIONS(OP(BLOCKED_LOAD))), /* rejected for load-hit-store */
    SLICE(0, 0x0c094, 0x0f0b8),
    SLICE(1, 0x0c894, 0x0f8b8),
    SLICE(2, 0x0c098, 0x0f0bc),
    SLICE(3, 0x0c898, 0x0f8bc),
    HALVES(P10, 0x0c090, 0x0c890, GROUP_OPERATION, OP(SPLIT_LOAD)),
    HALVES(P10, 0x0c0a4, 0x0c8a4, GROUP_OPERATION, OP(SPLIT_STORE)),

    /* Reloads of L1D */
    RELOADS(ALL, 0x300f6, PAST_L1),
    RELOADS(ALL, 0x200fe, PAST_L2),
    RELOADS(ALL, 0x300fe, PAST_L3),
    RELOADS(ALL, 0x400fe, IN_MEMORY),
    SOURCES(0xc000, RELOADS),
    EVENT(P8, 0x1002c, REQUESTS(ALL_LOADS | L1D_PREFETCHES, PAST_L1)),
    RELOADS(P9, 0x1002c, PAST_L1),
    EVENT(P10, 0x1002c, REQUESTS(L1D_PREFETCHES, PAST_L1)),
    EVENT(P9, 0x20054, REQUESTS(L1D_PREFETCHES, PAST_L1)),
    EVENT(P8, 0x0c898, OPERATIONS(OP(PREFETCH_L1))),
    EVENT(P9, 0x0e880, OPERATIONS(OP(PREFETCH_L1))),

    /* Fetches. Nothing prefetches code. */
    FETCHES(ALL, 0x04080, IN_L1),
    FETCHES(ALL, 0x200fc, PAST_L1), /* listed with the edge bit, as 0x200fd */
    FETCHES(ALL, 0x40012, PAST_L1),
    FETCHES(P9 | P10, 0x45058, PAST_L1),
    FETCHES(P8 | P9, 0x04088, PAST_L1),
    FETCHES(ALL, 0x300fa, PAST_L3),
    EVENT(ALL, 0x30068, NEVER),
    SOURCES(0x4000, FETCHES),

    /* Translation */
    EVENT(ALL, 0x300fc, WALKS(LOAD, ANY_POWER_SIZE)), /* never for a prefetch */
    EVENT(ALL, 0x300fc, WALKS(STORE, ANY_POWER_SIZE)),
    TLB_MISSES(ALL, 0x2c056, SIZE_4K),
    TLB_MISSES(ALL, 0x3c056, SIZE_64K),
    TLB_MISSES(ALL, 0x4c056, SIZE_16M),
    TLB_MISSES(P9 | P10, 0x1c05c, SIZE_2M),
    TLB_MISSES(P9 | P10, 0x4c05a, SIZE_1G),
    TLB_MISSES(P9, 0x0c088, SIZE_4K),
    TLB_MISSES(P9, 0x0c888, SIZE_64K),
    TLB_MISSES(P9, 0x0c08c, SIZE_16M | SIZE_2M),
    TLB_MISSES(P9, 0x0c88c, SIZE_1G),
    TLB_MISSES(P8 | P9, 0x20066, ANY_POWER_SIZE),
    EVENT(P8 | P9, 0x20066, WALKS(CODE, ANY_POWER_SIZE)),
    TLB_HITS(P9 | P10, 0x1f054, ANY_POWER_SIZE),
    TLB_HITS(P10, 0x3c05a, SIZE_64K),
    TLB_HITS(P10, 0x1d054, SIZE_2M),
    TLB_HITS(P10, 0x4e054, SIZE_1G),
    ERAT_MISSES(ALL, 0x200f6, ANY_POWER_SIZE),
    ERAT_MISSES(ALL, 0x1c056, SIZE_4K),
    ERAT_MISSES(ALL, 0x2c054, SIZE_64K),
    ERAT_MISSES(ALL, 0x3c054, SIZE_16M),
    ERAT_MISSES(P9, 0x3c054, SIZE_2M),
    ERAT_MISSES(P9, 0x4c054, SIZE_1G),
    ERAT_MISSES(P9 | P10, 0x1c05a, SIZE_2M),
    ERAT_MISSES(P9 | P10, 0x2c05a, SIZE_1G),
    EVENT(P10, 0x34044, WALKS(PREFETCH, ANY_POWER_SIZE)),
    EVENT(P10, 0x34044, SECOND_LEVEL_HITS(PREFETCH, ANY_POWER_SIZE)),
    EVENT(ALL, 0x400fc, WALKS(CODE, ANY_POWER_SIZE)),
    EVENT(P10, 0x2001a, SECOND_LEVEL_HITS(CODE, ANY_POWER_SIZE)),
    EVENT(P10, 0x1d058, SECOND_LEVEL_HITS(CODE, SIZE_64K)),
    EVENT(P10, 0x3f046, SECOND_LEVEL_HITS(CODE, SIZE_1G)),
    IERAT_MISSES(ALL, 0x100f6, ANY_POWER_SIZE),
    IERAT_MISSES(P8 | P9, 0x20064, SIZE_4K),
    IERAT_MISSES(P8 | P9, 0x3006a, SIZE_64K),
    IERAT_MISSES(P8 | P9, 0x4006a, SIZE_16M),
    SOURCES(0xe000, DATA_ENTRIES),
    SOURCES(0x5000, CODE_ENTRIES),
    EVENT(P9, 0x0f89c, REQUESTS(ALL_WALKER_READS, PAST_L1)),

    /* L2 */
    P9_L2(0x16080, L2_DATA_READS, PAST_L1),
    P9_L2(0x26080, L2_DATA_READS, PAST_L2),
    P9_L2(0x36080, CODE_READS, PAST_L1),
    P9_L2(0x1688a, CODE_READS, PAST_L1),
    P9_L2(0x36880, CODE_READS, PAST_L2),
    P9_L2(0x16084, L2_READS, PAST_L1), /* attempts, of which none fails */
    P9_L2(0x36082, L2_READS, PAST_L1),
    P9_L2(0x36882, L2_READS, IN_L2),
    P9_L2(0x36084, STORES, ANYWHERE),
    P9_L2(0x16880, STORES, ANYWHERE),
    P9_L2(0x46082, STORES, ANYWHERE),
    P9_L2(0x46882, STORES, IN_L1 | IN_L2),
    P9_L2(0x26880, STORES, PAST_L2),
    P9_L2(0x46080, L2_READS | STORES, PAST_L2),
    EVENT(P9, 0x16082, SCALED(GROUP_EVICTION, EVICTED(L2_MODIFIED), 2, 1)),
    P10_L2(0x26080, L2_DATA_READS, PAST_L2),
    P10_L2(0x36880, CODE_READS, PAST_L2),
    P10_L2(0x26880, STORES, PAST_L2),
    P10_L2(0x10000046880, STORES, IN_L1 | IN_L2),
    EVENT(P8, 0x17080, REQUESTS(STORES, ANYWHERE)),
    EVENT(P8, 0x17082, REQUESTS(STORES, PAST_L2)),

    /* L3 and beyond */
    EVENT(P9, 0x160a4, REQUESTS(L2_READS | STORES, IN_L3)),
    EVENT(P9, 0x168a4, REQUESTS(L2_READS | STORES, PAST_L3)),
    EVENT(P9, 0x260a4, REQUESTS(ALL_LOADS, IN_L3)),
    EVENT(P9, 0x268a4, REQUESTS(ALL_LOADS, PAST_L3)),
    EVENT(P8 | P9, 0x10056, REQUESTS(L2_READS, IN_MEMORY)),
    EVENT(P8 | P9, 0x3c05e, REQUESTS(STORES, IN_MEMORY)),
    PUMPS(0x0000, ALL_LOADS | CODE_READS | ALL_WALKER_READS),
    PUMPS(0xc000, ALL_LOADS),
    PUMPS(0x4000, CODE_READS),
    {0},
};

/* clang-format on */

/*
 * POWER10's field is a source, a mask of its bits to ignore, a bit that inverts the match, and the
 * kind of reload. No document that we found says so: it is the pattern in perf's codes.
 */
#define FIELD_SOURCE(field)  ((field) >> 9)
#define FIELD_IGNORED(field) ((field) >> 3 & 0x3f)
#define FIELD_INVERT         BIT(2)
#define FIELD_KIND           BITS(1, 0)
#define RELOAD_CODE          0
#define RELOAD_DATA          2

bool select_data_source(struct selection *selection, unsigned field, bool prefetches)
{
    static const struct {
        unsigned source;
        uint64_t levels;
    } sources[] = {{0x00, IN_L2}, {0x04, IN_L3}, {0x25, IN_LOCAL_MEMORY}};
    unsigned kind = field & FIELD_KIND;
    cell_set agents =
        kind == RELOAD_CODE ? CODE_READS : ALL_LOADS | (prefetches ? L1D_PREFETCHES : 0);

    if (kind != RELOAD_CODE && kind != RELOAD_DATA)
        return false;
    for (size_t i = 0; i < COUNT(sources); i++) {
        bool differs = (sources[i].source ^ FIELD_SOURCE(field)) & ~FIELD_IGNORED(field);

        if (differs == !!(field & FIELD_INVERT))
            selection_add(selection, (struct source)REQUESTS(agents, sources[i].levels));
    }
    return true;
}
