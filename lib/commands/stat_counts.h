/* What `stat` says of its slopes. */
#pragma once

#include "lib/measure/slope.h"

struct counts {
    const struct plan *plan;
    const struct workload *workload;
    const struct slope *slopes; /* for each reading */
    s64 iterations;
    const bool *repeats; /* for each request, whether an earlier one shows the same count */
    struct real ticks; /* of the clock, in that many iterations; undefined if they are not known */
};

/* Undefined where the ticks or their rate are not known. */
struct real counts_seconds(const struct counts *counts);

/* The core's events; then each of the uncore's for each box, for each socket and in all. */
void counts_emit(const struct counts *counts);

void counts_emit_time(const struct counts *counts);
