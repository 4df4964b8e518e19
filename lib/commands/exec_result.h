/* From the counts at two lengths to the figure for one copy of the code. */
#pragma once

#include "lib/measure/sampler.h"

enum length {
    SHORTER,
    LONGER,
    LENGTHS,
};

enum aggregate {
    AGGREGATE_AVG, /* the mean without the top and bottom fifth */
    AGGREGATE_MEDIAN,
    AGGREGATE_MIN,
    AGGREGATE_MAX,
    AGGREGATES,
};

struct result {
    rate_t totals[LENGTHS]; /* the aggregate of each length's counts */
    rate_t value;
    rate_t low, high; /* the extremes that any two runs would have given */
};

/* Adds to `result`, which starts as all zero. False if a count is too large to be one: its
 * millionths would overflow. */
bool result_add(struct arena *arena, const struct series *series, enum aggregate aggregate,
                u64 divisor, struct result *result);

/* Always with two decimals. */
const char *result_text(struct arena *arena, rate_t value);
