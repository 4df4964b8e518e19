/*
 * Decimal floating point in integer registers, for metrics: their values span too many orders of
 * magnitude for a rate_t. Results are good to 15 significant digits.
 */
#pragma once

#include "lib/base/arena.h"

#define LIMIT_EXPONENT 300

/* All zero is 0. */
struct real {
    s64 digits; /* 0, or 18 of them */
    int exponent;
    bool undefined; /* it came of a division by zero or an overflow, as does all that uses it */
};

#define REAL_UNDEFINED ((struct real){.undefined = true})

/* digits * 10^exponent. */
struct real real_scaled(s64 digits, int exponent);

static inline struct real real_of(s64 value)
{
    return real_scaled(value, 0);
}

static inline struct real real_of_rate(rate_t rate)
{
    return real_scaled(rate, -6);
}

static inline struct real real_negate(struct real value)
{
    value.digits = -value.digits;
    return value;
}

struct real real_add(struct real a, struct real b);
struct real real_multiply(struct real a, struct real b);
struct real real_divide(struct real a, struct real b);

/* Rounds towards zero. False if the result has more than 18 digits, or there is none. */
bool real_whole(struct real value, s64 *whole);

/* Reads a number such as 2, .5 or 6.1e-5. Returns what follows it, or NULL if none starts here. */
const char *real_scan(const char *text, struct real *value);

/* As a JSON number, rounded to so many digits, but never above the units unless it is huge. */
const char *format_real(struct arena *arena, struct real value, unsigned significant);
