/* Inside a formula: what looking up its names leaves for working it out. */
#pragma once

#include "lib/judge/formula.h"

/* What is known of one node. */
struct binding {
    bool needed;
    struct input *input;
    struct entry *reference;
    struct outcome outcome;
};

struct entry {
    struct formula formula; /* first, so that a pointer to it is one to the entry */
    enum {
        UNREAD,
        BINDING,
        BOUND,
    } state;
    node_list nodes;
    struct binding *bindings;
    size_t next;               /* the node to bind */
    VEC(struct entry *) steps; /* each after those that it refers to, and itself last */
    const struct entry *listed_by;
};
