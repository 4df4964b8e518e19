/* Choosing what `validate` judges. */
#pragma once

#include "lib/base/lines.h"
#include "lib/measure/target.h"

struct subject {
    struct request request; /* its event carries the claim */
    const char *claim_name;
    const char *obstacle; /* why this CPU cannot count it, or NULL */
    size_t row;           /* in the survey */
    size_t second_row;    /* in the survey of suspects on other counters, plus one */
};

typedef VEC(struct subject) subject_list;

/* Start with `arena`, `target` and `every_counter`. */
struct subjects {
    struct arena *arena;
    const struct target *target;
    bool every_counter;
    subject_list list; /* of the core */
    subject_list of_boxes;
    bool boxes_too;   /* some pattern was meant for them */
    size_t unclaimed; /* events that were asked for but claim nothing */
};

/* The claimed events that match any pattern, or all of the core's, family by family. */
bool subjects_from_table(struct subjects *subjects, const word_list *patterns);

/* "QUANTITY=EVENT", where the quantity may be given by an event's name. */
bool subjects_add_claim(struct subjects *subjects, const char *text);

/* A sum of quantities, or what the table's event of that name claims. A mistake is reported. */
bool claim_parse(struct arena *arena, const struct table *table, const char *text,
                 quantity_set *claim);
