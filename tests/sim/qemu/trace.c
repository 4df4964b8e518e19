#include "qemu/trace.h"

#include "qemu/frames.h"
#include "qemu/guest.h"
#include "qemu/options.h"
#include "qemu/plugin-api.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define FRAME_BITS 12

/* A longer run of accesses by one instruction is a series of them, and not a split one. */
#define WIDEST_ACCESS 32

/*
 * Instructions that retire together. A trapped instruction is a run of its own, and any others
 * make runs as long as can be within their block.
 */
struct run {
    struct site *first;
    int length;
    struct cost *costs[MAX_CPUS];
};

/* An instruction in a translated block. */
struct site {
    uint64_t pc;
    int to_end; /* from this instruction to the end of its run */
    unsigned size;
    bool streams, is_last;
    struct run *run;   /* if one starts here */
    struct run *ahead; /* the part of its run before it, once the run has been cut short here */
    struct instruction is;
};

/* QEMU does not say when it drops a block, so these are never freed. */
struct block {
    /* What every pass needs of its sites is copied here, to spare the host's caches. */
    uint64_t pc;
    struct ending {
        uint64_t pc;
        uint8_t size, kind;
        bool branches, to_itself, may_fall_through;
    } ending;
    int16_t length, first_length; /* of its first run, or 0 if it starts with a trap */
    int16_t vector;               /* whose handler it starts, or -1 */
    uint8_t mode, line_count;
    struct run *first_run;
    struct fetched {
        uint64_t epoch;
        enum page_size size;
    } fetched[MAX_CPUS];
    struct site sites[];
};

struct cpu {
    struct core *core;
    const struct block *block; /* where it ends is known only when the next one starts */
    struct run *run;           /* the block's latest */
    unsigned index;

    /* The block's latest access, since QEMU splits a wide one into several. */
    const struct site *access_site;
    uint64_t access_start, access_end;
    enum agent access_agent;
    bool repeats_load; /* QEMU has restarted an instruction whose load was seen */

    /* Recent walks of the page tables. This is a short cut, not the TLB. */
    struct walk {
        uint64_t tag;
        struct page page;
        bool ram;
    } walks[256];
};

static const struct architecture *arch;
static struct cpu cpus[MAX_CPUS];
static unsigned cpu_count;
static struct range kit;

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

static HOT void charge(struct cpu *cpu, struct run *run, int passes)
{
    if (!cpu->core->counting)
        return;

    struct cost **cost = &run->costs[cpu->index];

    if (!*cost)
        *cost = cost_of(cpu->core, run);
    core_charge(cpu->core, *cost, passes);
}

static void retire(struct cpu *cpu, struct run *run, int passes)
{
    charge(cpu, run, passes);
    core_retire(cpu->core, passes * run->length);
}

/* Counts a whole run at its start, which is much cheaper than a call for each instruction. */
static HOT void start_run(struct cpu *cpu, struct run *run, int length)
{
    cpu->run = run;
    charge(cpu, run, 1);
    core_retire(cpu->core, length);
}

/* Takes back the latest run from the instruction at `pc` on. NULL if there is no such one. */
COLD static const struct site *cut_run(struct cpu *cpu, uint64_t pc)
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
static HOT void finish_block(struct cpu *cpu, uint64_t next)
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
 * runs that instruction again as a block of its own. A branch to it would start a longer block.
 */
static bool restarts(struct cpu *cpu, const struct block *next)
{
    const struct block *block = cpu->block;

    if (next->length != 1 || next->ending.branches ||
        next->pc - block->pc >= block->ending.pc - block->pc)
        return false;

    const struct site *site = cut_run(cpu, next->pc);

    cpu->repeats_load = site && cpu->access_site == site;
    return site != NULL;
}

/* A software interrupt is a far branch, and no more. */
COLD static void enter_handler(struct cpu *cpu, const struct block *handler)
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

static HOT const struct walk *walk_to(struct cpu *cpu, uint64_t address)
{
    uint64_t tag = (address >> FRAME_BITS) + 1;
    struct walk *walk = &cpu->walks[tag % COUNT(cpu->walks)];

    if (walk->tag != tag) {
        if (!arch->translate(address, &walk->page))
            return NULL;
        walk->tag = tag;
        walk->ram = guest_ram(walk->page.frame) != NULL;
    }
    return walk;
}

/*
 * Fills in where an access goes. There is no page if a hint names none, or if the access itself
 * unmapped it and went through a stale TLB entry.
 */
static HOT bool locate(struct cpu *cpu, struct access *access, uint64_t address)
{
    const struct walk *walk = walk_to(cpu, address);

    if (!walk)
        return false;
    access->address = address;
    access->physical = walk->page.frame | (address & LOW_BITS(FRAME_BITS));
    access->entry = walk->page.entry;
    access->size = walk->page.size;
    access->cached = walk->ram;
    if (access->agent == AGENT_STORE && walk->ram)
        frames_note_store(access->physical, (address ^ access->pc) < FRAME_BYTES);
    return true;
}

COLD static bool fetch_lines(struct cpu *cpu, struct block *block)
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
static void fetch(struct cpu *cpu, struct block *block)
{
    const struct fetched *fetched = &block->fetched[cpu->index];
    bool unchanged = fetched->epoch == cpu->core->caches.code_epoch;

    if (unchanged)
        core_refetch(cpu->core, block->line_count, fetched->size);
    core_deliver(cpu->core, unchanged || fetch_lines(cpu, block));
}

static void on_block(unsigned index, void *data)
{
    struct cpu *cpu = &cpus[index];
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

COLD static void follow_access(struct cpu *cpu, const struct site *site, enum agent agent,
                               uint64_t address, unsigned bytes)
{
    bool same_site = cpu->access_site == site;
    bool continues = same_site && cpu->access_agent == agent && cpu->access_end == address;
    uint64_t end = address + bytes, last_line = (end - 1) / LINE_BYTES;
    struct access access = {
        .agent = agent,
        .pc = site->pc,
        .bytes = bytes,
        .to_end = site->to_end,
        .streams = site->streams,
        .modifies = same_site && cpu->access_agent != agent && cpu->access_start == address,
    };

    cpu->access_site = site;
    cpu->access_agent = agent;
    cpu->access_end = end;
    if (!continues)
        cpu->access_start = address;
    if (cpu->repeats_load && agent == AGENT_LOAD)
        return;
    if (!locate(cpu, &access, address))
        return;
    if (continues) {
        core_widen(cpu->core, &access, (unsigned)(end - cpu->access_start));
    } else {
        core_access(cpu->core, &access);
        if ((address & (bytes - 1)) && arch->misaligned)
            arch->misaligned(cpu->core, &access);
    }
    if (last_line != (address - continues) / LINE_BYTES &&
        end - cpu->access_start <= WIDEST_ACCESS && locate(cpu, &access, last_line * LINE_BYTES))
        core_split(cpu->core, &access);
}

/* What follow_access does for the aligned first access of an instruction, which most are. */
static HOT void follow_plain_access(struct cpu *cpu, const struct site *site, enum agent agent,
                                    uint64_t address, unsigned bytes)
{
    struct access access = {.agent = agent, .pc = site->pc, .bytes = bytes, .to_end = site->to_end};

    cpu->access_site = site;
    cpu->access_agent = agent;
    cpu->access_start = address;
    cpu->access_end = address + bytes;
    if (locate(cpu, &access, address))
        core_access(cpu->core, &access);
}

static void on_access(unsigned index, uint32_t info, uint64_t address, void *data)
{
    struct cpu *cpu = &cpus[index];
    const struct site *site = data;
    bool store = qemu_plugin_mem_is_store(info);
    unsigned bytes = 1U << qemu_plugin_mem_size_shift(info);

    if (cpu->access_site == site || cpu->repeats_load || site->streams || (address & (bytes - 1)))
        follow_access(cpu, site, store ? AGENT_STORE : AGENT_LOAD, address, bytes);
    else if (store)
        follow_plain_access(cpu, site, AGENT_STORE, address, bytes);
    else
        follow_plain_access(cpu, site, AGENT_LOAD, address, bytes);
}

/* The first part stands for the whole. */
static void on_descending_access(unsigned index, uint32_t info, uint64_t address, void *data)
{
    const struct site *site = data;
    unsigned part = 1U << qemu_plugin_mem_size_shift(info), bytes = site->is.descending_bytes;

    if (cpus[index].access_site != site)
        follow_access(&cpus[index], site, qemu_plugin_mem_is_store(info) ? AGENT_STORE : AGENT_LOAD,
                      address + part - bytes, bytes);
}

/*
 * With one CPU, QEMU makes an atomic update a load and a store, and with more a single store. It
 * makes a conditional store in the same way. So only the stores are followed.
 */
static void on_atomic_access(unsigned index, uint32_t info, uint64_t address, void *data)
{
    struct cpu *cpu = &cpus[index];
    const struct site *site = data;
    unsigned bytes = 1U << qemu_plugin_mem_size_shift(info);
    bool store = qemu_plugin_mem_is_store(info), first = cpu->access_site != site;

    if (site->is.use == USE_RESERVE || (site->is.use == USE_LOCK && store && first))
        follow_access(cpu, site, AGENT_LOCK, address, bytes);
    if (site->is.use == USE_CONDITIONAL && store && first)
        core_tally(cpu->core, GROUP_OPERATION, OP_CONDITIONAL_STORE, 1);
    if (store) {
        follow_access(cpu, site, AGENT_STORE, address, bytes);
        stores_drain(&cpu->core->stores);
    }
}

static void ignore_access(unsigned index, uint32_t info, uint64_t address, void *data)
{
    (void)index;
    (void)info;
    (void)address;
    (void)data;
}

static uint64_t operand_address(const struct site *site)
{
    const struct operand *operand = &site->is.operand;
    uint64_t address = (uint64_t)(int64_t)operand->displacement;

    if (operand->relative)
        address += site->pc + site->size;
    if (operand->base != NO_REGISTER)
        address += arch->read_register(operand->base);
    if (operand->index != NO_REGISTER)
        address += arch->read_register(operand->index) << operand->index_shift;
    return operand->narrow ? (uint32_t)address : address;
}

/* QEMU makes no access for most hints, so the address comes from the registers. */
static void on_hint(unsigned index, void *data)
{
    const struct site *site = data;
    struct access access = {.agent = AGENT_LOAD, .pc = site->pc, .to_end = site->to_end};

    locate(&cpus[index], &access, operand_address(site));
    core_hint(cpus[index].core, site->is.hint, &access);
}

static void on_arithmetic(unsigned index, void *data)
{
    struct cpu *cpu = &cpus[index];
    const struct site *site = data;
    struct access access = {.agent = AGENT_LOAD};
    const void *memory = NULL;

    if (site->is.work.loads && locate(cpu, &access, operand_address(site)) &&
        access.physical % FRAME_BYTES <= FRAME_BYTES - WIDEST_ACCESS)
        memory = guest_ram(access.physical);
    if (arch->needs_assist(&site->is, memory))
        core_assist(cpu->core);
}

static void on_trap(unsigned index, void *data)
{
    uintptr_t host_pc = (uintptr_t)__builtin_return_address(0);
    struct cpu *cpu = &cpus[index];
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

static bool belongs_to_kit(uint64_t pc)
{
    struct page page;

    if (arch->recognise(pc, &kit)) {
        if (qemu_plugin_n_vcpus() != (int)cpu_count)
            die("the machine has %u CPUs, but QEMU has %d", cpu_count, qemu_plugin_n_vcpus());
        report("started", "at %#" PRIx64, kit.start);
    }
    if (pc - kit.start < kit.size)
        return true;
    if (!kit.size || !arch->translate(pc, &page) || !guest_ram(page.frame) ||
        !frames_were_written(page.frame))
        return false;
    frames_note_code(page.frame);
    return true;
}

static void watch(struct qemu_plugin_insn *insn, struct site *site)
{
    enum memory_use use = site->is.use;

    /*
     * QEMU 7.2 may leave an earlier instruction's callback in force, and would give it the load
     * that it makes for icbi. A callback of the hint's own takes that one's place.
     */
    if (use == USE_HINT)
        qemu_plugin_register_vcpu_mem_cb(insn, ignore_access, QEMU_PLUGIN_CB_NO_REGS,
                                         QEMU_PLUGIN_MEM_RW, NULL);
    if (site->is.trap || use == USE_HINT)
        qemu_plugin_register_vcpu_insn_exec_cb(insn, site->is.trap ? on_trap : on_hint,
                                               QEMU_PLUGIN_CB_NO_REGS, site);
    else if (use != USE_NONE)
        qemu_plugin_register_vcpu_mem_cb(insn,
                                         site->is.descending_bytes ? on_descending_access
                                         : use == USE_PLAIN || use == USE_STREAM ? on_access
                                                                                 : on_atomic_access,
                                         QEMU_PLUGIN_CB_NO_REGS, QEMU_PLUGIN_MEM_RW, site);
    if (site->is.may_assist && cpus[0].core->pipeline->assists)
        qemu_plugin_register_vcpu_insn_exec_cb(insn, on_arithmetic, QEMU_PLUGIN_CB_NO_REGS, site);
}

static void on_translation(uint64_t plugin, struct qemu_plugin_tb *tb)
{
    (void)plugin;
    if (!belongs_to_kit(qemu_plugin_tb_vaddr(tb))) {
        if (arch->watch_firmware)
            arch->watch_firmware(tb);
        return;
    }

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
        site->streams = site->is.use == USE_STREAM;
        watch(insn, site);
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
    qemu_plugin_register_vcpu_tb_exec_cb(tb, on_block, QEMU_PLUGIN_CB_NO_REGS, block);
}

void trace_install(uint64_t plugin, const struct architecture *architecture)
{
    arch = architecture;
    qemu_plugin_register_vcpu_tb_trans_cb(plugin, on_translation);
}

void trace_add_cpu(unsigned cpu, struct core *core)
{
    cpus[cpu].core = core;
    cpus[cpu].index = cpu;
    if (cpu_count++)
        caches_join(&core->caches, &cpus[0].core->caches);
}

void trace_forget_walks(unsigned cpu)
{
    memset(cpus[cpu].walks, 0, sizeof(cpus[cpu].walks));
}

void trace_flush_tlb(unsigned cpu)
{
    trace_forget_walks(cpu);
    core_flush_tlb(cpus[cpu].core);
}
