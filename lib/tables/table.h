/* The events, rules and errata of one PMU, merged from tables. docs/tables.md has the format. */
#pragma once

#include "lib/base/platform.h"
#include "lib/tables/event.h"

#define TABLE_FORMAT    1
#define SAME_CODES      4
#define LIMIT_BAD_LINES 20
#define LONGEST_NAME    127

enum rule_kind {
    RULE_LIMIT,
    RULE_SAME,
    RULE_EXTRA,
    RULE_PAIR,
    RULE_FILTER,
    RULE_REFUSE,
};

/* Applies to the configs whose `mask` bits lie between `first` and `last`. */
struct rule {
    enum rule_kind kind;
    unsigned source;
    u64 mask, first, last;
    u64 counters;          /* limit */
    u64 codes[SAME_CODES]; /* same */
    size_t code_count;
    bool alone;         /* extra */
    u64 address, bits;  /* extra; a filter has bits too */
    u64 fallback;       /* filter */
    const char *reason; /* refuse */
};

struct erratum {
    const char *id, *event, *benchmarks, *source;
    u64 steppings;
    rate_t under, over;
};

/* Start with `arena`, and the back-end and name in `pmu`. */
struct table {
    struct arena *arena;
    struct pmu pmu; /* as the tables describe it */
    u64 broken;     /* counters that must not be used, although the hardware has them */
    VEC(struct event) events;
    VEC(struct rule) rules;
    VEC(struct erratum) errata;
    VEC(const char *) prefixes; /* that other tools put before these names */
    VEC(struct event) repeated; /* lines that a later line of the same table overrode */
    unsigned sources;
    u64 hash; /* of every word read, so line endings and comments do not change it */
    uint32_t *index;
    size_t index_size;
    struct uncore *uncore; /* in a core's table: its types of box, each with a table; or NULL */
    struct box_type *box;  /* in one of those: the type */
    bool beneath;          /* lines only add to what is there, and never override it */
};

/* Adds a table's lines, reporting each bad one. The good ones are added even then. */
bool table_load(struct table *table, const char *name, struct bytes content);

/* The same for one line, which is cut up. Errors name the current place. */
bool table_load_line(struct table *table, char *line);

/* Whether a line that starts with this word belongs in a table. */
bool table_is_keyword(const char *word);

/* Adds the event, or overrides the one of that name. */
void table_put(struct table *table, struct event event);

const struct event *table_find(const struct table *table, const char *name);

/* "generic NAME none" leaves the name in the table, but only to hide it. */
bool event_is_withdrawn(const struct event *event);

/* Follows a generic name to its encoding. False if it leads nowhere. */
bool table_resolve(const struct table *table, const struct event *event, struct event *resolved);

bool rule_covers(const struct rule *rule, u64 config);

/* The rule of that kind that governs this config, or NULL. */
const struct rule *table_rule(const struct table *table, enum rule_kind kind, u64 config);

/* The line that forbids this config, or NULL. */
const struct rule *table_refusal(const struct table *table, u64 config);

/* The tables in events/, which the build embeds. The list ends with a NULL name. */
struct builtin_table {
    const char *name;
    struct bytes content;
};

extern const struct builtin_table builtin_tables[];
