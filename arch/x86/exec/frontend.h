/* What `exec` needs from a 64-bit front end. */
#pragma once

#include "lib/base/platform.h"

/* The kit's own instructions, which share no page with its data. */
struct bytes frontend_text(void);

/* Waits at least this long. Not for use inside a job. */
void frontend_stall(unsigned microseconds);
