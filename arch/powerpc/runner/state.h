/* The lists of the SPRs that a routine may change, apart from the PMU's. */
#pragma once

#include "lib/hw/saved.h"

/* What guarded code may keep as it likes until the job ends. */
void state_list_for_job(struct saved_regs *saved);

/* What the runner needs back after each run. */
void state_list_for_run(struct saved_regs *saved);
