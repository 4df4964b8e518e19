#include "model/core.h"

#include "model/defect.h"

/* An instruction takes one cycle, and these are added. */
#define SECOND_LEVEL_TLB_CYCLES 7
#define WALK_ATTEMPT_CYCLES     26
#define RESTEER_CYCLES          8
#define MISPREDICT_CYCLES       16
static const unsigned load_cycles[LEVELS] = {0, L2_CYCLES, L3_CYCLES, MEMORY_CYCLES, MEMORY_CYCLES};

/* Fetching ahead hides L2's latency from code. */
static const unsigned fetch_cycles[LEVELS] = {0, 0, L3_CYCLES, MEMORY_CYCLES, MEMORY_CYCLES};

/* Microcode makes a far branch or a locked instruction this many macro-ops more than one. */
#define FAR_BRANCH_OPS 20
#define LOCK_OPS       7

/* Chances, as one in so many. All but the first are for a noisy core. */
#define WALK_ABORTS       5
#define ACCESS_REPLAYED   32
#define ACCESS_STRAYS     256
#define STRAY_MISPREDICTS 256

/* Any store to the page that is running counts as self-modifying code. */
#define FRAME_BYTES 4096

#define SMI_LEAST_INTERVAL 50000
#define SMI_MOST_INTERVAL  950000

/* The handler's lines of memory, which lie by turns below and above 4 GiB. */
#define SMI_READS   400
#define SMI_WRITES  100
#define SMI_LINE(n) (0x7f000000 + (n) / 2 * LINE_BYTES + ((n) % 2 << 32))

/* What one run of the SMI handler adds. */
static const struct {
    enum group group;
    unsigned cell, count;
} smi_handler[] = {
    {GROUP_CORE, CELL_SMIS, 1},
    {GROUP_CORE, CELL_INSTRUCTIONS, 9000},
    {GROUP_CORE, CELL_STALL_CYCLES, 90000},
    {GROUP_BRANCH, BRANCH_CELL(BRANCH_TAKEN, false), 700},
    {GROUP_BRANCH, BRANCH_CELL(BRANCH_TAKEN, true), 150},
    {GROUP_BRANCH, BRANCH_CELL(BRANCH_NOT_TAKEN, false), 600},
    {GROUP_BRANCH, BRANCH_CELL(BRANCH_JUMP, false), 100},
    {GROUP_BRANCH, BRANCH_CELL(BRANCH_CALL, false), 160},
    {GROUP_BRANCH, BRANCH_CELL(BRANCH_INDIRECT_CALL, true), 40},
    {GROUP_BRANCH, BRANCH_CELL(BRANCH_RETURN, false), 200},
    {GROUP_BRANCH, BRANCH_CELL(BRANCH_FAR, false), 2},
    {GROUP_LOAD_TLB, CELL_WALK_STARTED, 150},
    {GROUP_LOAD_TLB, CELL_WALK_COMPLETED + PAGE_4K, 120},
    {GROUP_LOAD_TLB, CELL_WALK_RETIRED, 120},
    {GROUP_STORE_TLB, CELL_WALK_STARTED, 50},
    {GROUP_STORE_TLB, CELL_WALK_COMPLETED + PAGE_4K, 40},
    {GROUP_STORE_TLB, CELL_WALK_RETIRED, 40},
    {GROUP_RETIRED, LINE_CELL(AGENT_LOAD, LEVEL_L1), 2000},
    {GROUP_RETIRED, LINE_CELL(AGENT_LOAD, LEVEL_MEMORY), SMI_READS},
    {GROUP_RETIRED, LINE_CELL(AGENT_STORE, LEVEL_L1), 900},
    {GROUP_REQUEST, LINE_CELL(AGENT_LOAD, LEVEL_L1), 2000},
    {GROUP_REQUEST, LINE_CELL(AGENT_LOAD, LEVEL_MEMORY), SMI_READS},
    {GROUP_REQUEST, LINE_CELL(AGENT_STORE, LEVEL_L1), 900},
    {GROUP_OPERATION, OP_LOAD, 2000 + SMI_READS},
    {GROUP_OPERATION, OP_STORE, 900},
};

void core_init(struct core *core, const struct core_shape *shape, struct lru *l3, uint64_t seed)
{
    core->now = &core->tallies[MODE_KERNEL];
    core->random = hash(seed);
    core->until_smi = core->until_far_smi = INT64_MAX;
    caches_init(&core->caches, shape->caches, shape->code_cache, l3);
    core->caches.walker_skips_l1 = shape->walker_skips_l1;
    tlb_init(&core->tlb, shape->tlbs);
    predictor_init(&core->predictor, shape->return_depth, shape->plain_targets);
}

static int64_t smi_interval(struct core *core)
{
    uint64_t extra = random_next(&core->random) % (SMI_MOST_INTERVAL - SMI_LEAST_INTERVAL);

    return SMI_LEAST_INTERVAL + (int64_t)extra;
}

void core_enable_smis(struct core *core)
{
    core->until_smi = smi_interval(core);
}

void core_enable_far_smis(struct core *core, struct core *far)
{
    core->far = far;
    core->until_far_smi = smi_interval(core);
}

static void take_smi(struct core *core)
{
    for (size_t i = 0; i < COUNT(smi_handler); i++)
        core->tallies[MODE_SMM].cell[smi_handler[i].group][smi_handler[i].cell] +=
            smi_handler[i].count;
    for (uint64_t i = 0; i < SMI_READS + SMI_WRITES; i++)
        caches_transfer(&core->caches, SMI_LINE(i), i < SMI_READS ? TRANSFER_READ : TRANSFER_WRITE);
}

void core_retire(struct core *core, int instructions)
{
    uint64_t from = core->slot + RETIRE_WIDTH - 1, to = from + (uint64_t)instructions;

    for (unsigned rank = 0; rank < RETIRE_WIDTH; rank++)
        core->now->cell[GROUP_RANK][RANK_CELL(RANK_INSTRUCTION, rank)] +=
            (to - rank) / RETIRE_WIDTH - (from - rank) / RETIRE_WIDTH;
    core->slot += (uint64_t)instructions;
    core->retired += (uint64_t)instructions;
    core_tally(core, GROUP_CORE, CELL_INSTRUCTIONS, instructions);
    core->until_smi -= instructions;
    core->until_far_smi -= instructions;
    if (core->until_smi <= 0) {
        take_smi(core);
        core->until_smi = smi_interval(core);
    }
    if (core->until_far_smi <= 0) {
        take_smi(core->far);
        core->until_far_smi = smi_interval(core);
    }
}

void core_end_bundle(struct core *core)
{
    core->slot += -core->slot % RETIRE_WIDTH;
}

static void rank(struct core *core, enum rank_class class, int to_end)
{
    uint64_t bundle = (core->slot - (uint64_t)to_end) / RETIRE_WIDTH + 1;
    unsigned *rank = &core->latest[class].rank;

    /* One instruction may make any number of accesses. */
    *rank = core->latest[class].bundle == bundle ? (*rank + 1) % RETIRE_WIDTH : 0;
    core->latest[class].bundle = bundle;
    core_tally(core, GROUP_RANK, RANK_CELL(class, *rank), 1);
}

static void stall(struct core *core, unsigned cycles)
{
    core->now->cell[GROUP_CORE][CELL_STALL_CYCLES] += cycles;
}

static enum level request(struct core *core, enum agent agent, uint64_t physical)
{
    enum level level = caches_fetch(&core->caches, agent, physical);

    core_tally(core, GROUP_REQUEST, LINE_CELL(agent, level), 1);
    return level;
}

void core_fetch(struct core *core, uint64_t physical)
{
    stall(core, fetch_cycles[request(core, AGENT_CODE, physical)]);
}

void core_branch(struct core *core, const struct branch *branch)
{
    enum prediction prediction = predictor_resolve(&core->predictor, branch);

    if (core->noisy && (BIT(branch->kind) & (CONDITIONAL | INDIRECT | RETURN)) &&
        random_one_in(&core->random, STRAY_MISPREDICTS))
        prediction = MISPREDICTED;
    core->now->cell[GROUP_BRANCH][BRANCH_CELL(branch->kind, prediction == MISPREDICTED)]++;
    rank(core, RANK_BRANCH, 1);
    if (branch->kind != BRANCH_NOT_TAKEN || prediction == MISPREDICTED)
        core_end_bundle(core);
    core_tally(core, GROUP_CORE, CELL_FUSED_BRANCHES, branch->fused);
    core_tally(core, GROUP_CORE, CELL_EXTRA_OPS,
               branch->kind == BRANCH_FAR ? FAR_BRANCH_OPS : -branch->fused);
    if (prediction == MISPREDICTED) {
        stall(core, MISPREDICT_CYCLES);
    } else if (prediction == RESTEERED) {
        core->now->cell[GROUP_CORE][CELL_RESTEERS]++;
        stall(core, RESTEER_CYCLES);
    }
}

/* Tallies what a translation leaves behind whether or not its access retires. */
static void tally_translation(struct core *core, enum group group, enum page_size size,
                              enum tlb_result translation)
{
    uint64_t *cells = core->now->cell[group];

    if (translation == TLB_SECOND_LEVEL_HIT) {
        cells[CELL_SECOND_LEVEL_HIT + size]++;
        stall(core, SECOND_LEVEL_TLB_CYCLES);
    } else if (translation == TLB_MISS) {
        unsigned attempts = random_one_in(&core->random, WALK_ABORTS) ? 2 : 1;
        unsigned cycles = attempts * WALK_ATTEMPT_CYCLES;

        cells[CELL_WALK_STARTED] += attempts;
        cells[CELL_WALK_COMPLETED + size]++;
        cells[CELL_WALK_CYCLES] += cycles;
        stall(core, cycles);
    }
}

/* The upper levels of a walk are taken to be in the walker's own caches. */
static enum tlb_result translate(struct core *core, enum group group, const struct access *access)
{
    enum agent side = group == GROUP_STORE_TLB ? AGENT_STORE : AGENT_LOAD;
    enum tlb_result translation = tlb_touch(&core->tlb, side, access->address, access->size);

    if (translation == TLB_FIRST_LEVEL_HIT)
        return translation;
    tally_translation(core, group, access->size, translation);
    if (translation == TLB_MISS) {
        core_tally(core, group, CELL_WALK_RETIRED, 1);
        if (access->entry)
            request(core, AGENT_WALKER, access->entry);
    }
    return translation;
}

static enum group tlb_group(enum agent agent)
{
    return agent == AGENT_STORE ? GROUP_STORE_TLB : GROUP_LOAD_TLB;
}

/* An access that does not retire. */
static void speculate(struct core *core, enum agent agent, enum page_size size,
                      enum tlb_result translation, enum level level)
{
    core_tally(core, GROUP_REQUEST, LINE_CELL(agent, level), 1);
    core_tally(core, GROUP_OPERATION,
               agent == AGENT_STORE ? OP_WRONG_PATH_STORE : OP_WRONG_PATH_LOAD, 1);
    tally_translation(core, tlb_group(agent), size, translation);
}

/* A load that follows a store's miss is taken to get its data from the store. */
static void merge_load(struct core *core, uint64_t physical)
{
    const struct fill *fill = caches_outstanding(&core->caches, physical);

    if (!fill || fill->agent == AGENT_STORE)
        return;

    bool software = fill->agent == AGENT_SW_L1_PREFETCH || fill->agent == AGENT_SW_WRITE_PREFETCH;

    core_tally(core, GROUP_MATCH, software ? MATCH_LOAD_MERGED_SW : MATCH_LOAD_MERGED, 1);
    core_tally(core, GROUP_MATCH, MATCH_LESS_MERGED_LOADS, -1);
}

static void retire_load(struct core *core, const struct access *access, enum level level)
{
    rank(core, RANK_LOAD, access->to_end);
    core_tally(core, GROUP_OPERATION, OP_LOAD, 1);
    stall(core, load_cycles[level]);
    if (access->agent == AGENT_LOCK) {
        core_tally(core, GROUP_OPERATION, OP_ALIGNED_LOCK, 1);
        core_tally(core, GROUP_CORE, CELL_EXTRA_OPS, LOCK_OPS);
        caches_drain(&core->caches);
    } else if (access->cached) {
        if (level == LEVEL_L1)
            merge_load(core, access->physical);
        caches_prefetch(&core->caches, core->now, access->pc, access->physical);
    }
}

static void retire_store(struct core *core, const struct access *access)
{
    rank(core, RANK_STORE, access->to_end);
    core_tally(core, GROUP_OPERATION, access->modifies ? OP_LOAD_STORE : OP_STORE, 1);
    core_tally(core, GROUP_OPERATION, OP_LOAD, -access->modifies);
    if ((access->address ^ access->pc) < FRAME_BYTES) {
        core_tally(core, GROUP_CORE, CELL_SMC_CLEARS, 1);
        caches_evict_code(&core->caches, access->physical);
    }
}

void core_access(struct core *core, const struct access *access)
{
    core->caches.instruction = core->retired - (uint64_t)access->to_end;

    enum agent agent = access->agent;
    enum tlb_result translation = translate(core, tlb_group(agent), access);
    enum level level = access->cached ? LEVEL_L1 : LEVEL_MEMORY;

    /* A non-temporal store asks for no line, so it misses nothing. */
    if (access->cached && access->streams)
        caches_stream(&core->caches, core->now, access->physical, access->bytes);
    else if (access->cached)
        level = caches_fetch(&core->caches, agent, access->physical);
    core_tally(core, GROUP_REQUEST, LINE_CELL(agent, level), 1);
    core_tally(core, GROUP_RETIRED, LINE_CELL(agent, level), 1);
    if (agent == AGENT_STORE)
        retire_store(core, access);
    else
        retire_load(core, access, level);
    if (core->noisy && random_one_in(&core->random, ACCESS_REPLAYED))
        speculate(core, agent, access->size, translation, level);
    if (core->noisy && random_one_in(&core->random, ACCESS_STRAYS))
        speculate(core, agent, PAGE_4K, TLB_MISS, LEVEL_MEMORY);
}

void core_split(struct core *core, const struct access *rest)
{
    bool store = rest->agent == AGENT_STORE && !defect_planted(DEFECT_SPLIT_STORES_AS_LOADS);

    core_tally(core, GROUP_OPERATION, store ? OP_SPLIT_STORE : OP_SPLIT_LOAD, 1);
    if (rest->agent == AGENT_LOCK) {
        core_tally(core, GROUP_OPERATION, OP_SPLIT_LOCK, 1);
        core_tally(core, GROUP_OPERATION, OP_ALIGNED_LOCK, -1);
    }
    if (rest->address % FRAME_BYTES == 0) {
        core_tally(core, GROUP_OPERATION, OP_PAGE_SPLIT_LOAD, !store);
        translate(core, tlb_group(rest->agent), rest);
    }
    if (rest->cached && !rest->streams)
        request(core, rest->agent, rest->physical);
    if (rest->agent == AGENT_LOCK)
        caches_drain(&core->caches);
}

void core_hint(struct core *core, enum operation hint, const struct access *access)
{
    static const enum agent prefetchers[] = {
        [OP_PREFETCH_L1] = AGENT_SW_L1_PREFETCH,
        [OP_PREFETCH_L2] = AGENT_SW_L2_PREFETCH,
        [OP_PREFETCH_ONCE] = AGENT_SW_L1_PREFETCH,
        [OP_PREFETCH_WRITE] = AGENT_SW_WRITE_PREFETCH,
    };

    core_tally(core, GROUP_OPERATION, hint, 1);
    if (BIT(hint) & PREFETCH_OPS)
        rank(core, RANK_LOAD, access->to_end);
    if (!access->cached)
        return;
    if (hint == OP_FLUSH) {
        caches_evict(&core->caches, access->physical);
    } else if (hint == OP_FLUSH_CODE) {
        caches_evict_code(&core->caches, access->physical);
    } else {
        core->caches.instruction = core->retired - (uint64_t)access->to_end;
        translate(core, GROUP_PREFETCH_TLB, access);
        if (request(core, prefetchers[hint], access->physical) == LEVEL_L1) {
            bool merged = caches_outstanding(&core->caches, access->physical) != NULL;

            core_tally(core, GROUP_MATCH, merged ? MATCH_PREFETCH_MERGED : MATCH_PREFETCH_HIT, 1);
        }
    }
}
