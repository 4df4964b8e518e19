/* Inside the table parser. Each kind of line has a function, which reports what is wrong with it.
 */
#pragma once

#include "lib/tables/fields.h"
#include "lib/tables/table.h"

struct loader {
    struct table *root;  /* the core's */
    struct table *table; /* that one, or a box's */
    word_list words;
    bool other_pmu; /* the lines are for another core type, or an unknown box */
};

/* Parses the words from `first` on. */
bool loader_fields(struct loader *loader, const struct field_spec *specs, void *into,
                   struct event *terms_into, size_t first);

bool load_event(struct loader *loader);
bool load_mask(struct loader *loader);
bool load_prefix(struct loader *loader);
bool load_generic(struct loader *loader);

bool load_limit(struct loader *loader);
bool load_extra(struct loader *loader);
bool load_pair(struct loader *loader);
bool load_refuse(struct loader *loader);
bool load_filter(struct loader *loader);
bool load_same(struct loader *loader);
bool load_erratum(struct loader *loader);
