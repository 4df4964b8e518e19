/* perf's syntax for metrics, and what its operators mean. docs/metrics.md has the grammar. */
#pragma once

#include "lib/base/real.h"

#define LIMIT_NESTING 32 /* of brackets, signs and conditions */

enum operation {
    OP_NUMBER,
    /* These have a name. */
    OP_NAME,
    OP_LITERAL,
    OP_HAS_EVENT,
    OP_SOURCE_COUNT,
    /* These have one operand. */
    OP_COPY,
    OP_NEGATE,
    /* Two. */
    OP_OR,
    OP_XOR,
    OP_AND,
    OP_LESS,
    OP_GREATER,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_REMAINDER,
    OP_MIN,
    OP_MAX,
    OP_RATIO,
    /* Three, as they are written: A if CONDITION else B. */
    OP_IF,
};

struct node {
    enum operation operation;
    uint32_t operands[3]; /* the positions of earlier nodes */
    struct real number;
    const char *name; /* with its escapes undone, and '/' for '@' */
};

/* Each node follows its operands, so the last is the whole. */
typedef VEC(struct node) node_list;

static inline unsigned operand_count(enum operation operation)
{
    return (operation >= OP_COPY) + (operation >= OP_OR) + (operation >= OP_IF);
}

/* Tells a name with hyphens from a subtraction. With no function, each hyphen is a minus. */
struct name_test {
    bool (*is_name)(const void *context, const char *text);
    const void *context;
};

/* Returns NULL, or what is wrong. */
const char *expression_parse(struct arena *arena, const char *text, struct name_test test,
                             node_list *nodes);

/* For any operation of one operand or two. */
struct real operation_apply(enum operation operation, struct real a, struct real b);
