/* Runs the user's code at two lengths under one register program. */
#pragma once

#include "lib/bench/harness.h"
#include "lib/pmu/executor.h"

enum length {
    SHORTER,
    LONGER,
    LENGTHS,
};

struct experiment {
    struct snippet snippet;
    size_t copies[LENGTHS];
    size_t measurements;
    u64 warm_ups, initial_warm_ups;
};

/* Start with the first three members set and the harness open. It serves one command. */
struct sampler {
    const struct experiment *experiment;
    struct harness *harness;
    unsigned cpu;
    bool initialised; /* the one-time init and the initial warm-up have run */
    u64 retaken,
        disturbed; /* runs that an SMI hit: those dropped, and those kept for want of better */
};

/* The counts of one of a program's reads: `measurements` at each length, in the order taken. */
struct series {
    s64 *counts[LENGTHS];
};

/*
 * One job. Returns a series for each read, or NULL with an error reported. With `sampled`, the
 * program has that one read and no gate, and the routine reads the register itself.
 */
struct series *sampler_run(struct sampler *sampler, struct arena *arena,
                           const struct program *program, const struct reg *sampled);
