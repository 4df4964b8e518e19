/* Readying the counters that a command's requests may need. */
#pragma once

#include "lib/measure/slope.h"

/*
 * Acquires the boxes that the plan's requests name, finding its topology first if it has none. Each
 * box that must be skipped gets a record. With `try` it then tries the counters of those boxes, and
 * of the core if that is named, and warns of the dead ones, which no later plan uses.
 */
bool counters_ready(struct sampler *sampler, struct plan *plan, bool try);

/* The same for all of the core's counters. */
bool counters_ready_core(struct target *target);

/* A request for what the counter counts on a plain loop. `box` is NULL for the core. */
struct request counter_test_request(const struct target *target, const struct box *box,
                                    unsigned counter);
