#pragma once

#include "lib/hw/cpu.h"

/* What is the same in every processor of one name. */
struct processor {
    const char *name;
    unsigned version;    /* the upper half of the PVR */
    unsigned generation; /* of its PMU and MMU: 8, 9 or 10, and 0 if the kit does not know it */
    unsigned tlb_sets;   /* that tlbiel must name one by one */
};

/* The boot CPU's. */
const struct processor *processor(void);
