#pragma once

#include "lib/pmu/target.h"

/* Reports the mistakes in the metrics of the tables from this source on. 0 takes in all. */
void lint_metrics(struct arena *arena, const struct target *target, unsigned first_source);
