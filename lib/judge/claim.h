#pragma once

#include "lib/tables/table.h"

/* A sum of quantities, or what the table's event of that name claims. A mistake is reported. */
bool claim_parse(struct arena *arena, const struct table *table, const char *text,
                 struct sum *claim);
