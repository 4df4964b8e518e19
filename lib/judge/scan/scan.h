/*
 * One run of `scan`; docs/scan.md has the method. The search only ever throws codes away, on short
 * runs. A code is ranked only once it has passed the same judgement that `validate` gives.
 */
#pragma once

#include "lib/judge/scan/names.h"
#include "lib/judge/scan/route.h"
#include "lib/judge/scan/space.h"
#include "lib/judge/verdict.h"

#define DEFAULT_PASSES 2000
#define DEFAULT_TIES   16
#define LIMIT_TIES     256
#define NO_LIMIT       (~0ULL)

/* Set aside for what follows the opening of events. */
#define RESERVED_PASSES 450

/* A code that counted something on the lead. */
struct contender {
    u64 code;
    enum pedigree pedigree;
    unsigned mask_bits;
    unsigned passed, failed; /* a bit for each step of the route */
    rate_t distance;         /* of its slopes from the bounds, in all */

    /* Once it has been confirmed or refuted: */
    u64 counters; /* those on which it counts */
    bool choosy;  /* they are fewer than its code allows */
    const struct workload *workloads;
    const struct slope *row;
    struct judgement judgement;
};

typedef VEC(struct contender *) contender_list;

/* An event that some probe woke. */
struct live_event {
    u64 event;
    rate_t distance; /* of its best code so far */
    bool opened;     /* all its masks have been tried */
};

struct omission {
    const char *reason;
    u64 codes, example;
};

struct scan_order {
    const char *asked; /* the quantity as typed */
    quantity_set claim;
    const char *command; /* as typed, but for the options that choose events */
    event_list events;
    u64 seed;
    u64 passes; /* no event is opened that would take the scan past this many */
    size_t ties;
    size_t batch;    /* events on record at a time; 0 lets the scan choose */
    bool exhaustive; /* every event is opened, live or not, and in every variant */
};

struct scan {
    struct arena *arena;
    struct scan_order order;
    struct target target; /* less its errata, and any counter found dead */
    const struct code_space *space;
    name_index names;
    struct meter meter;
    struct route route;
    u64 counters; /* that the search may give to a code */

    /* The one benchmark of the route that is in memory. */
    struct arena memory;
    struct workload loaded;

    size_t swept; /* how many of the order's events */
    VEC(struct live_event) live;
    contender_list contenders, confirmed, near;
    VEC(struct omission) omissions;
    u64 tried; /* codes */
    unsigned column;

    struct {
        const char *name;
        u64 passes, slots;
    } stage;
};

/* Runs every stage, reports, and raises the status. `scan` must be all zero. */
void scan_run(struct scan *scan, struct arena *arena, const struct target *target,
              const struct scan_order *order);

/* The stages. Each is false once an error, or a key, has ended the scan. */
bool scan_search(struct scan *scan);
bool scan_confirm(struct scan *scan);
bool scan_near_misses(struct scan *scan);
void scan_report(struct scan *scan, bool finished);

/* The values of the space's extension that are worth crossing with all of an event's masks. */
typedef VEC(u64) code_list;
bool scan_extensions(struct scan *scan, struct arena *arena, u64 event, code_list *extensions);

static inline bool contender_stands(const struct contender *contender)
{
    return !contender->failed && !contender->row;
}

/* The order of ties, on pointers to contenders. */
bool contender_before(const void *left, const void *right);

/* The passes that this many codes take, if none is choosy. */
static inline u64 scan_cost(const struct scan *scan, u64 codes)
{
    u64 width = bit_count(scan->counters & GENERAL_COUNTERS);

    return (codes + width - 1) / width;
}
