/*
 * Checks show that the counts fit the claim. They prove it only if the counts do not also fit a
 * rival: the claim less one of its parts, the claim with a confusable quantity added, or some other
 * quantity that happened where the event counted. A measurement must refute each.
 */
#pragma once

#include "lib/judge/verdict.h"

struct rivals {
    bool proven;           /* the event was seen to count some part of its claim */
    const char *doubt;     /* a rival that should have been refuted and was not, or NULL */
    const char *caveat;    /* those that nothing on this CPU can refute, or NULL */
    position_list blurred; /* the benchmarks on which longer quick runs may lift the doubt */
};

struct rivals rivals_examine(struct arena *arena, const struct survey *survey,
                             const struct row *row, const check_list *checks);
