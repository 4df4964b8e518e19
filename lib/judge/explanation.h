#pragma once

#include "lib/judge/subjects.h"

/* For a failed event: whether its ring filter, its counter or its code is at fault, and how. */
const char *explain_failure(struct arena *arena, const struct survey *survey,
                            const struct agenda *agenda, const struct subject *subject);
