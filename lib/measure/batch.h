/*
 * A batch is a plan that gives one slope for each request. For a box's event that is the sum over
 * the boxes of one socket, less what they would have counted in that time with the CPUs at rest.
 */
#pragma once

#include "lib/measure/slope.h"

/*
 * Where events are counted: on the sampler's CPU and, with a topology, in the boxes of its socket.
 */
struct scope {
    struct sampler *sampler;
    struct topology *topology;
    unsigned socket;
};

/* For what the boxes count, which needs far longer runs than the core's. */
struct method box_method(const struct cpu *cpu);

/* Whether a scope measures on this benchmark at all. */
bool scope_takes(const struct scope *scope, const struct benchmark *benchmark);

/* Loads a workload whose memory is in the scope's socket. It may come back skipped. */
bool scope_load(const struct scope *scope, struct arena *arena, struct workload *workload);

/* When the slope from a glance will do. In rising order of effort. */
enum glance {
    GLANCE_FREELY,
    GLANCE_IF_STEADY,
    GLANCE_NEVER,
};

/* Start with the first three members. */
struct batch {
    struct arena *arena;
    const struct scope *scope;
    request_list requests; /* a clock for each type of box is added */

    const enum glance *glances; /* by request, for a batch with no box; NULL is never */

    size_t count; /* without those */
    struct plan plan;
    struct slope *idle; /* for each reading, if there are boxes */
    rate_t *resting;    /* for each request, the most that was taken off */
};

bool batch_open(struct batch *batch, enum smi_policy policy, struct method method);

/* Why the request gets no samples, or NULL. */
const char *batch_obstacle(const struct batch *batch, size_t request);

/* Emits a record for each box that is left out for want of clock ticks. */
void batch_report_boxes(const struct batch *batch);

/* Leaves a slope for each request. */
bool batch_measure(struct batch *batch, struct workload *workload, struct method method,
                   struct slope *slopes);
