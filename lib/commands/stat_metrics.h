/* The metrics of one `stat`: choosing them, counting their events together, and their records. */
#pragma once

#include "lib/commands/shell/command.h"
#include "lib/commands/stat_counts.h"
#include "lib/judge/formula.h"

struct chosen_metric {
    const struct formula *formula;
    request_list events; /* those among its inputs, in their order */
    size_t *positions;   /* of each in the plan's requests */
};

/* All zero is none. */
struct chosen_metrics {
    VEC(struct chosen_metric) list;
    bool *repeats;    /* for struct counts */
    unsigned sockets; /* 0 unless a metric asks, and the boxes tell */
};

/* Reads every -M. A metric that is named must be one that can be had, as must some of the rest. */
bool metrics_choose(struct context *context, struct chosen_metrics *metrics);

/* Whether there are some, and they have no events. */
bool metrics_need_only_time(const struct chosen_metrics *metrics);

/* Appends the events of each, in no groups. */
void metrics_list_events(struct arena *arena, const struct chosen_metrics *metrics,
                         request_list *requests);

/* Appends what the plan must count for them. The events of each share a pass if they fit in one. */
bool metrics_add_requests(struct chosen_metrics *metrics, struct plan *plan,
                          request_list *requests);

void metrics_emit(const struct chosen_metrics *metrics, const struct counts *counts);
