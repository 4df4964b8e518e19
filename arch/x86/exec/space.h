/*
 * The address space in which routines run. It has firmware's mappings, none of them executable but
 * for the kit's own instructions, which are read-only; page 0 is left out. The routine and its
 * areas are in the upper half.
 */
#pragma once

#include "lib/bench/harness.h"

struct space_tables;

/* Before the job: gives the harness its memory. NULL if there is not enough. */
struct space_tables *space_allocate(struct harness *harness);

/* Inside each job, since firmware may change its tables: the value for CR3. It needs EFER.NXE. */
uintptr_t space_build(struct space_tables *space, const struct harness *harness,
                      uintptr_t firmware_cr3);
