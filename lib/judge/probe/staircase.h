/* The cost of cycling through x things rises in steps, one for each store that they overflow. */
#pragma once

#include "lib/judge/probe/finding.h"

#define MOST_STEPS 3

struct step {
    u64 foot, head; /* powers of two: the last before the rise, and the first after it */
};

struct staircase {
    struct sweep *sweep;
    u64 first, last; /* powers of two */
    size_t wanted;   /* it is climbed no further than the landing after so many steps */
    rate_t ceiling;  /* if not 0, nor further than a landing above this cost */

    struct step steps[MOST_STEPS];
    size_t count;
    u64 reached;
};

/* Doubles x from `first`, and finds the steps. */
void staircase_climb(struct staircase *stairs);

/*
 * Looks closely at a step, which need not exist. The capacity is the last x before the rise, and is
 * known only if the rise is sharp. If it is blurred, the finding has the range over which it rises.
 */
struct finding staircase_capacity(const struct staircase *stairs, size_t step);

/* The cost on the landing before a step, or after the last one. */
struct finding staircase_landing(const struct staircase *stairs, size_t landing);
