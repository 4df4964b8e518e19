#pragma once

#include "lib/hw/controls.h"

/* The back-end's list_controls(). */
void power_list_controls(struct arena *arena, const struct pmu *pmu, struct control_set *set);
