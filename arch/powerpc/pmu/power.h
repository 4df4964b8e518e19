/*
 * The core PMU of POWER8, POWER9 and POWER10. PMC1-6 are counters 0-5. The PMU's version (8, 9 or
 * 10) decides its registers and group rules, and the tables' features the layout of an event code:
 * POWER9 DD1 has POWER9's rules and POWER8's layout.
 */
#pragma once

#include "lib/hw/backend.h"

/* In the order of the back-end's feature names. */
#define POWER_HYPERVISOR       BIT(0) /* the kit runs in hypervisor state, not in a partition */
#define POWER9_CODES           BIT(1)
#define POWER10_CODES          BIT(2)
#define POWER_PREFETCH_CONTROL BIT(3)
#define POWER_ISA_CODES        BIT(4) /* none of IBM's own codes or fields can be relied on */

#define POWER_COUNTERS     BITS(5, 0)
#define POWER_COUNTER_BITS 32

extern const struct backend power_backend;
