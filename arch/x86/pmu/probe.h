/* What the probes of Intel's and AMD's PMUs share. Bare metal only. */
#pragma once

#include "lib/hw/backend.h"
#include "lib/pmu/program.h"

/*
 * Marks the general counters that are already enabled as held, and checks that some idle counter
 * keeps a value: an emulator may accept these MSRs and always return 0. Returns NULL, or why there
 * is no PMU.
 */
const char *probe_general_counters(struct pmu *pmu,
                                   struct reg (*event_select)(const struct pmu *, unsigned),
                                   struct reg_read (*counter_read)(const struct pmu *, unsigned));

/* The second half of that, for a PMU whose held counters are marked already. */
const char *probe_idle_counters(const struct pmu *pmu,
                                struct reg_read (*counter_read)(const struct pmu *, unsigned));
