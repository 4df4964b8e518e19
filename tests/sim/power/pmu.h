/* The PMU's registers, and the run latch, as a partition sees them. */
#pragma once

#include "power/machine.h"

void pmu_reset(const struct machine *machine, struct core *core);

/* The other two may be called only for an SPR that it has. */
bool pmu_has_spr(unsigned spr, bool write);
uint64_t pmu_read(unsigned spr);
void pmu_write(unsigned spr, uint64_t value);

/* Brings the counters up to date. It must come before each change of the MSR. */
void pmu_settle(void);

/* The byte of the VPA that asks the hypervisor for the PMU, or NULL. Without it nothing counts. */
void pmu_set_in_use_flag(const uint8_t *flag);

/* Reports each control register that is not as the kit found it. */
void pmu_audit(void);
