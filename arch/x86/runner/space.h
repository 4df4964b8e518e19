/*
 * The address space in which routines run: firmware's mappings, the region, and the runner's
 * sections. For guarded code none of firmware's is executable but for the kit's own instructions,
 * which are read-only, and page 0 is left out.
 */
#pragma once

#include "arch/x86/paging.h"
#include "lib/bench/port.h"

/*
 * Guarding needs the interrupt stacks of 64-bit mode. As a constant, it leaves the rest unlinked.
 */
#define CAN_GUARD (sizeof(uintptr_t) == 8)

struct address_space {
    struct tree tree;
    u64 *root;
    size_t lasting; /* tables that serve every job */
    struct bytes text;
};

/* Before the job: gives the sections their memory, and maps them. False if there is not enough. */
bool space_open(struct address_space *space, struct runner *runner);

/* Inside each job, since firmware may change its tables: the value for CR3. */
uintptr_t space_build(struct address_space *space, const struct runner *runner,
                      uintptr_t firmware_cr3);
