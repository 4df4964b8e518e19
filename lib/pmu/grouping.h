/* Sets of events that should each share a pass, merged so that few events are counted twice. */
#pragma once

#include "lib/pmu/plan.h"

struct event_set {
    request_list *requests; /* the same event may be there more than once */
    bool insists;           /* it would rather share a pass than leave room to watch for SMIs */
};

/*
 * Gives the requests of each set one group number, or 0 if no pass holds them. The distinct events
 * of each group fit one pass. Every request must be one that can be counted.
 */
void sets_group(const struct target *target, const struct event_set *sets, size_t count);
