/* The privileged instructions, all of which are in privileged.S. A fault in one is an error value.
 */
#pragma once

#include "lib/hw/arch.h"

/* The assembly takes its arguments in registers, whatever the convention of the build. */
#ifdef __x86_64__
#define ASM __attribute__((sysv_abi))
#else
#define ASM __attribute__((regparm(3)))
#endif

#define EXCEPTION_VECTORS 32
#define STUB_SIZE         16

struct table_pointer {
    uint16_t limit;
    void *base;
} __attribute__((packed));

/* A stub for each exception vector, which unwinds to the innermost of the calls below. */
extern const uint8_t x86_exception_stubs[EXCEPTION_VECTORS][STUB_SIZE];

ASM fault_t x86_try(ASM void (*work)(void *), void *argument);
ASM fault_t x86_rdmsr(uint32_t address, u64 *value);
ASM fault_t x86_wrmsr(uint32_t address, u64 value);

/* The gate has at least one write each way, unless it is NULL. */
ASM fault_t x86_run(const struct gate *gate, struct kernel_call *call);

/* These cannot fault. */
ASM uintptr_t x86_disable_interrupts(void); /* returns the flags */
ASM void x86_restore_flags(uintptr_t flags);
ASM void x86_store_idt(struct table_pointer *idt);
ASM void x86_load_idt(const struct table_pointer *idt);
ASM uint16_t x86_code_selector(void);
ASM uintptr_t x86_read_cr3(void);
ASM void x86_write_cr3(uintptr_t value);
ASM uintptr_t x86_read_cr4(void);
