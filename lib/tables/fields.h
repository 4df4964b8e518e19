/* The name=value fields of a table line, parsed into a struct as a list of specs directs. */
#pragma once

#include "lib/base/lines.h"
#include "lib/tables/event.h"

enum field_type {
    AS_FLAG,     /* bool */
    AS_NUMBER,   /* u64 */
    AS_RATE,     /* rate_t */
    AS_TEXT,     /* const char * */
    AS_SET,      /* u64[], of `limit` bits */
    AS_FEATURES, /* u64 */
};

/* A list of these ends with a NULL name. */
struct field_spec {
    const char *name;
    enum field_type type;
    size_t offset;
    unsigned limit; /* a set's members, or a number if this is not 0, are below it */
    bool required;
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

/* Checks a `format N` line. */
bool format_line_check(const word_list *words);
