/* The lists of the registers that a routine may change, apart from the PMU's. */
#pragma once

#include "lib/hw/saved.h"

#define IA32_EFER 0xc0000080

/* What running in ring 3 changes, apart from SS. */
void state_list_segments(struct saved_regs *saved);

/* What guarded code may keep as it likes until the job ends. It includes the segments. */
void state_list_for_job(struct saved_regs *saved);

/* What the runner needs back after each run, apart from the descriptor tables. */
void state_list_for_run(struct saved_regs *saved);
