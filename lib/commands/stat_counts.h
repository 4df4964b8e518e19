/* What `stat` says of its slopes. */
#pragma once

#include "lib/measure/slope.h"

struct counts {
    const struct plan *plan;
    const struct workload *workload;
    const struct slope *slopes; /* for each reading */
    s64 iterations;
};

/* The core's events; then each of the uncore's for each box, for each socket and in all. */
void counts_emit(const struct counts *counts);
