/*
 * A sweep measures what a kernel costs as one parameter, x, varies. Whatever else happens on the
 * core can only add to a cost, so each point keeps its lowest samples. One low sample shows that
 * something fits; only the lack of any, over many rounds, suggests that it does not.
 */
#pragma once

#include "lib/judge/probe/gauge.h"

/* So many samples must bear out a low cost before a finding rests on it. */
#define LOWEST_KEPT 3

struct point {
    u64 x;
    rate_t lowest[LOWEST_KEPT]; /* cycles for each unit of work, in rising order */
    unsigned samples, clean;    /* clean: those in which no SMI or interrupt was seen */
    u64 expense;                /* cycles that the last sample took, with its warm-up */
};

/* One sample's work. */
struct work {
    struct kernel_call call;
    size_t warm_up;  /* iterations */
    u64 units;       /* of work in the call's iterations */
    rate_t discount; /* cycles of each unit that are not the subject */
    bool rewind;     /* the cursor goes back after the warm-up */
};

/* Set the members above the gap. */
struct sweep {
    struct gauge *gauge;
    const char *name;
    const struct region *region; /* or NULL */
    /* Runs inside a job, before each sample. */
    struct work (*prepare)(const struct sweep *sweep, u64 x);
    void *subject;

    VEC(struct point) points; /* by x */
};

/* The cycles to spend on a visit to a crowded core. A core of our own needs only a few rounds. */
#define EFFORT_LOW    BIT(24)
#define EFFORT_MEDIUM BIT(27)
#define EFFORT_HIGH   BIT(29)

/* Samples these points in turn, round after round, so that all see the same conditions. */
void sweep_visit(struct sweep *sweep, const u64 *xs, size_t count, u64 effort);

#define SWEEP_VISIT(sweep, effort, ...)                                                            \
    sweep_visit(sweep, (const u64[]){__VA_ARGS__}, ARRAY_SIZE(((const u64[]){__VA_ARGS__})), effort)

/* The largest one that is at most the value, or 1. */
static inline u64 power_of_two_in(u64 value)
{
    return BIT(bit_length(value / 2) % 64);
}

/* The point must have been visited. Another visit may move it. */
const struct point *sweep_point(const struct sweep *sweep, u64 x);

static inline rate_t best_cost(const struct sweep *sweep, u64 x)
{
    return sweep_point(sweep, x)->lowest[0];
}

static inline rate_t proven_cost(const struct sweep *sweep, u64 x)
{
    return sweep_point(sweep, x)->lowest[LOWEST_KEPT - 1];
}

/* Whether the samples are clean and close enough for the cost itself to be a finding. */
bool cost_repeats(const struct sweep *sweep, u64 x);

/* The largest x from `least` to `most` that seems to cost at most `limit`. `least` is not tried. */
u64 sweep_bisect(struct sweep *sweep, u64 least, u64 most, rate_t limit);
