#pragma once

#include "lib/pmu/target.h"

/* Reports mistakes in the quantities, benchmarks and relations of tables from `first_source` on. */
void lint_tests(struct arena *arena, const struct target *target, unsigned first_source);
