/* A formula is a metric whose names have been looked up for one target. */
#pragma once

#include "lib/judge/grade.h"
#include "lib/tables/expression.h"

#define LIMIT_INPUTS     4096  /* different events, in the formulas of one command */
#define LIMIT_REFERENCES 255   /* other metrics that one needs, however indirectly */
#define LIMIT_OWN_INPUTS 256   /* in it and those */
#define LIMIT_NODES      16384 /* likewise */

/* A value, or why there is none. */
struct outcome {
    struct real value;
    const char *missing;
};

enum input_kind {
    INPUT_SECONDS,
    INPUT_TICKS, /* of the TSC */
    INPUT_TICK_RATE,
    INPUT_SOCKETS,
    INPUT_EVENT,
};

/* Something that must be measured. The formulas that use it share it. */
struct input {
    enum input_kind kind;
    size_t number;          /* below formula_book_inputs() */
    struct request request; /* of an event */
    const char *obstacle;   /* why it cannot be counted, or NULL */
    bool unknown;           /* that is because no table has the name */
    enum grade grade;

    /* The caller sets these before it evaluates a formula. */
    struct outcome outcome;
    unsigned sources; /* the boxes that were added up */
};

typedef VEC(struct input *) input_list;

struct formula {
    const struct metric *metric;
    const char *obstacle; /* why it cannot be had here, or NULL */
    bool faulty;          /* that is a mistake in the tables, whatever the CPU */
    /* With those of the metrics that it refers to, but not those of a branch that is ruled out. */
    input_list inputs;
    const struct input *weakest; /* the first of its events with the lowest grade, or NULL */
};

struct formula_book;

/* Reads the catalogue's metrics. NULL if an error was reported. */
struct formula_book *formula_book_open(struct arena *arena, const struct target *target);

const struct metrics *formula_book_metrics(const struct formula_book *book);
size_t formula_book_inputs(const struct formula_book *book);

/* The metric is one of the book's. It is parsed when first asked for. */
const struct formula *formula_of(struct formula_book *book, const struct metric *metric);

/* Reports its obstacle as bad input, at its line if it is faulty. */
bool formula_report(const struct formula_book *book, const struct formula *formula);

/* NULL for a formula with no event. */
const char *formula_grade_name(const struct formula *formula);

/* With the metric's scale applied. It must have no obstacle. */
struct outcome formula_evaluate(const struct formula *formula);
