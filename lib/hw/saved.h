/* Registers that code under test may change, and that must be put back afterwards. */
#pragma once

#include "lib/hw/reg.h"

struct saved_reg {
    struct reg reg;
    bool present, changed;
    u64 found, left; /* before the code, and after it */
};

/* Start with only `arena` set. Registers are written in the order in which they were added. */
struct saved_regs {
    struct arena *arena;
    VEC(struct saved_reg) regs;
};

/* Before the job. The register need not exist. */
void saved_add(struct saved_regs *saved, struct reg reg);

/* Inside a job: notes the values. */
void saved_note(struct saved_regs *saved);

/* Notes them, and then brings back any that the code had left before the last saved_restore(). */
void saved_enter(struct saved_regs *saved);

/* Writes back the values that were noted, but only to the registers that have changed. */
void saved_restore(struct saved_regs *saved);
