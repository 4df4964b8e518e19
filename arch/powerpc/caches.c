/* The cache operations of lib/hw/arch.h. */
#include "lib/hw/arch.h"

#define CACHE_BLOCK 128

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
    uintptr_t first = (uintptr_t)start - (uintptr_t)start % CACHE_BLOCK;
    size_t count = align_up((uintptr_t)start + bytes - first, CACHE_BLOCK) / CACHE_BLOCK;

    for (size_t i = 0; i < count; i++)
        __asm__ volatile("dcbst 0, %0" : : "r"(first + i * CACHE_BLOCK) : "memory");
    invalidate_instructions(first, count, CACHE_BLOCK);
}

/* Low thread priority, then the usual one. */
void arch_relax(void)
{
    __asm__ volatile("or 1, 1, 1; or 2, 2, 2");
}
