/* Which event of a broken relation is at fault, as far as claims can say. */
#pragma once

#include "lib/judge/relation.h"

struct suspects {
    VEC(const char *) events; /* empty if the claims single out none */
    const char *text;         /* NULL if they say nothing */
};

/* `checks` are the relation's. */
struct suspects relation_suspects(struct arena *arena, const struct survey *survey,
                                  const struct relation_subject *subject, const check_list *checks);
