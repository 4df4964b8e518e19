/* The cache operations of lib/hw/arch.h. None is privileged. */
#include "arch/x86/cpuid.h"
#include "lib/hw/arch.h"

/* Only a fence orders CLFLUSH with other accesses. */
void arch_flush_lines(const void *first, size_t count, size_t step)
{
    if (count)
        __asm__ volatile("mfence; jmp 1f; 1: clflush (%0); add %2, %0; sub $1, %1; jnz 1b; mfence"
                         : "+&D"(first), "+&r"(count)
                         : "r"(step)
                         : "cc", "memory");
}

/* Code that was stored through another address needs a serialising instruction. */
void arch_sync_code(const void *start, size_t bytes)
{
    (void)start, (void)bytes;
    cpuid(0, 0);
}

void arch_relax(void)
{
    __asm__ volatile("pause");
}
