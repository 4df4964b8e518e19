#pragma once

#include "lib/base/platform.h"

/* Runs scripts/assemble, from beside the program's folder, on the source. Reports a failure. */
bool assemble(struct arena *arena, const char *source, struct bytes *code);
