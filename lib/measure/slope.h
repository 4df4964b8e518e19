/*
 * A measurement is a slope, so that fixed overhead cancels: after a warm-up, each round counts runs
 * of N, 2N and 4N iterations. A run that an SMI hits is thrown away and repeated. A run so long
 * that a counter could go full circle is cut into pieces, and the counters are read after each.
 */
#pragma once

#include "lib/bench/benchmark.h"
#include "lib/measure/target.h"
#include "lib/pmu/schedule.h"

#define MAX_ROUNDS     10
#define POINTS         3 /* N, 2N and 4N */
#define LONGEST_FACTOR 4

struct round {
    u64 counts[POINTS];
};

struct slope {
    rate_t value;               /* the median of the samples */
    rate_t samples[MAX_ROUNDS]; /* each clean round's slope from N to 4N */
    unsigned count;
    rate_t lower, upper; /* the median slopes from N to 2N and from 2N to 4N */
    bool straight;       /* every round's three points lie exactly on a line */
    unsigned counter;
};

struct slope slope_fit(const struct round *rounds, unsigned count, size_t n);

/* The count for so many iterations. Noise can tilt the slope of next to nothing below zero. */
static inline s64 slope_total(const struct slope *slope, s64 iterations)
{
    return (MAX(slope->value, 0) * iterations + RATE_ONE / 2) / RATE_ONE;
}

struct method {
    size_t iterations; /* N */
    unsigned rounds;
    bool prefetchers_off;
};

/* Short enough that the longest run, from memory, lasts well under a millisecond. */
#define STANDARD_METHOD ((struct method){.iterations = 512, .rounds = MAX_ROUNDS})

/* How much SMIs disturbed a command. */
struct disturbance {
    u64 runs, dropped;
    bool unwatched; /* some pass had no way to see them */
};

/* What the passes of one command have in common. */
struct meter {
    const struct target *target;
    struct method method;
    u64 seed;
    struct disturbance disturbance;
    u64 passes; /* how often the counters have been programmed */
};

/* Whether the kit can switch this PMU's prefetchers off. */
bool can_stop_prefetchers(const struct pmu *pmu);

/* Plans and loads a benchmark in the arena. `size` may be 0. It may come back skipped. */
bool meter_load(struct meter *meter, struct arena *arena, const struct benchmark *benchmark,
                u64 size, struct workload *workload);

/* Runs every pass. Request i's slope goes to slopes[i * stride]. Reports what goes wrong. */
bool meter_measure(struct meter *meter, const struct schedule *schedule, struct workload *workload,
                   struct slope *slopes, size_t stride);

/* The same for one pass: a program that starts with what the method needs, and then running it. */
struct program meter_program(const struct meter *meter, struct arena *arena);
bool meter_run(struct meter *meter, const struct program *program, struct workload *workload,
               struct slope *slopes, size_t stride);

/* Tells the user of dropped runs, and of counters that firmware holds. */
void meter_report(const struct meter *meter, struct arena *arena);
