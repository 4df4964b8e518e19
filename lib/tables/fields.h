/* The name=value fields of a table line, parsed into a struct as a list of specs directs. */
#pragma once

#include "lib/base/lines.h"
#include "lib/tables/event.h"

enum field_type {
    AS_FLAG,     /* bool */
    AS_NUMBER,   /* u64 */
    AS_SIZE,     /* u64; it may end in K, M or G */
    AS_RATE,     /* rate_t */
    AS_CHOICE,   /* an enum: the position among `names` */
    AS_TEXT,     /* const char * */
    AS_SET,      /* u64[], of `limit` bits */
    AS_FEATURES, /* u64: a bit for each of `names`, or else of the back-end's features */
};

/* A list of these ends with a NULL name. */
struct field_spec {
    const char *name;
    enum field_type type;
    size_t offset;
    unsigned limit; /* a set's members, or a number if this is not 0, are below it */
    bool required;
    const char *const *names; /* ends with NULL */
};

struct field_parser {
    struct arena *arena;
    const struct backend *backend; /* for features and terms */
    const struct field_spec *specs;
    void *into;
    struct event *terms_into; /* if not NULL, the back-end's terms are fields too */
    u64 features;             /* those that the tables have given so far */
};

/* Reports the first field that is unknown, repeated, malformed or missing. It cuts the words. */
bool fields_parse(const struct field_parser *parser, char **words, size_t count);

/* Finds a word in a list that ends with NULL. Returns NULL, or what is wrong. */
const char *choice_parse(struct arena *arena, const char *const *names, const char *word,
                         unsigned *choice);

/* Checks a `format N` line. */
bool format_line_check(const word_list *words);
