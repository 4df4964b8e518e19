/*
 * What a core has done, in no vendor's terms. Tallies only grow. They come in groups of up to 64
 * cells, so that a hardware event is a group and a mask: a `source`.
 */
#pragma once

#include "model/util.h"

enum mode {
    MODE_KERNEL,
    MODE_USER,
    MODE_SMM,
    MODES
};

enum branch_kind {
    BRANCH_TAKEN, /* conditional */
    BRANCH_NOT_TAKEN,
    BRANCH_JUMP,
    BRANCH_INDIRECT_JUMP,
    BRANCH_CALL,
    BRANCH_INDIRECT_CALL,
    BRANCH_RETURN,
    BRANCH_FAR,
    BRANCH_KINDS
};

enum page_size {
    PAGE_4K,
    PAGE_2M,
    PAGE_1G,
    PAGE_64K, /* these two are POWER's */
    PAGE_16M,
    PAGE_SIZES
};

/* Who asks the memory system for a line. */
enum agent {
    AGENT_LOAD,
    AGENT_STORE,
    AGENT_LOCK, /* the load of a locked instruction, or a load that reserves */
    AGENT_L1_PREFETCH,
    AGENT_L2_PREFETCH,
    AGENT_SW_L1_PREFETCH,
    AGENT_SW_L2_PREFETCH,
    AGENT_SW_WRITE_PREFETCH,
    AGENT_CODE,
    AGENT_WALKER,
    AGENT_STREAM /* a line of non-temporal stores */
};

/* Where the line is found. */
enum level {
    LEVEL_L1,
    LEVEL_L2,
    LEVEL_L3,
    LEVEL_MEMORY,
    LEVEL_REMOTE, /* another socket's memory */
    LEVELS
};

/* How long a load waits for each. */
#define L2_CYCLES     10
#define L3_CYCLES     40
#define MEMORY_CYCLES 200

enum group {
    GROUP_CORE,         /* enum core_cell */
    GROUP_BRANCH,       /* BRANCH_CELL */
    GROUP_LOAD_TLB,     /* enum tlb_cell */
    GROUP_STORE_TLB,    /* the same */
    GROUP_PREFETCH_TLB, /* the same, for software prefetches */
    GROUP_RETIRED,      /* LINE_CELL, for loads and stores that retired */
    GROUP_REQUEST,      /* LINE_CELL, for every agent, and with the wrong path */
    GROUP_OPERATION,    /* enum operation */
    GROUP_RANK,         /* RANK_CELL */
    GROUP_MATCH,        /* enum match */
    GROUP_ISA,          /* kinds of instruction, which each architecture names for itself */
    GROUP_ISA_FLOAT,    /* the same, for floating point */
    GROUPS
};

enum core_cell {
    CELL_INSTRUCTIONS,
    CELL_STALL_CYCLES,
    CELL_RESTEERS,
    CELL_SMC_CLEARS,
    CELL_SMIS,
    CELL_NOPS,
    CELL_FUSED_BRANCHES,
    CELL_EXTRA_OPS /* macro-ops less instructions: it can fall */
};

/* What memory instructions do. Each is one of the first three, a prefetch or a flush. */
enum operation {
    OP_LOAD,
    OP_STORE,
    OP_LOAD_STORE,
    OP_PREFETCH_L1,
    OP_PREFETCH_L2,
    OP_PREFETCH_ONCE, /* non-temporal */
    OP_PREFETCH_WRITE,
    OP_FLUSH,
    OP_FLUSH_CODE,
    OP_WRONG_PATH_LOAD,
    OP_WRONG_PATH_STORE,
    OP_SPLIT_LOAD, /* it crosses a line */
    OP_SPLIT_STORE,
    OP_PAGE_SPLIT_LOAD,
    OP_SPLIT_LOCK,
    OP_ALIGNED_LOCK,
    OP_CONDITIONAL_STORE
};

/*
 * A load or a software prefetch that finds its line still on its way merges with that miss, and
 * asks L2 for nothing. The other groups have it at LEVEL_L1.
 */
enum match {
    MATCH_LOAD_MERGED,
    MATCH_LOAD_MERGED_SW,    /* with the miss of a software prefetch */
    MATCH_LESS_MERGED_LOADS, /* minus those two, which saves a tally on every plain hit */
    MATCH_PREFETCH_HIT,
    MATCH_PREFETCH_MERGED
};

/*
 * Instructions retire in bundles, one bundle in a cycle. An instruction's rank is how many of its
 * class precede it in its bundle, so rank n is tallied once for each bundle with more than n.
 */
#define RETIRE_WIDTH 4

enum rank_class {
    RANK_INSTRUCTION,
    RANK_BRANCH,
    RANK_LOAD,
    RANK_STORE,
    RANK_CLASSES
};

enum tlb_cell {
    CELL_SECOND_LEVEL_HIT,                                    /* + page size */
    CELL_WALK_COMPLETED = CELL_SECOND_LEVEL_HIT + PAGE_SIZES, /* + page size */
    CELL_WALK_STARTED = CELL_WALK_COMPLETED + PAGE_SIZES,
    CELL_WALK_RETIRED,
    CELL_WALK_CYCLES
};

#define BRANCH_CELL(kind, mispredicted) ((kind) + (mispredicted)*BRANCH_KINDS)
#define LINE_CELL(agent, level)         ((agent)*LEVELS + (level))
#define RANK_CELL(class, rank)          ((class) * RETIRE_WIDTH + (rank))

struct tallies {
    uint64_t cell[GROUPS][64];
};

/* The sum of some cells of a group, scaled by times / per. */
struct source {
    uint64_t cells;
    enum group group;
    uint16_t times, per;
};

/* The vocabulary of the event maps. First, sets of kinds, page sizes, agents and levels. */
#define TAKEN         BIT(BRANCH_TAKEN)
#define NOT_TAKEN     BIT(BRANCH_NOT_TAKEN)
#define JUMP          BIT(BRANCH_JUMP)
#define INDIRECT_JUMP BIT(BRANCH_INDIRECT_JUMP)
#define CALL          BIT(BRANCH_CALL)
#define INDIRECT_CALL BIT(BRANCH_INDIRECT_CALL)
#define RETURN        BIT(BRANCH_RETURN)
#define FAR           BIT(BRANCH_FAR)
#define CONDITIONAL   (TAKEN | NOT_TAKEN)
#define INDIRECT      (INDIRECT_JUMP | INDIRECT_CALL)
#define ANY_CALL      (CALL | INDIRECT_CALL)
#define NEAR_TAKEN    (TAKEN | JUMP | CALL | INDIRECT | RETURN)
#define ANY_BRANCH    LOW_BITS(BRANCH_KINDS)

#define SIZE_4K        BIT(PAGE_4K)
#define SIZE_2M        BIT(PAGE_2M)
#define SIZE_1G        BIT(PAGE_1G)
#define SIZE_64K       BIT(PAGE_64K)
#define SIZE_16M       BIT(PAGE_16M)
#define ANY_SIZE       (SIZE_4K | SIZE_2M | SIZE_1G)
#define ANY_POWER_SIZE (ANY_SIZE | SIZE_64K | SIZE_16M)

#define LOADS               BIT(LINE_CELL(AGENT_LOAD, 0))
#define STORES              BIT(LINE_CELL(AGENT_STORE, 0))
#define LOCKS               BIT(LINE_CELL(AGENT_LOCK, 0))
#define L1_PREFETCHES       BIT(LINE_CELL(AGENT_L1_PREFETCH, 0))
#define L2_PREFETCHES       BIT(LINE_CELL(AGENT_L2_PREFETCH, 0))
#define SW_L1_PREFETCHES    BIT(LINE_CELL(AGENT_SW_L1_PREFETCH, 0))
#define SW_L2_PREFETCHES    BIT(LINE_CELL(AGENT_SW_L2_PREFETCH, 0))
#define SW_WRITE_PREFETCHES BIT(LINE_CELL(AGENT_SW_WRITE_PREFETCH, 0))
#define CODE_READS          BIT(LINE_CELL(AGENT_CODE, 0))
#define WALKER_READS        BIT(LINE_CELL(AGENT_WALKER, 0))
#define STREAMS             BIT(LINE_CELL(AGENT_STREAM, 0))
#define ALL_LOADS           (LOADS | LOCKS)
#define DEMAND              (LOADS | STORES | LOCKS)
#define RFOS                (STORES | LOCKS | SW_WRITE_PREFETCHES)
#define HW_PREFETCHES       (L1_PREFETCHES | L2_PREFETCHES)
#define SW_READ_PREFETCHES  (SW_L1_PREFETCHES | SW_L2_PREFETCHES)
#define DATA_READS          (LOADS | WALKER_READS | HW_PREFETCHES | SW_READ_PREFETCHES)
#define ALL_READS           (DATA_READS | RFOS | CODE_READS)
#define L1D_FILLERS         (LOADS | RFOS | WALKER_READS | L1_PREFETCHES | SW_L1_PREFETCHES)

#define IN_L1            BIT(LEVEL_L1)
#define IN_L2            BIT(LEVEL_L2)
#define IN_L3            BIT(LEVEL_L3)
#define IN_LOCAL_MEMORY  BIT(LEVEL_MEMORY)
#define IN_REMOTE_MEMORY BIT(LEVEL_REMOTE)
#define IN_MEMORY        (IN_LOCAL_MEMORY | IN_REMOTE_MEMORY)
#define PAST_L2          (IN_L3 | IN_MEMORY)
#define PAST_L1          (IN_L2 | PAST_L2)
#define ANYWHERE         (IN_L1 | PAST_L1)

#define OP(name)     BIT(OP_##name)
#define READING_OPS  (OP(LOAD) | OP(LOAD_STORE))
#define WRITING_OPS  (OP(STORE) | OP(LOAD_STORE))
#define PREFETCH_OPS (OP(PREFETCH_L1) | OP(PREFETCH_L2) | OP(PREFETCH_ONCE) | OP(PREFETCH_WRITE))

#define MATCH(name)  BIT(MATCH_##name)
#define MERGED_LOADS (MATCH(LOAD_MERGED) | MATCH(LOAD_MERGED_SW))

/* Then initialisers of a source. `op` is LOAD, STORE or PREFETCH. */
/* clang-format off */
#define SOURCE(group, cells) {cells, group, 1, 1}
#define SCALED_CYCLES(times, per) \
    {BIT(CELL_INSTRUCTIONS) | BIT(CELL_STALL_CYCLES), GROUP_CORE, times, per}
#define WAITS(agents, levels, cycles) {(agents) * (levels), GROUP_REQUEST, cycles, 1}
/* clang-format on */

#define CYCLES                       SCALED_CYCLES(1, 1)
#define REFERENCE_CYCLES             SCALED_CYCLES(7, 8) /* the core runs above its base clock */
#define INSTRUCTIONS                 SOURCE(GROUP_CORE, BIT(CELL_INSTRUCTIONS))
#define RESTEERS                     SOURCE(GROUP_CORE, BIT(CELL_RESTEERS))
#define SMC_CLEARS                   SOURCE(GROUP_CORE, BIT(CELL_SMC_CLEARS))
#define SMIS                         SOURCE(GROUP_CORE, BIT(CELL_SMIS))
#define NOPS                         SOURCE(GROUP_CORE, BIT(CELL_NOPS))
#define FUSED_BRANCHES               SOURCE(GROUP_CORE, BIT(CELL_FUSED_BRANCHES))
#define MACRO_OPS                    SOURCE(GROUP_CORE, BIT(CELL_INSTRUCTIONS) | BIT(CELL_EXTRA_OPS))
#define RETIRING_CYCLES              SOURCE(GROUP_RANK, BIT(RANK_CELL(RANK_INSTRUCTION, 0)))
#define OPERATIONS(ops)              SOURCE(GROUP_OPERATION, ops)
#define MATCHES(matches)             SOURCE(GROUP_MATCH, matches)
#define NEVER                        SOURCE(GROUP_CORE, 0) /* it cannot happen on this machine */
#define BRANCHES(kinds)              SOURCE(GROUP_BRANCH, (kinds) | (kinds) << BRANCH_KINDS)
#define MISPREDICTS(kinds)           SOURCE(GROUP_BRANCH, (kinds) << BRANCH_KINDS)
#define SECOND_LEVEL_HITS(op, sizes) SOURCE(GROUP_##op##_TLB, (sizes) << CELL_SECOND_LEVEL_HIT)
#define WALKS(op, sizes)             SOURCE(GROUP_##op##_TLB, (sizes) << CELL_WALK_COMPLETED)
#define WALKS_STARTED(op)            SOURCE(GROUP_##op##_TLB, BIT(CELL_WALK_STARTED))
#define WALKS_RETIRED(op)            SOURCE(GROUP_##op##_TLB, BIT(CELL_WALK_RETIRED))
#define WALK_CYCLES(op)              SOURCE(GROUP_##op##_TLB, BIT(CELL_WALK_CYCLES))
/* The product repeats the levels in each agent's cells. */
#define RETIRED(agents, levels)  SOURCE(GROUP_RETIRED, (agents) * (levels))
#define REQUESTS(agents, levels) SOURCE(GROUP_REQUEST, (agents) * (levels))
