/* The one driver of every box. Like any back-end it is pure: it only builds register programs. */
#pragma once

#include "lib/pmu/pass.h"
#include "lib/tables/box_type.h"

#define MAX_BOX_COUNTERS 16 /* that have controls */

struct box {
    const struct box_type *type;
    const char *name; /* perf's: "uncore_upi_0" */
    unsigned index, socket;
    u64 base;            /* a PCI function, or what is added to the type's MSR numbers */
    const char *address; /* for people */
    const char *skip;    /* why it cannot be counted, or NULL */
    bool unreachable;    /* it is skipped, but may be there and working */
};

/* Each type has a copy, with its own name and terms. It schedules; box_encode() encodes. */
extern const struct backend box_backend;

struct reg box_register(const struct box *box, u64 offset);

/* Of a general counter or the fixed one. In PCI space that is the control's low half. */
struct reg box_control_of(const struct box *box, unsigned counter);

/* Of any counter. */
struct reg box_counter(const struct box *box, unsigned counter);

/*
 * Appends the program that counts a pass in this box. It has no start or stop: fixed, free-running
 * and UBOX counters cannot be frozen, so all are left running and only differences are used.
 */
void box_encode(const struct box *box, const struct pass *pass, struct program *program);
