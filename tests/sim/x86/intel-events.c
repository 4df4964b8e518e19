/* What Intel's event codes count. A code that is not here counts nothing. */
#include "x86/machine.h"

/* clang-format off */

/* DTLB_LOAD_MISSES and DTLB_STORE_MISSES */
#define COMPLETED_WALKS(select, op) \
    {select, WITH(0x02), WALKS(op, SIZE_4K)}, \
    {select, WITH(0x04), WALKS(op, SIZE_2M)}, \
    {select, WITH(0x08), WALKS(op, SIZE_1G)}

#define DTLB_MISSES(select, op) \
    COMPLETED_WALKS(select, op), \
    {select, WITH(0x10), WALK_CYCLES(op)}, \
    {select, WITH(0x20), SECOND_LEVEL_HITS(op, ANY_SIZE)}

/* The manual counts the page walker's reads as demand data reads. */
#define DEMAND_READS (LOADS | WALKER_READS)

#define OFFCORE_REQUESTS(select) \
    {select, WITH(0x01), REQUESTS(DEMAND_READS, PAST_L2)}, \
    {select, WITH(0x02), REQUESTS(CODE_READS, PAST_L2)}, \
    {select, WITH(0x04), REQUESTS(RFOS, PAST_L2)}, \
    {select, WITH(0x08), REQUESTS(DATA_READS, PAST_L2)}, \
    {select, WITH(0x10), REQUESTS(DEMAND_READS, IN_MEMORY)}, \
    {select, WITH(0x80), REQUESTS(ALL_READS | STREAMS, PAST_L2)}

#define L2_LINES_IN(select) {select, EXACTLY(0x1f), REQUESTS(ALL_READS, PAST_L2)}

/* The low bits choose requests, and the high ones results. Every hit is of the kind of bit 6. */
#define L2_RQSTS(bit, agents) \
    {0x24, WITH(0x20 | (bit)), REQUESTS(agents, PAST_L2)}, \
    {0x24, WITH(0x40 | (bit)), REQUESTS(agents, IN_L2)}, \
    {0x24, WITH(0x80 | (bit)), NEVER}

#define SW_PREFETCH_ACCESS(select) \
    {select, WITH(0x01), OPERATIONS(OP(PREFETCH_ONCE))}, \
    {select, WITH(0x02), OPERATIONS(OP(PREFETCH_L1))}, \
    {select, WITH(0x04), OPERATIONS(OP(PREFETCH_L2))}, \
    {select, WITH(0x08), OPERATIONS(OP(PREFETCH_WRITE))}

/* MEM_INST_RETIRED: the low bits choose loads and stores, and bit 7 takes all of them. */
#define SOME_MEMORY(umask, ...) {0xd0, umask, (umask) | 0x80, __VA_ARGS__}

#define ICACHE_64B \
    {0x83, WITH(0x01), REQUESTS(CODE_READS, IN_L1)}, \
    {0x83, WITH(0x02), REQUESTS(CODE_READS, PAST_L1)}

/* MEM_LOAD_L3_HIT_RETIRED. No line is ever in another core's cache. */
#define L3_HITS \
    {0xd2, WITH(0x01), NEVER}, \
    {0xd2, WITH(0x02), NEVER}, \
    {0xd2, WITH(0x04), NEVER}, \
    {0xd2, WITH(0x08), RETIRED(ALL_LOADS, IN_L3)}

/* BR_INST_RETIRED and BR_MISP_RETIRED from Ice Lake on, where bit 0 is only the taken ones. */
#define COVE_BRANCHES \
    {0xc4, WITH(0x01), BRANCHES(TAKEN)}, \
    {0xc4, WITH(0x80), BRANCHES(INDIRECT)}, \
    {0xc5, WITH(0x01), MISPREDICTS(TAKEN)}, \
    {0xc5, WITH(0x08), MISPREDICTS(RETURN)}, \
    {0xc5, WITH(0x10), MISPREDICTS(NOT_TAKEN)}, \
    {0xc5, WITH(0x80), MISPREDICTS(INDIRECT)}

/* In Gracemont's masks, each clear bit selects one kind. */
#define ATOM_BRANCHES(bit, kind) \
    {0xc4, WITHOUT(bit), BRANCHES(kind)}, \
    {0xc5, WITHOUT(bit), MISPREDICTS(kind)}

/* clang-format on */

/* A 25 MHz crystal under a 2.5 GHz base clock. */
#define CRYSTAL_CYCLES SCALED_CYCLES(7, 800)

const struct event intel_events[] = {
    {0x2e, EXACTLY(0x41), REQUESTS(ALL_READS, IN_MEMORY)},
    {0x2e, EXACTLY(0x4f), REQUESTS(ALL_READS, PAST_L2)},
    {0x3c, EXACTLY(0x00), CYCLES},
    {0xc0, EXACTLY(0x00), INSTRUCTIONS},
    {0xc4, EXACTLY(0x00), BRANCHES(ANY_BRANCH)},
    {0xc5, EXACTLY(0x00), MISPREDICTS(ANY_BRANCH)},
    {0xd0, WITH(0x81), OPERATIONS(READING_OPS)},
    {0xd0, WITH(0x82), OPERATIONS(WRITING_OPS)},
    SOME_MEMORY(0x21, OPERATIONS(OP(ALIGNED_LOCK) | OP(SPLIT_LOCK))),
    SOME_MEMORY(0x41, OPERATIONS(OP(SPLIT_LOAD))),
    {0xd1, WITH(0x02), RETIRED(ALL_LOADS, IN_L2)},
    {0xd1, WITH(0x04), RETIRED(ALL_LOADS, IN_L3)},
    {0},
};

const struct event big_core_events[] = {
    L2_RQSTS(0x01, DEMAND_READS),
    L2_RQSTS(0x02, RFOS),
    L2_RQSTS(0x04, CODE_READS),
    L2_RQSTS(0x08, SW_READ_PREFETCHES),
    L2_RQSTS(0x10, L2_PREFETCHES),
    {0x48, WITH(0x01), WAITS(ALL_LOADS, IN_L2, L2_CYCLES)}, /* L1D_PEND_MISS.PENDING */
    {0x48, WITH(0x01), WAITS(ALL_LOADS, IN_L3, L3_CYCLES)},
    {0x48, WITH(0x01), WAITS(ALL_LOADS, IN_MEMORY, MEMORY_CYCLES)},
    {0x80, WITH(0x04), WAITS(CODE_READS, IN_L3, L3_CYCLES)}, /* stalls for the L1I */
    {0x80, WITH(0x04), WAITS(CODE_READS, IN_MEMORY, MEMORY_CYCLES)},
    {0xc2, WITH(0x02), MACRO_OPS},  /* retirement slots */
    {0xc3, WITH(0x01), SMC_CLEARS}, /* the only kind of machine clear here */
    {0xc3, WITH(0x02), NEVER},
    {0x51, WITH(0x01), REQUESTS(L1D_FILLERS, PAST_L1)}, /* L1D.REPLACEMENT */
    {0xc0, EXACTLY(0x02), NOPS},
    {0xc3, WITH(0x04), SMC_CLEARS},
    {0xc4, WITH(0x02), BRANCHES(ANY_CALL)},
    {0xc4, WITH(0x08), BRANCHES(RETURN)},
    {0xc4, WITH(0x10), BRANCHES(NOT_TAKEN)},
    {0xc4, WITH(0x20), BRANCHES(NEAR_TAKEN)},
    {0xc4, WITH(0x40), BRANCHES(FAR)},
    {0xc5, WITH(0x02), MISPREDICTS(ANY_CALL)},
    {0xc5, WITH(0x20), MISPREDICTS(NEAR_TAKEN)},
    SOME_MEMORY(0x11, WALKS_RETIRED(LOAD)),
    SOME_MEMORY(0x12, WALKS_RETIRED(STORE)),
    SOME_MEMORY(0x42, OPERATIONS(OP(SPLIT_STORE))),
    {0xd0, WITH(0x81), OPERATIONS(PREFETCH_OPS)},
    /* L1_HIT takes every lock and every software prefetch, wherever the line is. */
    {0xd1, WITH(0x01), RETIRED(LOADS, IN_L1)},
    {0xd1, WITH(0x01), MATCHES(MATCH(LESS_MERGED_LOADS))},
    {0xd1, WITH(0x01), RETIRED(LOCKS, ANYWHERE)},
    {0xd1, WITH(0x01), OPERATIONS(PREFETCH_OPS)},
    {0xd1, WITH(0x08), RETIRED(ALL_LOADS, PAST_L1)},
    {0xd1, WITH(0x10), RETIRED(ALL_LOADS, PAST_L2)},
    {0xd1, WITH(0x20), RETIRED(ALL_LOADS, IN_MEMORY)},
    /* Intel's metrics add FB_HIT to L1_MISS, so no load is in both. */
    {0xd1, WITH(0x40), MATCHES(MERGED_LOADS)},
    {0x4c, WITH(0x01), MATCHES(MATCH(LOAD_MERGED_SW))}, /* LOAD_HIT_PRE.SW_PF */
    {0},
};

const struct event skylake_events[] = {
    DTLB_MISSES(0x08, LOAD),
    DTLB_MISSES(0x49, STORE),
    OFFCORE_REQUESTS(0xb0),
    L2_LINES_IN(0xf1),
    L2_RQSTS(0x01, L1_PREFETCHES),
    SW_PREFETCH_ACCESS(0x32),
    ICACHE_64B,
    L3_HITS,
    {0xf4, WITH(0x10), OPERATIONS(OP(SPLIT_LOCK))},
    L2_RQSTS(0x08, L1_PREFETCHES), /* Intel lists them both as demand and as prefetches */
    {0x08, WITH(0x01), WALKS_STARTED(LOAD)},
    {0x49, WITH(0x01), WALKS_STARTED(STORE)},
    {0x3c, EXACTLY(0x01), CRYSTAL_CYCLES},
    {0x3c, EXACTLY(0x02), CRYSTAL_CYCLES}, /* the other thread is taken to be halted */
    {0xc2, WITH(0x04), FUSED_BRANCHES},
    {0x89, EXACTLY(0xe4), MISPREDICTS(INDIRECT)}, /* BR_MISP_EXEC */
    {0x89, EXACTLY(0xff), MISPREDICTS(ANY_BRANCH)},
    {0xc0, EXACTLY(0x01), INSTRUCTIONS},
    {0xc4, WITH(0x01), BRANCHES(CONDITIONAL)},
    {0xc4, WITH(0x04), BRANCHES(ANY_BRANCH)},
    {0xc5, WITH(0x01), MISPREDICTS(CONDITIONAL)},
    {0xc5, WITH(0x04), MISPREDICTS(ANY_BRANCH)},
    {0xe6, WITH(0x01), RESTEERS}, /* BACLEARS */
    {0},
};

const struct event server_events[] = {
    {0xc5, WITH(0x08), MISPREDICTS(RETURN)},
    {0xd3, WITH(0x01), RETIRED(ALL_LOADS, IN_LOCAL_MEMORY)},
    {0xd3, WITH(0x02), RETIRED(ALL_LOADS, IN_REMOTE_MEMORY)},
    {0xd3, WITH(0x04), NEVER},
    {0xd3, WITH(0x08), NEVER},
    {0},
};

const struct event sunny_cove_events[] = {
    DTLB_MISSES(0x08, LOAD),
    DTLB_MISSES(0x49, STORE),
    OFFCORE_REQUESTS(0xb0),
    L2_LINES_IN(0xf1),
    L2_RQSTS(0x01, L1_PREFETCHES),
    SW_PREFETCH_ACCESS(0x32),
    ICACHE_64B,
    L3_HITS,
    {0xf4, WITH(0x10), OPERATIONS(OP(SPLIT_LOCK))},
    COVE_BRANCHES,
    {0x3c, EXACTLY(0x01), CRYSTAL_CYCLES},
    {0x3c, EXACTLY(0x02), CRYSTAL_CYCLES},
    {0x3c, EXACTLY(0x08), CRYSTAL_CYCLES},
    {0xd1, WITH(0x80), NEVER}, /* there is no persistent memory */
    {0xd3, WITH(0x10), NEVER},
    {0xa4, EXACTLY(0x01), SCALED_CYCLES(5, 1)}, /* TOPDOWN.SLOTS_P */
    {0xe6, WITH(0x01), RESTEERS},
    {0xec, EXACTLY(0x02), CYCLES}, /* CPU_CLK_UNHALTED.DISTRIBUTED */
    {0},
};

const struct event golden_cove_events[] = {
    DTLB_MISSES(0x12, LOAD),
    DTLB_MISSES(0x13, STORE),
    OFFCORE_REQUESTS(0x21),
    L2_LINES_IN(0x25),
    L2_RQSTS(0x10, L1_PREFETCHES),
    SW_PREFETCH_ACCESS(0x40),
    L3_HITS,
    {0x2c, WITH(0x10), OPERATIONS(OP(SPLIT_LOCK))},
    COVE_BRANCHES,
    {0x3c, EXACTLY(0x01), REFERENCE_CYCLES},
    {0x3c, EXACTLY(0x02), CRYSTAL_CYCLES},
    {0x3c, EXACTLY(0x08), CRYSTAL_CYCLES},
    {0x43, EXACTLY(0xfd), REQUESTS(ALL_LOADS, PAST_L1)},
    {0x43, EXACTLY(0xfd), MATCHES(MERGED_LOADS)},
    {0x44, WITH(0x01), RETIRED(STORES, IN_L2)},
    {0x51, WITH(0x20), REQUESTS(L1_PREFETCHES, PAST_L1)},
    {0x60, WITH(0x01), RESTEERS},
    {0xa4, EXACTLY(0x01), SCALED_CYCLES(6, 1)},
    {0xc0, EXACTLY(0x10), FUSED_BRANCHES},
    {0xd3, WITH(0x01), RETIRED(ALL_LOADS, IN_LOCAL_MEMORY)},
    {0xec, EXACTLY(0x02), CYCLES},
    {0},
};

const struct event gracemont_events[] = {
    COMPLETED_WALKS(0x08, LOAD),
    COMPLETED_WALKS(0x08, PREFETCH),
    COMPLETED_WALKS(0x49, STORE),
    ATOM_BRANCHES(0x01, TAKEN),
    ATOM_BRANCHES(0x02, CALL),
    ATOM_BRANCHES(0x04, INDIRECT_CALL),
    ATOM_BRANCHES(0x08, RETURN),
    ATOM_BRANCHES(0x10, INDIRECT_JUMP),
    ATOM_BRANCHES(0x20, JUMP),
    ATOM_BRANCHES(0x40, FAR),
    ATOM_BRANCHES(0x80, NOT_TAKEN),
    {0x3c, EXACTLY(0x01), REFERENCE_CYCLES},
    {0x80, WITH(0x01), REQUESTS(CODE_READS, IN_L1)},
    {0x80, WITH(0x02), REQUESTS(CODE_READS, PAST_L1)},
    {0xc2, EXACTLY(0x00), MACRO_OPS},
    {0xc3, WITH(0x01), SMC_CLEARS},
    {0xd1, WITH(0x80), RETIRED(ALL_LOADS, IN_MEMORY)},
    {0xe6, WITH(0x01), RESTEERS},
    {0},
};

/* clang-format off */
#define OFFCORE_AGENTS(reads, l1_prefetches, streams_bit) { \
    [0] = (reads), [1] = RFOS, [2] = CODE_READS, [4] = L2_PREFETCHES, [10] = (l1_prefetches), \
    [streams_bit] = STREAMS, \
}
/* clang-format on */

/* Skylake has no bit for streaming stores, which are among its "other" requests. */
const cell_set skylake_offcore[OFFCORE_REQUEST_BITS] =
    OFFCORE_AGENTS(DEMAND_READS, L1_PREFETCHES | SW_READ_PREFETCHES, 15);
const cell_set sunny_cove_offcore[OFFCORE_REQUEST_BITS] =
    OFFCORE_AGENTS(DEMAND_READS, L1_PREFETCHES | SW_READ_PREFETCHES, 11);
const cell_set golden_cove_offcore[OFFCORE_REQUEST_BITS] =
    OFFCORE_AGENTS(DEMAND_READS, L1_PREFETCHES, 11);
const cell_set gracemont_offcore[OFFCORE_REQUEST_BITS] =
    OFFCORE_AGENTS(LOADS, L1_PREFETCHES | SW_READ_PREFETCHES, 11);

#define CODE(code)          code, code, 0xffff
#define EVENTS(first, last) first, last, 0x00ff

const struct restriction skylake_restrictions[] = {
    {CODE(0x01c0), BIT(1)},
    {0},
};

const struct restriction sunny_cove_restrictions[] = {
    {EVENTS(0x03, 0x0a), 0x0f}, {EVENTS(0x1f, 0x28), 0x0f}, {EVENTS(0x48, 0x56), 0x0f},
    {EVENTS(0x60, 0x8b), 0x0f}, {EVENTS(0xa8, 0xb0), 0x0f}, {EVENTS(0xb7, 0xbd), 0x0f},
    {EVENTS(0xd0, 0xe6), 0x0f}, {EVENTS(0xef, 0xf4), 0x0f}, {0},
};

const struct restriction golden_cove_restrictions[] = {
    {EVENTS(0x2e, 0x2e), 0xff},
    {EVENTS(0x3c, 0x3c), 0xff},
    {EVENTS(0x01, 0x8f), 0x0f},
    {EVENTS(0xd0, 0xdf), 0x0f},
    {0},
};
