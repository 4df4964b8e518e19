/* perf's event strings: names, raw codes, pmu/terms/, {groups} and :modifiers. */
#pragma once

#include "lib/tables/table.h"

#define LIMIT_EVENTS 65536

/* Appends what the string asks for, or reports the first mistake in it. */
bool events_parse(struct arena *arena, const struct table *table, const struct pmu *pmu,
                  const char *text, request_list *requests);

/* "; did you mean ...?" for a name that the table lacks, or a pointer to `list`. */
const char *event_suggestion(struct arena *arena, const struct table *table, const char *name);
