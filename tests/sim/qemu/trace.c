#include "qemu/trace.h"

#include "qemu/guest.h"
#include "qemu/options.h"
#include "qemu/plugin-api.h"

#include <inttypes.h>
#include <string.h>

#define FRAME_BITS 12

/* A longer run of accesses by one instruction is a series of them, and not a split one. */
#define WIDEST_ACCESS 32

/* An instruction in a translated block. */
struct site {
    uint64_t pc;
    unsigned size;
    int to_end, nops_to_end; /* from this instruction to the end of the block */
    struct instruction is;
};

/* QEMU does not say when it drops a block, so these are never freed. */
struct block {
    uint64_t pc;
    int length;
    enum mode mode;
    uint64_t *lines; /* the physical addresses of its code */
    unsigned line_count;
    bool fused; /* its last two instructions */
    struct site last;
    struct site sites[];
};

struct cpu {
    struct core *core;
    const struct block *block; /* where it ends is known only when the next one starts */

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
    } walks[64];
};

static const struct architecture *arch;
static struct cpu cpus[MAX_CPUS];
static unsigned cpu_count;
static struct range kit;
static bool written_by_kit[BIT(GUEST_ADDRESS_BITS - FRAME_BITS)];

/* Retires a block from `site` on, or with a `sign` of -1 takes that back. */
static void retire_from(struct core *core, const struct site *site, int sign)
{
    core_retire(core, sign * site->to_end);
    core_tally(core, GROUP_CORE, CELL_NOPS, sign * site->nops_to_end);
}

/*
 * QEMU abandons a block at a store that modifies it, or at a lock that the host cannot make, and
 * runs that instruction again as a block of its own. A branch to it would start a longer block.
 */
static const struct site *restarted_site(const struct block *block, const struct block *next)
{
    if (next->length != 1 || next->last.is.branches ||
        next->pc - block->pc >= block->last.pc - block->pc)
        return NULL;
    for (const struct site *site = block->sites; site->to_end > 1; site++)
        if (site->pc == next->pc)
            return site;
    return NULL;
}

static void finish_block(struct cpu *cpu, const struct block *next)
{
    const struct site *last = &cpu->block->last, *restarted = restarted_site(cpu->block, next);
    struct branch branch = {last->is.kind, last->pc, last->pc + last->size, next->pc,
                            cpu->block->fused};

    if (restarted) {
        retire_from(cpu->core, restarted, -1);
        cpu->repeats_load = cpu->access_site == restarted;
    } else if (next->pc == last->pc && !last->is.to_itself) {
        /* A string instruction repeats, or QEMU listed one that it then left for the next page. */
        retire_from(cpu->core, last, -1);
    } else if (last->is.branches) {
        if ((branch.kind == BRANCH_TAKEN || last->is.conditional) &&
            next->pc == branch.fall_through)
            branch.kind = BRANCH_NOT_TAKEN;
        core_branch(cpu->core, &branch);
    }
}

/* Counts a whole block at its start, which is much cheaper than a call for each instruction. */
static void on_block(unsigned index, void *data)
{
    struct cpu *cpu = &cpus[index];
    const struct block *block = data;

    cpu->repeats_load = false;
    if (cpu->block)
        finish_block(cpu, block);
    cpu->block = block;
    cpu->access_site = NULL;
    cpu->core->now = &cpu->core->tallies[block->mode];
    for (unsigned i = 0; i < block->line_count; i++)
        core_fetch(cpu->core, block->lines[i]);
    retire_from(cpu->core, block->sites, 1);
}

static const struct walk *walk_to(struct cpu *cpu, uint64_t address)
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
static bool locate(struct cpu *cpu, struct access *access, uint64_t address)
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
        written_by_kit[walk->page.frame >> FRAME_BITS] = true;
    return true;
}

static void follow_access(struct cpu *cpu, const struct site *site, enum agent agent,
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
        .streams = site->is.use == USE_STREAM,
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
    if (!continues)
        core_access(cpu->core, &access);
    else if (access.streams && access.cached)
        caches_stream(&cpu->core->caches, cpu->core->now, access.physical, bytes);
    if (last_line != (address - continues) / LINE_BYTES &&
        end - cpu->access_start <= WIDEST_ACCESS && locate(cpu, &access, last_line * LINE_BYTES))
        core_split(cpu->core, &access);
}

static void on_access(unsigned index, uint32_t info, uint64_t address, void *data)
{
    follow_access(&cpus[index], data, qemu_plugin_mem_is_store(info) ? AGENT_STORE : AGENT_LOAD,
                  address, 1U << qemu_plugin_mem_size_shift(info));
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
    if (store)
        follow_access(cpu, site, AGENT_STORE, address, bytes);
}

static void ignore_access(unsigned index, uint32_t info, uint64_t address, void *data)
{
    (void)index;
    (void)info;
    (void)address;
    (void)data;
}

/* QEMU makes no access for most hints, so the address comes from the registers. */
static void on_hint(unsigned index, void *data)
{
    const struct site *site = data;
    const struct operand *operand = &site->is.operand;
    struct access access = {.agent = AGENT_LOAD, .pc = site->pc, .to_end = site->to_end};
    uint64_t address = (uint64_t)(int64_t)operand->displacement;

    if (operand->relative)
        address += site->pc + site->size;
    if (operand->base != NO_REGISTER)
        address += arch->read_register(operand->base);
    if (operand->index != NO_REGISTER)
        address += arch->read_register(operand->index) << operand->index_shift;
    locate(&cpus[index], &access, operand->narrow ? (uint32_t)address : address);
    core_hint(cpus[index].core, site->is.hint, &access);
}

static void on_trap(unsigned index, void *data)
{
    uintptr_t host_pc = (uintptr_t)__builtin_return_address(0);
    struct cpu *cpu = &cpus[index];
    const struct site *site = data;

    /* Each of these instructions waits for earlier loads, or outlasts them. */
    caches_drain(&cpu->core->caches);
    retire_from(cpu->core, site, -1);

    enum trap_result result = arch->trap(index, site->is.trap);

    if (result == TRAP_PASS) {
        retire_from(cpu->core, site, 1);
        return;
    }
    cpu->block = NULL;
    if (result == TRAP_FAULT)
        arch->fault(host_pc);
    core_retire(cpu->core, 1);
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
    return kit.size && arch->translate(pc, &page) && guest_ram(page.frame) &&
           written_by_kit[page.frame >> FRAME_BITS];
}

/* QEMU finds a block by its physical address, so the lines are the same whenever it runs. */
static void list_lines(struct block *block)
{
    uint64_t first = block->pc / LINE_BYTES;
    uint64_t last = (block->last.pc + block->last.size - 1) / LINE_BYTES;
    struct page page;

    block->lines = allocate(last - first + 1, sizeof(block->lines[0]));
    for (uint64_t line = first; line <= last; line++)
        if (arch->translate(line * LINE_BYTES, &page))
            block->lines[block->line_count++] =
                page.frame | (line * LINE_BYTES & LOW_BITS(FRAME_BITS));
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
        qemu_plugin_register_vcpu_mem_cb(
            insn, use == USE_PLAIN || use == USE_STREAM ? on_access : on_atomic_access,
            QEMU_PLUGIN_CB_NO_REGS, QEMU_PLUGIN_MEM_RW, site);
}

static void on_translation(uint64_t plugin, struct qemu_plugin_tb *tb)
{
    (void)plugin;
    if (!belongs_to_kit(qemu_plugin_tb_vaddr(tb)))
        return;

    size_t length = qemu_plugin_tb_n_insns(tb);
    struct block *block = allocate(1, sizeof(*block) + length * sizeof(block->sites[0]));
    int nops = 0;

    block->pc = qemu_plugin_tb_vaddr(tb);
    block->length = (int)length;
    block->mode = arch->mode();
    for (size_t i = length; i-- > 0;) {
        struct qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(tb, i);
        struct site *site = &block->sites[i];

        site->pc = qemu_plugin_insn_vaddr(insn);
        site->size = (unsigned)qemu_plugin_insn_size(insn);
        site->to_end = (int)(length - i);
        site->is = arch->decode(qemu_plugin_insn_data(insn), site->size);
        nops += site->is.nop;
        site->nops_to_end = nops;
        watch(insn, site);
    }
    block->last = block->sites[length - 1];
    block->fused =
        length > 1 && block->sites[length - 2].is.fuses && block->last.is.kind == BRANCH_TAKEN;
    list_lines(block);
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
    tlb_flush(&cpus[cpu].core->tlb);
}
