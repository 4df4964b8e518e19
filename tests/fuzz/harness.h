/* What the fuzz targets share. Each defines fuzz(). */
#pragma once

#include "lib/tables/table.h"

/* The arena is released afterwards. */
void fuzz(struct arena *arena, struct bytes input);

/* The built-in tables of some model, which the first byte of input chooses. */
const struct table *fuzz_table(struct bytes *input);

/* The input up to its first NUL, terminated. */
char *fuzz_text(struct arena *arena, struct bytes input);

/* Takes a list of events all the way to register programs. */
void fuzz_events(struct arena *arena, const struct table *table, const char *events);
