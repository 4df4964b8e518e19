/* The `core` line: what a POWER image must know of a core before it can read other tables. */
#pragma once

#include "lib/base/lines.h"
#include "lib/hw/cpu.h"

/* The user's description, at the top of the initrd. */
#define CORE_FILE "core.tbl"

#define LIMIT_TLB_SETS 4096 /* tlbiel has 12 bits for the set */
#define LEAST_BLOCK    16
#define LIMIT_BLOCK    512

enum isa {
    ISA_UNKNOWN,
    ISA_2_07,
    ISA_3_0,
    ISA_3_1,
};

enum core_mmu {
    CORE_MMU_UNKNOWN,
    CORE_MMU_HASH,
    CORE_MMU_RADIX,
    CORE_MMU_NONE,
};

/* In the order of their names. */
#define CORE_NO_FEATURE BIT(0) /* so that a list with nothing in it differs from no list */
#define CORE_ALTIVEC    BIT(1)
#define CORE_VSX        BIT(2)
#define CORE_FP         BIT(3)
#define CORE_DSCR       BIT(4)

extern const char *const core_feature_names[];

/* A member that is 0 is not stated. */
struct core {
    const char *name;
    u64 pvr; /* the whole, or its upper half */
    enum isa isa;
    enum core_mmu mmu;
    u64 pages;    /* a bit for each enum page_size */
    u64 tlb_sets; /* that tlbiel must name one by one */
    u64 block;    /* the bytes that one dcbf or icbi covers */
    u64 features;
    u64 memory, timebase_hz;
};

/*
 * Gives `core` what the table's first `core` line for this PVR states. False if all its lines are
 * for other cores. What is wrong with a line is left for table_load() to report.
 */
bool core_find(struct arena *arena, struct bytes table, u64 pvr, struct core *core);
