/* lib/hw/arch.h for x86 with no operating system. Mapping is in paging.c. */
#include "arch/x86/cpuid.h"
#include "arch/x86/mtrr.h"
#include "arch/x86/paging.h"
#include "arch/x86/pci.h"
#include "arch/x86/pmu/amd.h"
#include "arch/x86/pmu/intel.h"
#include "arch/x86/pmu/netburst.h"
#include "arch/x86/privileged.h"
#include "lib/hw/job.h"

#define IA32_SPEC_CTRL    0x48
#define IA32_BIOS_SIGN_ID 0x8b

#define IDT_VECTORS    256
#define VECTOR_NMI     2
#define VECTOR_MC      18
#define INTERRUPT_GATE 0x8e00 /* present, ring 0, on the current stack */

#define WORD sizeof(uintptr_t)

_Static_assert(offsetof(struct gate, stop) == WORD &&
                   offsetof(struct gate, start_count) == 2 * WORD &&
                   offsetof(struct gate, stop_count) == 3 * WORD &&
                   sizeof(struct gate_write) == 16 &&
                   offsetof(struct kernel_call, iterations) == WORD &&
                   offsetof(struct kernel_call, cursor) == 2 * WORD,
               "privileged.S has these offsets");

struct idt_entry {
    uint16_t low, selector, attributes, middle;
#ifdef __x86_64__
    uint32_t high, reserved;
#endif
};
_Static_assert(sizeof(struct idt_entry) == 2 * WORD, "the processor reads it");

static struct idt_entry interrupt_gate(uintptr_t handler)
{
    return (struct idt_entry){
        .low = (uint16_t)handler,
        .selector = x86_code_selector(),
        .attributes = INTERRUPT_GATE,
        .middle = (uint16_t)(handler >> 16),
#ifdef __x86_64__
        .high = (uint32_t)(handler >> 32),
#endif
    };
}

const char *arch_fault_name(fault_t fault)
{
    static const char *const names[] = {
        [0] = "#DE",  [1] = "#DB",  [3] = "#BP",  [6] = "#UD",  [7] = "#NM",  [8] = "#DF",
        [12] = "#SS", [13] = "#GP", [14] = "#PF", [16] = "#MF", [17] = "#AC", [19] = "#XM",
    };

    if (fault == FAULT_PCI_REFUSED)
        return "a refusal (it is out of reach)";
    return fault - 1 < ARRAY_SIZE(names) && names[fault - 1] ? names[fault - 1] : "an exception";
}

/* NMIs and machine checks are no faults of ours, so firmware keeps its handlers for them. */
static struct table_pointer catching_idt(const struct table_pointer *firmware)
{
    static _Alignas(16) struct idt_entry entries[IDT_VECTORS];

    memcpy(entries, firmware->base, MIN(firmware->limit + 1U, sizeof(entries)));
    for (size_t vector = 0; vector < EXCEPTION_VECTORS; vector++) {
        if (vector != VECTOR_NMI && vector != VECTOR_MC)
            entries[vector] = interrupt_gate((uintptr_t)x86_exception_stubs[vector]);
    }
    return (struct table_pointer){sizeof(entries) - 1, entries};
}

struct entry {
    void (*work)(void *);
    void *argument;
};

static ASM void call_work(void *argument)
{
    const struct entry *entry = argument;

    entry->work(entry->argument);
}

fault_t arch_enter(const struct region *region, void (*work)(void *), void *argument)
{
    uintptr_t flags = x86_disable_interrupts(), firmware_cr3 = x86_read_cr3();
    bool mapped = region && region->address_space;
    struct table_pointer firmware_idt;

    x86_store_idt(&firmware_idt);
    struct table_pointer idt = catching_idt(&firmware_idt);
    x86_load_idt(&idt);
    if (mapped)
        x86_write_cr3(paging_root(region, firmware_cr3));

    fault_t fault = x86_try(call_work, &(struct entry){work, argument});

    if (mapped)
        x86_write_cr3(firmware_cr3);
    x86_load_idt(&firmware_idt);
    x86_restore_flags(flags);
    return fault;
}

bool arch_has_space(enum space space)
{
    return space == SPACE_MSR || space == SPACE_PCI;
}

fault_t arch_read(struct reg reg, u64 *value)
{
    if (reg.space == SPACE_PCI)
        return x86_pci_read(reg.address, value);
    return x86_rdmsr((uint32_t)reg.address, value);
}

fault_t arch_write(struct reg reg, u64 value)
{
    if (reg.space == SPACE_PCI)
        return x86_pci_write(reg.address, value);
    return x86_wrmsr((uint32_t)reg.address, value);
}

fault_t arch_run(const struct gate *gate, struct kernel_call *call)
{
    return x86_run(gate, call);
}

static struct setting read_setting(struct reg reg)
{
    struct setting setting;

    setting.known = !reg_read(reg, &setting.value);
    return setting;
}

static struct setting read_microcode(const struct cpu *cpu)
{
    if (!cpu_is_intel(cpu))
        return read_setting(msr(IA32_BIOS_SIGN_ID));

    /* CPUID leaf 1 loads the revision into the upper half. */
    reg_write(msr(IA32_BIOS_SIGN_ID), 0);
    cpuid(1, 0);

    struct setting microcode = read_setting(msr(IA32_BIOS_SIGN_ID));
    microcode.value >>= 32;
    return microcode;
}

void arch_identify(struct cpu *cpu)
{
    cpuid_identify(cpu);
    cpu->paging_levels = paging_levels();
    cpu->microcode = read_microcode(cpu);
    cpu->speculation = read_setting(msr(IA32_SPEC_CTRL));
    if (cpu_is_intel(cpu))
        cpu->prefetchers = read_setting(intel_backend.prefetch_control);
    mtrr_read(cpu);
}

const char *arch_probe(const struct cpu *cpu, struct pmu *pmu)
{
    static const struct {
        const struct backend *backend;
        const char *(*probe)(const struct cpu *cpu, struct pmu *pmu);
    } probes[] = {{&intel_backend, intel_probe},
                  {&amd_backend, amd_probe},
                  {&netburst_backend, netburst_probe}};

    for (size_t i = 0; i < ARRAY_SIZE(probes); i++) {
        if (probes[i].backend == pmu->backend)
            return probes[i].probe(cpu, pmu);
    }
    return "its back-end is not for x86";
}
