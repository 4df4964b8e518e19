/* A pass is one programming of the counters. */
#pragma once

#include "lib/pmu/demand.h"
#include "lib/pmu/program.h"

#define MAX_SLOTS 64

struct slot {
    const struct demand *demand;
    const struct variant *variant;
    unsigned counter;
};

struct pass {
    struct slot *slots;
    size_t count;
};

/*
 * Given each slot's demand, chooses variants and counters so that all can count at once, if that is
 * possible at all. Earlier slots get their preferred variants and the lower counters.
 */
bool pass_solve(struct pass *pass);

/* Why a pass that has no solution has none: it names a smallest set of events that conflict. */
const char *pass_explain(struct arena *arena, const struct pmu *pmu, const struct pass *pass);
