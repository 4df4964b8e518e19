/*
 * A box is a PMU instance. Its back-end is the one for every box, with its type's name and terms.
 */
#pragma once

#include "lib/pmu/pass.h"
#include "lib/tables/box_type.h"

struct box {
    struct pmu pmu; /* first, so that the back-end finds the box from it */
    const struct box_type *type;
    const char *name; /* perf's: "uncore_upi_0" */
    unsigned index, socket;
    u64 base;            /* a PCI function, or what is added to the type's MSR numbers */
    const char *address; /* for people */
    const char *skip;    /* why it cannot be counted, or NULL */
    bool unreachable;    /* it is skipped, but may be there and working */
};

struct reg box_register(const struct box *box, u64 offset);

/* Of a general counter or the fixed one. In PCI space that is the control's low half. */
struct reg box_control_of(const struct box *box, unsigned counter);

/* Of any counter. */
struct reg box_counter(const struct box *box, unsigned counter);
