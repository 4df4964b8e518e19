/* One logical CPU: turns instructions, branches and accesses into tallies. */
#pragma once

#include "model/cache.h"
#include "model/predictor.h"
#include "model/tlb.h"

struct core_shape {
    struct cache_shape caches[CACHE_LEVELS], code_cache;
    struct tlb_shape tlbs[TLB_ARRAYS];
    unsigned return_depth;
    unsigned plain_targets; /* if not 0, the entries of a target buffer indexed by address bits */
    bool walker_skips_l1;
};

struct core {
    struct tallies tallies[MODES];
    struct tallies *now; /* those of the mode that the core is in */
    struct caches caches;
    struct tlb tlb;
    struct predictor predictor;
    uint64_t random;
    bool noisy; /* adds wrong-path accesses and stray mispredicts */

    /*
     * Instructions. They are the clock of the other socket's SMIs too, since its CPUs may be idle.
     */
    int64_t until_smi, until_far_smi;
    struct core *far;

    uint64_t retired; /* instructions, in every mode but SMM */

    /* The next instruction's place in retirement: its bundle times RETIRE_WIDTH, plus its rank. */
    uint64_t slot;
    struct {
        uint64_t bundle;
        unsigned rank;
    } latest[RANK_CLASSES];
};

struct access {
    enum agent agent; /* a load, a store or a lock */
    uint64_t pc, address, physical;
    uint64_t entry; /* where the page table's leaf entry is, or 0 if it is not in memory */
    enum page_size size;
    unsigned bytes;
    int to_end; /* of the instructions that have been retired, this one and those after it */
    bool cached;
    bool streams;  /* a non-temporal store */
    bool modifies; /* a store to what its instruction has just loaded */
};

/* `core` must be zeroed. */
void core_init(struct core *core, const struct core_shape *shape, struct lru *l3, uint64_t seed);

/* From now on, SMIs arrive at seeded intervals. */
void core_enable_smis(struct core *core);

/* While `core` runs, `far` takes SMIs too, at other times. */
void core_enable_far_smis(struct core *core, struct core *far);

/* A negative count takes back instructions that were counted ahead and did not run. */
void core_retire(struct core *core, int instructions);

/* The next instruction retires in another cycle. */
void core_end_bundle(struct core *core);

/* Fetches a line of instructions. */
void core_fetch(struct core *core, uint64_t physical);

/* The branch is the last instruction that was retired. */
void core_branch(struct core *core, const struct branch *branch);
void core_access(struct core *core, const struct access *access);

/* The access just made goes on into another line, at which `rest` starts. */
void core_split(struct core *core, const struct access *rest);

/* A prefetch or a flush. If its address is not in RAM, `access` is not `cached`. */
void core_hint(struct core *core, enum operation hint, const struct access *access);

static inline void core_tally(struct core *core, enum group group, unsigned cell, int count)
{
    core->now->cell[group][cell] += (uint64_t)count;
}
