/* What a benchmark says that each iteration does. docs/benchmarks.md reasons for the figures. */
#pragma once

#include "lib/tables/quantity.h"

struct range {
    rate_t low, high;
};

struct pin {
    quantity_set set;
    struct range range;
    const char *reason; /* why it is a range; NULL if it is not */
};

#define MAX_PINS 24

/* All zero says nothing. */
struct expectation {
    struct pin pins[MAX_PINS]; /* sums come before their parts */
    size_t count;
    quantity_set zero; /* zero, unless a pin says otherwise */
};

void expect_exactly(struct expectation *expectation, quantity_set set, rate_t value);
void expect_between(struct expectation *expectation, quantity_set set, rate_t low, rate_t high,
                    const char *reason);

/* The most of a working set that a structure of this capacity can serve. */
static inline rate_t share_held(u64 capacity, u64 working_set)
{
    return capacity >= working_set ? RATE_ONE : (rate_t)(capacity * RATE_ONE / working_set);
}

struct bounds {
    rate_t nominal;       /* on a textbook machine */
    struct range ideal;   /* from the pins alone */
    struct range allowed; /* with the tolerance for quantities that are not architectural */
    const char *reason;
};

/* False if the benchmark leaves some part of the claim open. */
bool expectation_bounds(const struct expectation *expectation, quantity_set claim,
                        struct bounds *bounds);

/* The quantities that certainly happen. */
quantity_set expectation_exercises(const struct expectation *expectation);

static inline bool in_range(struct range range, rate_t value)
{
    return value >= range.low && value <= range.high;
}

static inline bool bounds_exact(const struct bounds *bounds)
{
    return bounds->allowed.low == bounds->allowed.high;
}

/* "3", or "0.83 to 1.1". */
const char *range_text(struct arena *arena, struct range range);
