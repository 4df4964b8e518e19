/* What is known of the boot CPU: tables come before the device tree, and that before defaults. */
#pragma once

#include "arch/powerpc/board.h"

/* Adds the kit's own table to what the tree says. It needs memory, and no console. */
void processor_identify(void);

/* Adds the user's table, fills the gaps, and drops each feature that the core refuses. */
void processor_settle(void);

/* Says what was assumed or dropped. For once the session has begun. */
void processor_warn(void);

static inline const struct core *processor(void)
{
    return &board.core;
}

/* The MSR bits that enable the core's floating-point and vector registers. */
u64 processor_vector_msr(void);
