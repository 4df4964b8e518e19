/* Table lines that were typed as commands, for a board whose only way in is its console. */
#pragma once

#include "lib/base/lines.h"
#include "lib/measure/target.h"

/* Checks the line against the boot CPU's back-end, and keeps it until the session ends. */
void pasted_add(struct arena *arena, char *const *words, size_t count);

/* Loads the lines kept so far, if they are for this target's back-end. */
bool pasted_load(struct target *target);
