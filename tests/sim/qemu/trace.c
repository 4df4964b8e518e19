#include "qemu/trace.h"

#include "qemu/guest.h"
#include "qemu/site.h"

#include <stdlib.h>
#include <string.h>

const struct architecture *arch;
struct traced_cpu traced_cpus[MAX_CPUS];
unsigned traced_cpu_count;

static struct run *new_run(struct site *first, int length)
{
    struct run *run = allocate(1, sizeof(*run));

    run->first = first;
    run->length = length;
    return run;
}

COLD static struct cost *cost_of(const struct core *core, const struct run *run)
{
    struct work *works = allocate((size_t)run->length + 1, sizeof(*works));

    for (int i = 0; i < run->length; i++)
        works[i] = run->first[i].is.work;

    struct cost *cost =
        pipeline_cost(core->pipeline, works, (unsigned)run->length, hash(run->first->pc));

    free(works);
    return cost;
}

static HOT void charge(struct traced_cpu *cpu, struct run *run, int passes)
{
    if (!cpu->core->counting)
        return;

    struct cost **cost = &run->costs[cpu->index];

    if (!*cost)
        *cost = cost_of(cpu->core, run);
    core_charge(cpu->core, *cost, passes);
}

static void retire(struct traced_cpu *cpu, struct run *run, int passes)
{
    charge(cpu, run, passes);
    core_retire(cpu->core, passes * run->length);
}

/* Counts a whole run at its start, which is much cheaper than a call for each instruction. */
static HOT void start_run(struct traced_cpu *cpu, struct run *run, int length)
{
    cpu->run = run;
    charge(cpu, run, 1);
    core_retire(cpu->core, length);
}

/* Takes back the latest run from the instruction at `pc` on. NULL if there is no such one. */
COLD static const struct site *cut_run(struct traced_cpu *cpu, uint64_t pc)
{
    struct run *run = cpu->run;

    for (int i = run ? run->length : 0; i-- > 0;) {
        struct site *site = &run->first[i];

        if (site->pc != pc)
            continue;
        if (!site->ahead)
            site->ahead = new_run(run->first, i);
        retire(cpu, run, -1);
        retire(cpu, site->ahead, 1);
        return site;
    }
    return NULL;
}

/* Ends the latest block, given where it led. */
static HOT void finish_block(struct traced_cpu *cpu, uint64_t next)
{
    const struct ending *last = &cpu->block->ending;
    struct branch branch = {last->kind, last->pc, last->pc + last->size, next};

    if (next == last->pc && !last->to_itself) {
        /* A string instruction repeats, or QEMU listed one that it then left for the next page. */
        cut_run(cpu, next);
    } else if (last->branches) {
        if (last->may_fall_through && next == branch.fall_through)
            branch.kind = BRANCH_NOT_TAKEN;
        core_branch(cpu->core, &branch);
    }
}

/*
 * QEMU abandons a block at a store that modifies it, or at a lock that the host cannot make, and
 * runs that instruction again as a block of its own. A branch to it would start a longer block,
 * except under -icount: there a timer may cut any block short, and no lock is the host's.
 */
static bool restarts(struct traced_cpu *cpu, const struct block *next)
{
    const struct block *block = cpu->block;

    if (next->length != 1 || next->ending.branches ||
        next->pc - block->pc >= block->ending.pc - block->pc)
        return false;
    if (guest_has_icount() && !stores_to_own_page(next->sites))
        return false;

    const struct site *site = cut_run(cpu, next->pc);

    cpu->repeats_load = site && cpu->access_site == site;
    return site != NULL;
}

/* A software interrupt is a far branch, and no more. */
COLD static void enter_handler(struct traced_cpu *cpu, const struct block *handler)
{
    struct interruption cause = arch->interruption(handler->vector);
    const struct site *last = cpu->block ? &cpu->block->sites[cpu->block->length - 1] : NULL;

    if (last && last->is.interrupts && cause.pc == last->pc + last->size) {
        finish_block(cpu, handler->pc);
        return;
    }
    if (last && (cause.external || !cut_run(cpu, cause.pc)))
        finish_block(cpu, cause.pc);
    core_interrupt(cpu->core, cause.external);
}

COLD static bool fetch_lines(struct traced_cpu *cpu, struct block *block)
{
    struct fetched *fetched = &block->fetched[cpu->index];
    struct access line = {.agent = AGENT_CODE};
    bool from_op_cache = true;

    fetched->epoch = cpu->core->caches.code_epoch;
    for (uint64_t i = 0; i < block->line_count; i++)
        if (locate(cpu, &line, (block->pc / LINE_BYTES + i) * LINE_BYTES))
            from_op_cache &= core_fetch(cpu->core, &line);
    fetched->size = line.size;
    return from_op_cache;
}

/* While no line of code has left the core, those that hit last time hit again. */
static void fetch(struct traced_cpu *cpu, struct block *block)
{
    const struct fetched *fetched = &block->fetched[cpu->index];
    bool unchanged = fetched->epoch == cpu->core->caches.code_epoch;

    if (unchanged)
        core_refetch(cpu->core, block->line_count, fetched->size);
    core_deliver(cpu->core, unchanged || fetch_lines(cpu, block));
}

static void on_block(unsigned index, void *data)
{
    struct traced_cpu *cpu = &traced_cpus[index];
    struct block *block = data;

    cpu->repeats_load = false;
    if (block->vector >= 0)
        enter_handler(cpu, block);
    else if (cpu->block && !restarts(cpu, block))
        finish_block(cpu, block->pc);
    cpu->block = block;
    cpu->run = NULL;
    cpu->access_site = NULL;
    cpu->core->now = &cpu->core->tallies[block->mode];
    fetch(cpu, block);
    if (block->first_length)
        start_run(cpu, block->first_run, block->first_length);
}

static void on_block_unless_resting(unsigned index, void *data)
{
    struct traced_cpu *cpu = &traced_cpus[index];

    if (cpu->core->counting) {
        on_block(index, data);
    } else {
        cpu->block = NULL;
        cpu->core->now = &cpu->core->tallies[((const struct block *)data)->mode];
    }
}

static void on_trap(unsigned index, void *data)
{
    uintptr_t host_pc = (uintptr_t)__builtin_return_address(0);
    struct traced_cpu *cpu = &traced_cpus[index];
    const struct site *site = data;

    /* Each of these instructions waits for earlier accesses, or outlasts them. */
    core_drain(cpu->core);
    core_settle(cpu->core);

    enum trap_result result = arch->trap(index, site->is.trap);

    if (result == TRAP_PASS) {
        start_run(cpu, site->run, 1);
        if (!site->is_last && !site[1].is.trap)
            start_run(cpu, site[1].run, site[1].to_end);
        return;
    }
    cpu->block = NULL;
    if (result == TRAP_FAULT)
        arch->fault(host_pc);
    retire(cpu, site->run, 1);
    core_end_bundle(cpu->core);
    guest_skip(host_pc, arch->pc_register, site->size);
}

void follow_block(struct qemu_plugin_tb *tb, bool may_rest)
{
    size_t length = qemu_plugin_tb_n_insns(tb);
    struct block *block = allocate(1, sizeof(*block) + length * sizeof(block->sites[0]));
    struct site *last = &block->sites[length - 1];

    block->pc = qemu_plugin_tb_vaddr(tb);
    block->length = (int16_t)length;
    block->mode = arch->mode();
    block->vector = (int16_t)(arch->vector_at ? arch->vector_at(block->pc) : -1);
    last->is_last = true;
    for (size_t i = length; i-- > 0;) {
        struct qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(tb, i);
        struct site *site = &block->sites[i];

        site->pc = qemu_plugin_insn_vaddr(insn);
        site->size = (unsigned)qemu_plugin_insn_size(insn);
        site->is = arch->decode(qemu_plugin_insn_data(insn), site->size);
        site->to_end = site->is_last || site->is.trap || site[1].is.trap ? 1 : site[1].to_end + 1;
        if (site->is.trap)
            qemu_plugin_register_vcpu_insn_exec_cb(insn, on_trap, QEMU_PLUGIN_CB_NO_REGS, site);
        watch_accesses(insn, site, may_rest);
    }
    for (struct site *site = block->sites; site <= last; site += site->to_end)
        site->run = new_run(site, site->to_end);
    block->first_run = block->sites[0].run;
    block->first_length = (int16_t)(block->sites[0].is.trap ? 0 : block->sites[0].to_end);
    block->ending =
        (struct ending){last->pc,           (uint8_t)last->size,
                        last->is.kind,      last->is.branches,
                        last->is.to_itself, last->is.kind == BRANCH_TAKEN || last->is.conditional};
    block->line_count =
        (uint8_t)((last->pc + last->size - 1) / LINE_BYTES - block->pc / LINE_BYTES + 1);
    qemu_plugin_register_vcpu_tb_exec_cb(tb, may_rest ? on_block_unless_resting : on_block,
                                         QEMU_PLUGIN_CB_NO_REGS, block);
}

void trace_add_cpu(unsigned cpu, struct core *core)
{
    traced_cpus[cpu].core = core;
    traced_cpus[cpu].index = cpu;
    if (traced_cpu_count++)
        caches_join(&core->caches, &traced_cpus[0].core->caches);
}

void trace_forget_walks(unsigned cpu)
{
    memset(traced_cpus[cpu].walks, 0, sizeof(traced_cpus[cpu].walks));
}

void trace_flush_tlb(unsigned cpu)
{
    trace_forget_walks(cpu);
    core_flush_tlb(traced_cpus[cpu].core);
}
