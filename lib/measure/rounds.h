/* Inside the sampler: the runs that one register program gets. */
#pragma once

#include "lib/measure/sampler.h"
#include "lib/measure/trial.h"

/* Set the members above the gap. */
struct rounds {
    struct sampler *sampler;
    const struct sampling *sampling;
    struct trial *trial; /* on the workload's CPU */
    /* For another socket's boxes: on the workload's CPU, and within that on one of the socket's. */
    struct trial *around[2];
    struct trial *counting; /* whichever has the counters; the others watch for SMIs */
    const struct reg *sampled;
    bool user_mode, timed;

    struct series *series; /* for each read of the program that has the counters, then the clock */
    size_t taken;          /* rounds */
    struct routine routines[MAX_ROUTINES];
    unsigned point; /* the length at hand */
    bool disturbed, failed;
    const struct reg_read *overrun; /* a narrow counter that came near to wrapping all the same */
};

/* False if an error was reported. */
bool rounds_take(struct rounds *rounds);
