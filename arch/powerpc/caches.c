/* The cache operations of lib/hw/arch.h. */
#include "arch/powerpc/board.h"
#include "lib/hw/arch.h"

static void invalidate_instructions(uintptr_t first, size_t count, size_t step)
{
    __asm__ volatile("sync" ::: "memory");
    for (size_t i = 0; i < count; i++)
        __asm__ volatile("icbi 0, %0" : : "r"(first + i * step) : "memory");
    __asm__ volatile("sync; isync" ::: "memory");
}

void arch_flush_lines(const void *first, size_t count, size_t step)
{
    for (size_t i = 0; i < count; i++)
        __asm__ volatile("dcbf 0, %0" : : "r"((uintptr_t)first + i * step) : "memory");
    invalidate_instructions((uintptr_t)first, count, step);
}

void arch_sync_code(const void *start, size_t bytes)
{
    size_t block = board.code_block;
    uintptr_t first = (uintptr_t)start & ~(block - 1);
    size_t count = align_up((uintptr_t)start + bytes - first, block) >> lowest_bit(block);

    for (size_t i = 0; i < count; i++)
        __asm__ volatile("dcbst 0, %0" : : "r"(first + i * block) : "memory");
    invalidate_instructions(first, count, block);
}

/* Low thread priority, then the usual one. */
void arch_relax(void)
{
    __asm__ volatile("or 1, 1, 1; or 2, 2, 2");
}
