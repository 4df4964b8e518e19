/* Proves of every box that control i drives counter i and no other, and that its counters work. */
#pragma once

#include "lib/judge/verdict.h"

/* Emits its records, and raises `*gravest`. With no table of boxes it does nothing. */
void selftest_boxes(struct arena *arena, const struct target *target, enum verdict *gravest);
