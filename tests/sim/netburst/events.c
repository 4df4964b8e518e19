/* What each ESCR's codes count, and the tags. A code that is not here counts nothing. */
#include "model/defect.h"
#include "netburst/netburst.h"
#include "qemu/options.h"

#define SELECT_OF(escr) ((escr) >> 25 & 0x3f)
#define MASK_OF(escr)   ((escr) >> 9 & 0xffff)

#define UOP_TAG BIT(24)

#define OWN_WB_READS    0x2820 /* of IOQ_allocation */
#define OWN_WC_WRITES   0x2140
#define WITH_PREFETCHES 0x8000
#define BUS_CYCLES      200 /* that a read waits in the queue */

#define TAKEN_KINDS      (NEAR_TAKEN | FAR)
#define PREDICTED(kinds) SOURCE(GROUP_BRANCH, kinds)
#define UNPREFETCHED     (DEMAND | CODE_READS | WALKER_READS)
#define ON_BUS(agents)   REQUESTS(agents, IN_MEMORY)

/* clang-format off */
#define BRANCH_TYPE(mask, kinds) \
    {TBPU_ESCR0, 0x04, mask, BRANCHES(kinds)}, \
    {TBPU_ESCR0, 0x05, mask, MISPREDICTS(kinds)}

/* Each clear empties the pipeline, which takes this many cycles. */
#define CLEARING_CYCLES SCALED(GROUP_CORE, BIT(CELL_SMC_CLEARS), 20, 1)
/* clang-format on */

/* A row counts when all its mask bits are set. Both ESCRs of a pair have the same events. */
static const struct {
    uint16_t pair, select, mask;
    struct source source;
} events[] = {
    {FSB_ESCR0, 0x13, 0x01, CYCLES},
    {FSB_ESCR0, 0x03, OWN_WB_READS, ON_BUS(UNPREFETCHED)},
    {FSB_ESCR0, 0x03, OWN_WB_READS | WITH_PREFETCHES, ON_BUS(ALL_READS)},
    {FSB_ESCR0, 0x03, OWN_WC_WRITES, ON_BUS(STREAMS)},
    {FSB_ESCR0, 0x17, 0x01, ON_BUS(STREAMS)},
    {FSB_ESCR0, 0x17, 0x02, ON_BUS(ALL_READS)},
    /* Loads and RFOs, but no prefetches. Every line is exclusive, and there is no L3. */
    {BSU_ESCR0, 0x0c, 0x002, REQUESTS(DEMAND, IN_L2)},
    {BSU_ESCR0, 0x0c, 0x100, ON_BUS(DEMAND)},
    {BPU_ESCR0, 0x03, 0x01, REQUESTS(CODE_READS, PAST_L1)},
    {PMH_ESCR0, 0x01, 0x01, WALKS_STARTED(LOAD)},
    {PMH_ESCR0, 0x01, 0x01, WALKS_STARTED(STORE)},
    BRANCH_TYPE(0x02, CONDITIONAL),
    BRANCH_TYPE(0x04, ANY_CALL),
    BRANCH_TYPE(0x08, RETURN),
    BRANCH_TYPE(0x10, RETURN | INDIRECT),
    {CRU_ESCR0, 0x01, 0x01, INSTRUCTIONS}, /* micro-ops: a store has two */
    {CRU_ESCR0, 0x01, 0x01, RETIRED(STORES, ANYWHERE)},
    {CRU_ESCR2, 0x02, 0x01, CLEARING_CYCLES},
    {CRU_ESCR0, 0x03, 0x01, MISPREDICTS(ANY_BRANCH)},
    {CRU_ESCR2, 0x06, 0x01, PREDICTED(NOT_TAKEN)},
    {CRU_ESCR2, 0x06, 0x02, MISPREDICTS(NOT_TAKEN)},
    {CRU_ESCR2, 0x06, 0x04, PREDICTED(TAKEN_KINDS)},
    {CRU_ESCR2, 0x06, 0x08, MISPREDICTS(TAKEN_KINDS)},
};

/* A micro-op is tagged for replay when both registers have all of a row's bits. */
static const struct {
    uint32_t enable, vertical;
    struct source source;
} replay_tags[] = {
    {0x00001, 0x01, RETIRED(LOADS, PAST_L1)},
    {0x00002, 0x01, RETIRED(LOADS, PAST_L2)},
    {0x00004, 0x01, WALKS_RETIRED(LOAD)},
    {0x00004, 0x02, WALKS_RETIRED(STORE)},
    {0x18000, 0x10, MISPREDICTS(CONDITIONAL | INDIRECT)},
};

static void add_replays(struct cpu *cpu, struct selection *selection)
{
    uint64_t enable = msr_value(cpu, PEBS_ENABLE), vertical = msr_value(cpu, PEBS_MATRIX_VERT);

    for (size_t i = 0; i < COUNT(replay_tags); i++)
        if (!((replay_tags[i].enable | UOP_TAG) & ~enable) &&
            !(replay_tags[i].vertical & ~vertical))
            selection_add(selection, replay_tags[i].source);
}

/* What uop_type tags, on either RAT ESCR. */
static struct source front_end_tagged(struct cpu *cpu)
{
    cell_set agents = 0;

    for (uint32_t address = RAT_ESCR0; address <= RAT_ESCR0 + 1; address++) {
        uint64_t escr = escr_if_powered(cpu, address);

        if (SELECT_OF(escr) == 0x02 && (escr & ESCR_T0_OS))
            agents |= (MASK_OF(escr) & 0x02 ? LOADS : 0) | (MASK_OF(escr) & 0x04 ? STORES : 0);
    }
    return (struct source)RETIRED(agents, ANYWHERE);
}

static void add_instructions(struct cpu *cpu, unsigned mask, struct selection *selection)
{
    bool untagged = mask & 0x01, tagged = mask & 0x02;

    if (untagged)
        selection_add(selection, (struct source)INSTRUCTIONS);
    if (untagged && !tagged)
        selection->less = front_end_tagged(cpu);
    if (tagged && !untagged)
        selection_add(selection, front_end_tagged(cpu));
}

/* IOQ_active_entries follows only the entries that IOQ_allocation picks, on the other ESCR. */
static void add_queue_cycles(struct cpu *cpu, struct selection *selection)
{
    uint64_t partner = escr_if_powered(cpu, FSB_ESCR0);
    struct source waiting = ON_BUS(MASK_OF(partner) & WITH_PREFETCHES ? ALL_READS : UNPREFETCHED);

    waiting.times = BUS_CYCLES;
    if (SELECT_OF(partner) == 0x03 && !(OWN_WB_READS & ~MASK_OF(partner)))
        selection_add(selection, waiting);
}

/* uop_type only tags, and x87_FP_uop has nothing to count: the 32-bit kit runs no x87 code. */
static bool counts_nothing(unsigned pair, unsigned select)
{
    return (pair == RAT_ESCR0 && select == 0x02) || (pair == FIRM_ESCR0 && select == 0x04);
}

void escr_signal(struct cpu *cpu, uint32_t address, struct selection *selection)
{
    uint64_t escr = msr_value(cpu, address);
    unsigned pair = address & ~1U, select = SELECT_OF(escr), mask = MASK_OF(escr);
    unsigned smclear = defect_planted(DEFECT_SMCLEAR_BIT_3) ? BIT(3) : BIT(6);

    for (size_t i = 0; i < COUNT(events); i++)
        if (events[i].pair == pair && events[i].select == select && !(events[i].mask & ~mask))
            selection_add(selection, events[i].source);

    if (pair == CRU_ESCR0 && select == 0x02)
        add_instructions(cpu, mask, selection);
    else if (pair == CRU_ESCR2 && select == 0x08 && (mask & 0x01))
        selection_add(selection, front_end_tagged(cpu));
    else if (pair == CRU_ESCR2 && select == 0x09 && (mask & 0x01))
        add_replays(cpu, selection);
    else if (pair == CRU_ESCR2 && select == 0x02 && (mask & smclear))
        selection_add(selection, (struct source)SMC_CLEARS);
    else if (address == FSB_ESCR0 + 1 && select == 0x1a && !(OWN_WB_READS & ~mask))
        add_queue_cycles(cpu, selection);
    else if (!selection->source_count && select && !counts_nothing(pair, select))
        report_unmodelled("escr=%#x,event=%#x,mask=%#x", pair, select, mask);
}
