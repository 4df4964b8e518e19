/*
 * The kit's own page tables. Benchmarks live in the upper half of the address space, which
 * firmware's identity map never uses; the lower half is firmware's, so code and stack stay where
 * they are.
 */
#pragma once

#include "lib/hw/arch.h"

#define ENTRY_PRESENT  BIT(0)
#define ENTRY_WRITABLE BIT(1)
#define ENTRY_ACCESSED BIT(5)
#define ENTRY_DIRTY    BIT(6)
#define ENTRY_LARGE    BIT(7)
#define ENTRY_ADDRESS  BITS(51, 12)

/* Accessed and dirty are set beforehand, since setting them takes a second walk. */
#define DIRECTORY (ENTRY_PRESENT | ENTRY_WRITABLE | ENTRY_ACCESSED)
#define LEAF      (DIRECTORY | ENTRY_DIRTY)

#define TABLE_SHIFT 12
#define INDEX_BITS  9
#define ENTRIES     512
#define TABLE_SIZE  (ENTRIES * sizeof(u64))

/* 4 or 5; in 32-bit mode, 3. */
unsigned paging_levels(void);

/* Inside a job: the value of CR3 that adds the region to what `firmware_cr3` maps. */
uintptr_t paging_root(const struct region *region, uintptr_t firmware_cr3);
