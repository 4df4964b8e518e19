/* How a cache is divided into sets and lines, found by overfilling a few of its sets. */
#pragma once

#include "lib/judge/probe/finding.h"

/* What the sweep over sizes has shown of one level. */
struct level_outline {
    struct gauge *gauge;
    const struct region *region;
    const char *name;
    u64 least, most;  /* bounds on its size */
    u64 inner;        /* a bound on the size of the level inside it, or 0 */
    rate_t hit, miss; /* cycles */
};

/* Sets `*size` too if the ways are known: they and the span of one give it independently. */
struct finding find_ways(const struct level_outline *level, u64 *size);

struct finding find_line(const struct level_outline *level, u64 size);
