/* What AMD's event codes count. A code that is not here counts nothing. */
#include "x86/machine.h"

/* clang-format off */

/* Zen's DTLB event does not tell loads from stores. No pages are coalesced. */
#define L1_DTLB_MISSES(op) \
    {0x45, WITH(0x01), SECOND_LEVEL_HITS(op, SIZE_4K)}, \
    {0x45, WITH(0x02), SECOND_LEVEL_HITS(op, 0)}, \
    {0x45, WITH(0x04), SECOND_LEVEL_HITS(op, SIZE_2M)}, \
    {0x45, WITH(0x08), SECOND_LEVEL_HITS(op, SIZE_1G)}, \
    {0x45, WITH(0x10), WALKS(op, SIZE_4K)}, \
    {0x45, WITH(0x20), WALKS(op, 0)}, \
    {0x45, WITH(0x40), WALKS(op, SIZE_2M)}, \
    {0x45, WITH(0x80), WALKS(op, SIZE_1G)}

/* There is one complex of cores, and one node. */
#define L1D_FILLS(select, agents) \
    {select, WITH(0x01), REQUESTS(agents, IN_L2)}, \
    {select, WITH(0x02), REQUESTS(agents, IN_L3)}, \
    {select, WITH(0x08), REQUESTS(agents, IN_MEMORY)}, \
    {select, WITH(0x04), NEVER}, \
    {select, WITH(0x10), NEVER}, \
    {select, WITH(0x20), NEVER}, \
    {select, WITH(0x40), NEVER}, \
    {select, WITH(0x80), NEVER}

/* Of the L2's prefetchers, only the first exists. */
#define L2_PREFETCHER(select, levels) \
    {select, WITH(0x01), REQUESTS(L2_PREFETCHES, levels)}, \
    {select, WITH(0xfe), NEVER}

#define L1D_READS (L1D_FILLERS & ~RFOS)

/* clang-format on */

const struct event zen_events[] = {
    L1_DTLB_MISSES(LOAD),
    L1_DTLB_MISSES(STORE),
    L1_DTLB_MISSES(PREFETCH),
    L1D_FILLS(0x43, DEMAND),
    L1D_FILLS(0x44, L1D_FILLERS),
    L1D_FILLS(0x59, SW_L1_PREFETCHES | SW_WRITE_PREFETCHES),
    L1D_FILLS(0x5a, L1_PREFETCHES),
    L2_PREFETCHER(0x70, IN_L2),
    L2_PREFETCHER(0x71, IN_L3),
    L2_PREFETCHER(0x72, IN_MEMORY),
    {0x25, WITH(0x01), OPERATIONS(OP(SPLIT_LOCK))},
    {0x26, ANY_UMASK, OPERATIONS(OP(FLUSH))},
    {0x29, WITH(0x01), OPERATIONS(OP(LOAD) | OP(WRONG_PATH_LOAD))}, /* dispatched */
    {0x29, WITH(0x02), OPERATIONS(OP(STORE) | OP(WRONG_PATH_STORE))},
    {0x29, WITH(0x04), OPERATIONS(OP(LOAD_STORE))},
    {0x2b, ANY_UMASK, SMIS},
    {0x41, WITH(0x3f), REQUESTS(L1D_FILLERS & ~L1_PREFETCHES, PAST_L1)}, /* miss buffers */
    {0x41, WITH(0x40), REQUESTS(L1_PREFETCHES, PAST_L1)},
    {0x47, WITH(0x01), OPERATIONS(OP(SPLIT_LOAD))},
    {0x47, WITH(0x02), OPERATIONS(OP(PAGE_SPLIT_LOAD))},
    {0x4b, WITH(0x01), OPERATIONS(OP(PREFETCH_L1) | OP(PREFETCH_L2))},
    {0x4b, WITH(0x02), OPERATIONS(OP(PREFETCH_WRITE))},
    {0x4b, WITH(0x04), OPERATIONS(OP(PREFETCH_ONCE))},
    {0x52, WITH(0x01), MATCHES(MATCH(PREFETCH_HIT))},
    {0x52, WITH(0x02), MATCHES(MATCH(PREFETCH_MERGED))},
    /* No data line is ever shared, and no code line modifiable. */
    {0x60, WITH(0x01), NEVER},
    {0x60, WITH(0x02), REQUESTS(L2_PREFETCHES, PAST_L1)},
    {0x60, WITH(0x04), REQUESTS(SW_L2_PREFETCHES, PAST_L1)},
    {0x60, WITH(0x08), NEVER},
    {0x60, WITH(0x10), REQUESTS(CODE_READS, PAST_L1)},
    {0x60, WITH(0x20), NEVER},
    {0x60, WITH(0x40), REQUESTS(RFOS, PAST_L1)},
    {0x60, WITH(0x80), REQUESTS(L1D_READS, PAST_L1)},
    {0x63, WITH(0x20), REQUESTS(STREAMS, IN_MEMORY)}, /* write-combining buffers closed */
    {0x64, WITH(0x01), REQUESTS(CODE_READS, PAST_L2)},
    {0x64, WITH(0x02), REQUESTS(CODE_READS, IN_L2)},
    {0x64, WITH(0x04), NEVER},
    {0x64, WITH(0x08), REQUESTS(L1D_FILLERS, PAST_L2)},
    {0x64, WITH(0x10), REQUESTS(RFOS, IN_L2)},
    {0x64, WITH(0x20), NEVER},
    {0x64, WITH(0x40), REQUESTS(L1D_READS, IN_L2)},
    {0x64, WITH(0x80), NEVER},
    {0x76, ANY_UMASK, CYCLES},
    {0x82, ANY_UMASK, REQUESTS(CODE_READS, IN_L2)},
    {0x83, ANY_UMASK, REQUESTS(CODE_READS, PAST_L2)},
    {0x91, ANY_UMASK, RESTEERS},
    {0xc0, ANY_UMASK, INSTRUCTIONS},
    {0xc1, ANY_UMASK, MACRO_OPS},
    {0xc2, ANY_UMASK, BRANCHES(ANY_BRANCH)},
    {0xc3, ANY_UMASK, MISPREDICTS(ANY_BRANCH)},
    {0xc4, ANY_UMASK, BRANCHES(NEAR_TAKEN | FAR)},
    {0xc5, ANY_UMASK, MISPREDICTS(NEAR_TAKEN | FAR)},
    {0xc6, ANY_UMASK, BRANCHES(FAR)},
    {0xc8, ANY_UMASK, BRANCHES(RETURN)},
    {0xc9, ANY_UMASK, MISPREDICTS(RETURN)},
    {0xca, ANY_UMASK, MISPREDICTS(INDIRECT)},
    {0xcc, ANY_UMASK, BRANCHES(INDIRECT)},
    {0xd1, ANY_UMASK, BRANCHES(CONDITIONAL)},
    {0x18e, WITH(0x07), REQUESTS(CODE_READS, IN_L1)},
    {0x18e, WITH(0x18), REQUESTS(CODE_READS, PAST_L1)},
    {0x1c7, ANY_UMASK, MISPREDICTS(CONDITIONAL)},
    {0x1d0, ANY_UMASK, FUSED_BRANCHES},
    {0},
};

const struct event zen3_events[] = {
    {0x25, WITH(0x02), NEVER}, /* every lock within a line succeeds speculatively */
    {0x25, WITH(0x04), NEVER},
    {0x25, WITH(0x08), OPERATIONS(OP(ALIGNED_LOCK))},
    {0x40, ANY_UMASK, REQUESTS(DEMAND, ANYWHERE)},
    {0x41, WITH(0x01), REQUESTS(LOADS, PAST_L1)},
    {0x41, WITH(0x02), REQUESTS(STORES | LOCKS, PAST_L1)},
    {0x41, 0x08, 0x38, REQUESTS(L1_PREFETCHES, PAST_L1)}, /* but not as a part of 0x3f */
    {0x46, WITH(0x01), WALKS_STARTED(LOAD)}, /* the first data-side walker does them all */
    {0x46, WITH(0x01), WALKS_STARTED(STORE)},
    {0x46, WITH(0x01), WALKS_STARTED(PREFETCH)},
    {0x46, WITH(0x02), WALKS(LOAD, 0)},
    {0x81, ANY_UMASK, REQUESTS(CODE_READS, PAST_L1)},
    {0},
};

const struct event zen4_events[] = {
    {0x120, WITH(0x01), REFERENCE_CYCLES},
    {0x1c8, ANY_UMASK, MISPREDICTS(INDIRECT)},
    {0x1c9, ANY_UMASK, BRANCHES(NEAR_TAKEN & ~TAKEN)},
    {0},
};
