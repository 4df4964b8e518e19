/* What IBM's event codes count, after perf's descriptions. Any other code counts nothing. */
#include "power/machine.h"

/* clang-format off */

#define EVENT(code, ...) {code, __VA_ARGS__, ALWAYS}

/* The TLB and the ERAT in front of it serve loads and stores alike. */
#define TLB_MISSES(code, sizes) \
    {code, WALKS(LOAD, sizes), ALWAYS}, \
    {code, WALKS(STORE, sizes), ALWAYS}, \
    {code, WALKS(PREFETCH, sizes), IF_PREFETCHES}

#define ERAT_MISSES(code, sizes) \
    TLB_MISSES(code, sizes), \
    {code, SECOND_LEVEL_HITS(LOAD, sizes), ALWAYS}, \
    {code, SECOND_LEVEL_HITS(STORE, sizes), ALWAYS}, \
    {code, SECOND_LEVEL_HITS(PREFETCH, sizes), IF_PREFETCHES}

#define L1D_PREFETCHES (L1_PREFETCHES | SW_L1_PREFETCHES)

/* L1D is store-through, so only loads and prefetches reload it. */
#define RELOADS(code, levels) \
    {code, REQUESTS(ALL_LOADS, levels), ALWAYS}, \
    {code, REQUESTS(L1D_PREFETCHES, levels), IF_PREFETCHES}

const struct event common_events[] = {
    EVENT(0x00002, INSTRUCTIONS),
    EVENT(0x0001e, CYCLES),
    EVENT(0x100f0, CYCLES),
    EVENT(0x200f2, INSTRUCTIONS), /* dispatched, but no instruction here is on a wrong path */
    {0x200f4, CYCLES, IF_RUNNING},
    {0x400fa, INSTRUCTIONS, IF_RUNNING},
    {0x100fa, CYCLES, IF_RUNNING}, /* any thread, and all threads: there is one */
    {0x300f4, INSTRUCTIONS, IF_RUNNING},
    EVENT(0x100f2, RETIRING_CYCLES),
    EVENT(0x400f2, RETIRING_CYCLES),
    EVENT(0x04080, REQUESTS(CODE_READS, IN_L1)),
    EVENT(0x200fc, REQUESTS(CODE_READS, PAST_L1)), /* listed with the edge bit, as 0x200fd */
    EVENT(0x300fa, REQUESTS(CODE_READS, IN_MEMORY)),
    EVENT(0x3c058, RETIRED(LOCKS, ANYWHERE)),
    EVENT(0x400f8, MISPREDICTS(ANY_BRANCH)), /* flushes */
    EVENT(0x10068, BRANCHES(ANY_BRANCH)), /* finished */
    EVENT(0x200fa, BRANCHES(NEAR_TAKEN)),
    EVENT(0x400f6, MISPREDICTS(ANY_BRANCH)),
    EVENT(0x3e054, REQUESTS(ALL_LOADS, PAST_L1)),
    EVENT(0x400f0, REQUESTS(ALL_LOADS, PAST_L1)),
    EVENT(0x300f0, REQUESTS(STORES, PAST_L1)),
    RELOADS(0x300f6, PAST_L1),
    RELOADS(0x200fe, PAST_L2),
    RELOADS(0x300fe, IN_MEMORY),
    RELOADS(0x400fe, IN_MEMORY),
    EVENT(0x300fc, WALKS(LOAD, ANY_POWER_SIZE)), /* never for a prefetch */
    EVENT(0x300fc, WALKS(STORE, ANY_POWER_SIZE)),
    TLB_MISSES(0x2c056, SIZE_4K),
    TLB_MISSES(0x3c056, SIZE_64K),
    TLB_MISSES(0x4c056, SIZE_16M),
    ERAT_MISSES(0x200f6, ANY_POWER_SIZE),
    ERAT_MISSES(0x1c056, SIZE_4K),
    ERAT_MISSES(0x2c054, SIZE_64K),
    ERAT_MISSES(0x3c054, SIZE_16M),
    {0},
};

const struct event power8_and_9_events[] = {
    EVENT(0x300f2, INSTRUCTIONS),
    RELOADS(0x1c042, IN_L2),
    RELOADS(0x4c042, IN_L3),
    RELOADS(0x2c048, IN_MEMORY),
    RELOADS(0x1c040, IN_L2), /* without conflict, as all are here */
    RELOADS(0x1c044, IN_L3),
    RELOADS(0x1c04e, PAST_L2),
    RELOADS(0x4c04e, IN_MEMORY),
    EVENT(0x14042, REQUESTS(CODE_READS, IN_L2)),
    EVENT(0x44042, REQUESTS(CODE_READS, IN_L3)),
    EVENT(0x1404e, REQUESTS(CODE_READS, PAST_L2)),
    EVENT(0x24048, REQUESTS(CODE_READS, IN_MEMORY)),
    {0},
};

const struct event power8_events[] = {
    EVENT(0x1002c, REQUESTS(ALL_LOADS | L1D_PREFETCHES, PAST_L1)),
    RELOADS(0x2c04c, IN_MEMORY),
    EVENT(0x40060, BRANCHES(ANY_BRANCH)),
    EVENT(0x1002e, RETIRED(ALL_LOADS, ANYWHERE)),
    EVENT(0x100ee, REQUESTS(ALL_LOADS, ANYWHERE)),
    EVENT(0x20016, RETIRED(STORES, ANYWHERE)),
    EVENT(0x200f0, REQUESTS(STORES, ANYWHERE)),
    {0},
};

const struct event power9_and_10_events[] = {
    EVENT(0x2e014, OPERATIONS(OP(CONDITIONAL_STORE))),
    EVENT(0x4003e, RETIRED(ALL_LOADS, ANYWHERE)),
    EVENT(0x100fc, REQUESTS(ALL_LOADS, ANYWHERE)),
    EVENT(0x200f0, RETIRED(STORES, ANYWHERE)),
    TLB_MISSES(0x1c05c, SIZE_2M),
    TLB_MISSES(0x4c05a, SIZE_1G),
    ERAT_MISSES(0x1c05a, SIZE_2M),
    ERAT_MISSES(0x2c05a, SIZE_1G),
    {0},
};

const struct event power9_events[] = {
    EVENT(0x20016, REQUESTS(STORES, ANYWHERE)),
    RELOADS(0x1002c, PAST_L1),
    EVENT(0x20054, REQUESTS(L1D_PREFETCHES, PAST_L1)),
    EVENT(0x0e880, OPERATIONS(OP(PREFETCH_L1))),
    EVENT(0x1e042, REQUESTS(WALKER_READS, IN_L2)),
    EVENT(0x4e042, REQUESTS(WALKER_READS, IN_L3)),
    EVENT(0x1e04e, REQUESTS(WALKER_READS, PAST_L2)),
    EVENT(0x4e04e, REQUESTS(WALKER_READS, IN_MEMORY)),
    EVENT(0x2e048, REQUESTS(WALKER_READS, IN_MEMORY)),
    EVENT(0x040a4, BRANCHES(INDIRECT)), /* the count cache predicts these */
    EVENT(0x040ac, MISPREDICTS(INDIRECT)),
    EVENT(0x040a8, BRANCHES(RETURN)), /* and the link stack these */
    EVENT(0x048ac, MISPREDICTS(RETURN)),
    EVENT(0x2c04e, REQUESTS(ALL_LOADS, PAST_L1)),
    ERAT_MISSES(0x3c054, SIZE_2M),
    ERAT_MISSES(0x4c054, SIZE_1G),
    {0},
};

/* Nothing says what each revision's branch code counts on the other. We assume nothing at all. */
const struct event power9_dd1_events[] = {
    EVENT(0x10012, BRANCHES(ANY_BRANCH)),
    {0},
};

const struct event power9_dd2_events[] = {
    EVENT(0x4d05e, BRANCHES(ANY_BRANCH)),
    {0},
};

const struct event power10_events[] = {
    EVENT(0x100fe, INSTRUCTIONS),
    EVENT(0x40030, INSTRUCTIONS),
    EVENT(0x4d05e, BRANCHES(ANY_BRANCH)),
    EVENT(0x2f04a, BRANCHES(ANY_BRANCH)),
    EVENT(0x3e098, MISPREDICTS(ANY_BRANCH)),
    RELOADS(0x00340000000c040, IN_L2),
    RELOADS(0x10340000000c040, IN_L3),
    RELOADS(0x94040000000c040, IN_MEMORY),
    RELOADS(0x00040000000c040, IN_L2), /* without conflict */
    RELOADS(0x03f40000000c040, PAST_L1),
    RELOADS(0x003c0000000c040, PAST_L2),
    EVENT(0x00300000000c040, REQUESTS(CODE_READS, IN_L2)),
    EVENT(0x10300000000c040, REQUESTS(CODE_READS, IN_L3)),
    EVENT(0x94100000000c040, REQUESTS(CODE_READS, IN_MEMORY)),
    EVENT(0x03f00000000c040, REQUESTS(CODE_READS, PAST_L1)),
    EVENT(0x00380000000c040, REQUESTS(CODE_READS, PAST_L2)),
    EVENT(0x1002c, REQUESTS(L1D_PREFETCHES, PAST_L1)),
    {0},
};

/* clang-format on */
