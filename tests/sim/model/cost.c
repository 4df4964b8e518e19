/*
 * A run takes as long as the tightest of its bounds: issue, retirement, each port, the divider, and
 * the chain of dependences that would lead from one pass to the next.
 */
#include "model/pipeline.h"

#include <string.h>

#define MAX_TERMS     512
#define MAX_PORT_SETS 32
#define REGISTERS     64

struct draft {
    const struct pipeline *pipeline;
    struct term terms[MAX_TERMS];
    unsigned term_count;
    struct port_set {
        uint16_t ports;
        unsigned uops;
    } port_sets[MAX_PORT_SETS];
    unsigned port_set_count;
    unsigned slots, decoded, executed, serial, divider, float_divider;
    bool loads;
};

/* When a register is ready, and what its chain last waited long for. */
struct result {
    unsigned cycle;
    enum cycle_cell cause;
};

static unsigned most(unsigned a, unsigned b)
{
    return a > b ? a : b;
}

static unsigned divide_up(unsigned a, unsigned b)
{
    return (a + b - 1) / b;
}

static void add(struct draft *draft, enum group group, unsigned cell, unsigned count)
{
    struct term *term = draft->terms, *end = term + draft->term_count;

    if (!count)
        return;
    while (term < end && (term->group != group || term->cell != cell))
        term++;
    if (term == end) {
        if (draft->term_count++ == MAX_TERMS)
            die("a run of code adds to too many tallies");
        *term = (struct term){(uint8_t)group, (uint8_t)cell, 0};
    }
    term->count += count;
}

/* Its load or its store is all that it does. */
static bool only_transfers(const struct work *work)
{
    return (work->loads || work->stores) &&
           (work->kind == KIND_TRANSFER || work->kind == KIND_PREFETCH ||
            (work->kind == KIND_FLOAT && work->op == FLOAT_MOVE) ||
            (work->kind == KIND_VECTOR && work->op == VECTOR_MOVE));
}

static struct timing timing_of(const struct pipeline *pipeline, const struct work *work)
{
    struct timing timing = pipeline->kinds[work->kind];

    if (only_transfers(work))
        return (struct timing){.uops = 1};
    if (work->crosses_lanes)
        timing = pipeline->lane_crossing;
    else if (work->kind == KIND_VECTOR)
        timing = pipeline->vectors[work->op];
    else if (work->kind == KIND_FLOAT && work->op == FLOAT_DIV)
        timing = pipeline->divides[work->format];
    else if (work->kind == KIND_FLOAT && work->op == FLOAT_SQRT)
        timing = pipeline->roots[work->format];
    else if (work->kind == KIND_FLOAT)
        timing = pipeline->floats[work->op];
    return timing.uops ? timing : pipeline->usual;
}

static void add_uops(struct draft *draft, uint16_t ports, unsigned uops)
{
    struct port_set *set = draft->port_sets, *end = set + draft->port_set_count;

    if (!ports || !uops)
        return;
    while (set < end && set->ports != ports)
        set++;
    if (set == end) {
        if (draft->port_set_count++ == MAX_PORT_SETS)
            die("a pipeline has too many sets of ports");
        *set = (struct port_set){ports, 0};
    }
    set->uops += uops;
    draft->executed += uops;
}

static void add_classes(struct draft *draft, const struct work *work)
{
    add(draft, GROUP_KIND, work->kind, 1);
    if (work->kind == KIND_FLOAT) {
        add(draft, GROUP_FLOAT, FLOAT_CELL(work->op, work->format), 1);
        add(draft, GROUP_ELEMENT, FLOAT_CELL(work->op, work->format), float_elements(work->format));
    } else if (work->kind == KIND_VECTOR) {
        add(draft, GROUP_VECTOR, VECTOR_CELL(work->op, work->format), 1);
    }
    for (unsigned cell = 0; cell < GROUP_CELLS && work->isa_cells >> cell; cell++)
        add(draft, GROUP_ISA, cell, work->isa_cells >> cell & 1);
}

static void add_instruction(struct draft *draft, const struct work *work)
{
    const struct pipeline *pipeline = draft->pipeline;
    struct timing timing = timing_of(pipeline, work);
    bool floats = work->kind == KIND_FLOAT;
    unsigned slots = timing.uops + (work->stores && pipeline->stores_take_a_slot &&
                                    !only_transfers(work) && !timing.microcoded);

    add_uops(draft, timing.ports, timing.uops);
    add_uops(draft, pipeline->load_ports, work->loads);
    add_uops(draft, pipeline->store_address_ports, work->stores);
    add_uops(draft, pipeline->store_data_ports, work->stores);
    draft->slots += slots;
    draft->decoded += timing.microcoded ? 0 : slots;
    draft->serial += timing.serial;
    draft->loads |= work->loads;
    *(floats ? &draft->float_divider : &draft->divider) += timing.divider;
    add(draft, GROUP_CORE, CELL_MICROCODED, timing.microcoded);
    add(draft, GROUP_UOP, UOP_HEAVY, slots - 1);
    add(draft, GROUP_UOP, floats || work->kind == KIND_VECTOR ? UOP_FLOAT : UOP_INTEGER, slots);
    if (floats && work->format == FORMAT_EXTENDED)
        add(draft, GROUP_UOP, UOP_EXECUTED_X87, timing.uops);
}

/* Gives each micro-op the idlest of its ports, the choosiest first. Returns the greatest load. */
static unsigned assign_ports(struct draft *draft, uint64_t seed)
{
    unsigned loads[MAX_PORTS] = {0}, greatest = 0;

    for (int choices = 1; choices <= MAX_PORTS; choices++) {
        for (unsigned i = 0; i < draft->port_set_count; i++) {
            struct port_set set = draft->port_sets[i];

            for (; __builtin_popcount(set.ports) == choices && set.uops; set.uops--) {
                unsigned *idlest = NULL;

                for (unsigned step = 0; step < MAX_PORTS; step++) {
                    unsigned port = (seed % MAX_PORTS + step) % MAX_PORTS;

                    if ((set.ports & BIT(port)) && (!idlest || loads[port] < *idlest))
                        idlest = &loads[port];
                }
                if (idlest)
                    greatest = most(greatest, ++*idlest);
            }
        }
    }
    for (unsigned port = 0; port < MAX_PORTS; port++)
        add(draft, GROUP_PORT, port, loads[port]);
    return greatest;
}

static struct result latest(const struct result *results, uint64_t registers)
{
    struct result result = {0, CYCLE_INTEGER};

    for (; registers; registers &= registers - 1)
        if (results[__builtin_ctzll(registers)].cycle > result.cycle)
            result = results[__builtin_ctzll(registers)];
    return result;
}

static void follow_dependences(const struct pipeline *pipeline, const struct work *works,
                               unsigned count, struct result *results)
{
    for (const struct work *work = works; work < works + count; work++) {
        struct timing timing = timing_of(pipeline, work);
        struct result result = latest(results, work->reads);
        unsigned loaded = latest(results, work->address_reads).cycle + pipeline->load_latency;

        if (work->loads && loaded > result.cycle)
            result = (struct result){loaded, CYCLE_LOAD_L1};
        result.cycle += timing.latency;
        if (timing.divider)
            result.cause = CYCLE_DIVIDER;
        else if (timing.latency > 1)
            result.cause = work->kind >= KIND_FLOAT ? CYCLE_FLOAT : CYCLE_INTEGER;
        for (uint64_t writes = work->writes; writes; writes &= writes - 1)
            results[__builtin_ctzll(writes)] = result;
    }
}

/* How much later the slowest register is ready with each pass, once the first two are over. */
static struct result longest_chain(const struct pipeline *pipeline, const struct work *works,
                                   unsigned count)
{
    struct result early[REGISTERS], late[REGISTERS] = {0}, chain = {0, CYCLE_INTEGER};

    for (unsigned pass = 0; pass < 4; pass++) {
        if (pass == 2)
            memcpy(early, late, sizeof(early));
        follow_dependences(pipeline, works, count, late);
    }
    for (unsigned i = 0; i < REGISTERS; i++)
        if (late[i].cycle > early[i].cycle + 2 * chain.cycle)
            chain = (struct result){divide_up(late[i].cycle - early[i].cycle, 2), late[i].cause};
    return chain;
}

/* Events that come `width` to a cycle until they run out. */
static void add_burst(struct draft *draft, enum rank_class class, unsigned events)
{
    unsigned width = draft->pipeline->width;

    for (unsigned rank = 0; rank < width; rank++)
        add(draft, GROUP_RANK, RANK_CELL(class, rank), events / width + (rank < events % width));
}

static void add_cycles(struct draft *draft, enum cycle_cell cause, unsigned cycles)
{
    add(draft, GROUP_CORE, CELL_CYCLES, cycles);
    add(draft, GROUP_CYCLE, cause, cycles);
    add(draft, GROUP_CYCLE, SPELL_CELL(cause), cycles != 0);
}

/* Spreads the micro-ops as thinly as can be, and returns the cycles in which none starts. */
static unsigned add_execution(struct draft *draft, unsigned cycles)
{
    unsigned each = draft->executed / cycles, fuller = draft->executed % cycles;
    unsigned busy = each ? cycles : fuller;

    for (unsigned rank = 0; rank <= each; rank++)
        add(draft, GROUP_RANK, RANK_CELL(RANK_EXECUTED, rank), rank < each ? cycles : fuller);
    add(draft, GROUP_UOP, UOP_EXECUTED, draft->executed);
    add(draft, GROUP_UOP, UOP_CYCLES_OF + each, each ? cycles - fuller : 0);
    add(draft, GROUP_UOP, UOP_CYCLES_OF + each + 1, fuller);
    add_cycles(draft, draft->loads ? CYCLE_EXECUTING_LOADS : CYCLE_EXECUTING, busy);
    return cycles - busy;
}

static void add_time(struct draft *draft, unsigned instructions, unsigned port_cycles,
                     struct result chain)
{
    const struct pipeline *pipeline = draft->pipeline;
    unsigned issue = divide_up(draft->slots, pipeline->width);
    unsigned divider = draft->divider + draft->float_divider;
    unsigned back_end = most(most(port_cycles, divider), chain.cycle);
    unsigned cycles = most(most(issue, back_end), divide_up(instructions, pipeline->retire_width));
    unsigned unused = cycles * pipeline->width - draft->slots;
    enum cycle_cell cause = chain.cycle == cycles ? chain.cause
                            : divider == cycles   ? CYCLE_DIVIDER
                                                  : CYCLE_NO_WORK;

    add_cycles(draft, cause, add_execution(draft, cycles));
    add_cycles(draft, CYCLE_SERIALISING, draft->serial);
    add(draft, GROUP_CORE, CELL_INCOMPLETE_CYCLES, cycles - issue);
    add(draft, GROUP_SLOT, SLOT_RETIRING, draft->slots);
    add(draft, GROUP_SLOT, SLOT_CORE_BOUND, draft->serial * pipeline->width);
    if (back_end > issue) {
        add(draft, GROUP_SLOT, cause == CYCLE_LOAD_L1 ? SLOT_MEMORY_BOUND : SLOT_CORE_BOUND,
            unused);
    } else {
        add(draft, GROUP_SLOT, SLOT_FETCH_BANDWIDTH, unused);
        add_burst(draft, RANK_UNDELIVERED, unused);
    }
    add_burst(draft, RANK_ISSUED, draft->slots);
    add_burst(draft, RANK_RETIRED, draft->slots);
}

struct cost *pipeline_cost(const struct pipeline *pipeline, const struct work *works,
                           unsigned count, uint64_t seed)
{
    struct draft draft = {.pipeline = pipeline};

    for (unsigned i = 0; i < count; i++) {
        add_classes(&draft, &works[i]);
        if (works[i].fuses && i + 1 < count && works[i + 1].conditional) {
            add(&draft, GROUP_CORE, CELL_FUSED_BRANCHES, 1);
            add_uops(&draft, pipeline->load_ports, works[i].loads);
        } else {
            add_instruction(&draft, &works[i]);
        }
    }
    add(&draft, GROUP_UOP, pipeline->op_cache_lines ? UOP_FROM_OP_CACHE : UOP_FROM_DECODER,
        draft.decoded);
    add(&draft, GROUP_UOP, UOP_FROM_MICROCODE, draft.slots - draft.decoded);
    add(&draft, GROUP_CORE, CELL_DIVIDER_CYCLES, draft.divider);
    add(&draft, GROUP_CORE, CELL_FLOAT_DIVIDER_CYCLES, draft.float_divider);
    if (count)
        add_time(&draft, count, assign_ports(&draft, seed), longest_chain(pipeline, works, count));

    size_t bytes = draft.term_count * sizeof(draft.terms[0]);
    struct cost *cost = allocate(1, sizeof(*cost) + bytes);

    cost->decoded_uops = draft.decoded;
    cost->term_count = draft.term_count;
    memcpy(cost->terms, draft.terms, bytes);
    return cost;
}
