/* One run of the kit, from its `run` record to its `end` record. */
#pragma once

#include "lib/base/platform.h"

#define RECORD_FORMAT 1
#define DEFAULT_SEED  1

extern const char pmukit_version[];

/* Emits the `run` record. Say first where records go. */
void session_begin(void);

/* Emits the `end` record, flushes, and leaves with the gravest status. */
_Noreturn void session_end(enum shutdown how);
