/*
 * A quantity is something that a program does. The basic ones below never overlap, so any set of
 * them is their sum. Benchmarks state quantities and events claim them; neither knows of the other.
 */
#pragma once

#include "lib/base/arena.h"
#include "lib/hw/cpu.h"

enum quantity {
    /* Architectural: a kernel's text fixes these exactly. */
    Q_INSTRUCTIONS,
    Q_LOADS,
    Q_STORES,
    Q_COND_TAKEN,
    Q_COND_NOT_TAKEN,
    Q_DIRECT_JUMPS,
    Q_INDIRECT_JUMPS,
    Q_DIRECT_CALLS,
    Q_INDIRECT_CALLS,
    Q_RETURNS,

    Q_COND_TAKEN_MISSES,
    Q_COND_NOT_TAKEN_MISSES,
    Q_INDIRECT_JUMP_MISSES,
    Q_INDIRECT_CALL_MISSES,
    Q_RETURN_MISSES,

    Q_WRONG_PATH_INSTRUCTIONS,
    Q_WRONG_PATH_BRANCHES,
    Q_WRONG_PATH_LOADS,
    Q_WRONG_PATH_STORES,

    Q_SMC_CLEARS,

    /* Add an enum page_size to each of the next four. */
    Q_LOAD_WALKS,
    Q_STORE_WALKS = Q_LOAD_WALKS + PAGE_SIZES,
    Q_LOAD_STLB_HITS = Q_STORE_WALKS + PAGE_SIZES,
    Q_STORE_STLB_HITS = Q_LOAD_STLB_HITS + PAGE_SIZES,
    Q_ABORTED_LOAD_WALKS = Q_STORE_STLB_HITS + PAGE_SIZES,
    Q_ABORTED_STORE_WALKS,

    Q_FROM_L1,
    Q_FROM_L2,
    Q_FROM_L3,
    Q_FROM_MEMORY,
    Q_PREFETCHES_FROM_L3,
    Q_PREFETCHES_FROM_MEMORY,

    /* Lines, for a whole socket. */
    Q_DRAM_READS,
    Q_DRAM_WRITES,

    QUANTITIES,
};

#define ARCHITECTURAL_QUANTITIES (Q_RETURNS + 1)

/* A bit for each enum quantity. */
typedef u64 quantity_set;
_Static_assert(QUANTITIES <= 64, "a quantity_set has a bit for each quantity");

#define ALL_PAGE_SIZES(first) BITS((first) + PAGE_SIZES - 1, first)

#define QS_ARCHITECTURAL BITS(Q_RETURNS, Q_INSTRUCTIONS)
#define QS_BRANCHES      BITS(Q_RETURNS, Q_COND_TAKEN)
#define QS_COND_MISSES   BITS(Q_COND_NOT_TAKEN_MISSES, Q_COND_TAKEN_MISSES)
#define QS_BRANCH_MISSES BITS(Q_RETURN_MISSES, Q_COND_TAKEN_MISSES)
#define QS_WRONG_PATH    BITS(Q_WRONG_PATH_STORES, Q_WRONG_PATH_INSTRUCTIONS)
#define QS_DTLB          BITS(Q_ABORTED_STORE_WALKS, Q_LOAD_WALKS)
#define QS_PREFETCHES    BITS(Q_PREFETCHES_FROM_MEMORY, Q_PREFETCHES_FROM_L3)
#define QS_CACHE         BITS(Q_PREFETCHES_FROM_MEMORY, Q_FROM_L1)
#define QS_DRAM          BITS(Q_DRAM_WRITES, Q_DRAM_READS)

/* By-products that no benchmark can force to happen. They widen a claim but cannot prove it. */
#define QS_INCIDENTAL                                                                              \
    (QS_WRONG_PATH | QS_PREFETCHES | BITS(Q_ABORTED_STORE_WALKS, Q_ABORTED_LOAD_WALKS))

struct named_quantity {
    const char *name;
    quantity_set set;
    const char *phrase; /* completes "it counts ..." */
};

/* The basic quantities and the sums that have names, each sum before its parts. */
extern const struct named_quantity named_quantities[];
extern const size_t named_quantity_count;

/* What `validate` takes as a pattern. A claim belongs to the first family that it touches. */
extern const struct named_quantity families[];
extern const size_t family_count;

const struct named_quantity *family_of(quantity_set claim);

/* All but the quantities of page sizes that this architecture does not have. */
quantity_set quantities_possible(void);

/* Parses "a+b". Returns NULL, or what is wrong. */
const char *quantity_parse(struct arena *arena, const char *text, quantity_set *set);

const char *quantity_name(struct arena *arena, quantity_set set);   /* "calls+returns" */
const char *quantity_phrase(struct arena *arena, quantity_set set); /* "calls and returns" */
