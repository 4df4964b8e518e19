/* The clock that a timed routine reads: the TSC, or the time base. Each front end defines this. */
#pragma once

#include "lib/base/base.h"

/* Its ticks in a second, or 0 if there is no way to tell. Not for inside a job. */
u64 clock_rate(void);
