/* A relation is judged on every benchmark, and passes only if both its sides were seen to move. */
#pragma once

#include "lib/judge/verdict.h"

struct relation_subject {
    const struct relation *relation;
    request_list requests; /* one for each term that has an event */
    const char *obstacle;  /* why this CPU cannot count them, or NULL */
    row_list rows;         /* likewise, once they are in a survey */
};

/* Finds its events. One that this CPU lacks is an obstacle, and no error. */
struct relation_subject relation_prepare(struct arena *arena, const struct target *target,
                                         const struct relation *relation);

/* Adds its rows. They share a pass if they fit in one, as the group of this number. */
void relation_add_rows(struct relation_subject *subject, const struct survey *survey,
                       row_list *rows, unsigned group);

/* In its checks, the left side is what was measured, and the right side what was expected. */
struct judgement relation_judge(struct arena *arena, const struct survey *survey,
                                const struct relation_subject *subject);
