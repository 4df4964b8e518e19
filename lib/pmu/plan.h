/* A plan counts core and uncore requests together: its pass p is pass p of every PMU involved. */
#pragma once

#include "lib/measure/slope.h"
#include "lib/pmu/topology.h"

/* One request on one PMU. */
struct tap {
    size_t request;
    const struct box *box; /* NULL for the core */
};

/* One PMU's share of the requests. */
struct plan_part {
    const struct box *box;
    struct schedule schedule;
    size_t first_tap;
};

/* Start with `arena`, `target` and `requests`. */
struct plan {
    struct arena *arena;
    const struct target *target;
    const request_list *requests;

    struct topology *topology;   /* NULL if no request is for a box */
    VEC(struct tap) taps;        /* the core's first */
    VEC(struct plan_part) parts; /* likewise */
    size_t passes;
};

/* For the boxes that the tables describe. It touches no hardware. */
bool plan_on_paper(struct plan *plan);

/* For the boxes that are there. Each that must be skipped gets a record. */
bool plan_for_machine(struct plan *plan);

/* The same for some sockets of a topology. A request may be left with no tap. */
bool plan_for_sockets(struct plan *plan, struct topology *topology, u64 sockets);

/* Appends the part's program for that pass, if it has one. Its reads name taps, not requests. */
void plan_encode(const struct plan_part *part, size_t pass, struct program *program);

/* Runs every pass, and leaves a slope for each tap. */
bool plan_measure(const struct plan *plan, struct meter *meter, struct workload *workload,
                  struct slope *slopes);

/* Emits an uncore request's count for each box, for each socket and in all. */
void plan_emit_counts(const struct plan *plan, size_t request, const struct workload *workload,
                      const struct slope *slopes, s64 iterations);

/* Adds a box's slope to a sum, which starts as all zero and `first`. */
void slope_add(struct slope *sum, const struct slope *more, bool first);
