/* All that the tables give to a scan's result: names, and an order among codes that tie. */
#pragma once

#include "lib/tables/table.h"

/* In rising order of precedence. */
enum precedence {
    UNDOCUMENTED,
    DOCUMENTED,
    DOCUMENTED_CLAIM,   /* with a claim of the very quantity */
    DOCUMENTED_GENERIC, /* and as a generic name */
    DOCUMENTED_ASKED,   /* under the name that the user gave */
};

struct code_name {
    u64 code;
    const char *name;
    enum precedence precedence;
    bool generic;
};

/* Sorted by code. */
typedef VEC(struct code_name) name_index;

name_index names_build(struct arena *arena, const struct table *table,
                       const struct quantities *quantities, struct sum claim, const char *asked);

enum precedence names_precedence(const name_index *index, u64 code);

typedef VEC(const char *) text_list;

/* The vendor's names, then the generic ones. */
text_list names_of(struct arena *arena, const name_index *index, u64 code);
