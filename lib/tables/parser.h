/* Inside the parser of event strings. */
#pragma once

#include "lib/base/text.h"
#include "lib/tables/syntax.h"

struct parser {
    struct arena *arena;
    const struct table *table;
    const struct pmu *pmu;
    request_list *requests;
    const char *whole, *next;
    const struct table *root; /* `table` and `pmu` are a box's while its event is parsed */
};

static inline bool accept(struct parser *parser, char c)
{
    bool found = *parser->next == c;

    parser->next += found;
    return found;
}

static inline char *take_until(struct parser *parser, const char *stops)
{
    const char *start = parser->next;

    while (!strchr(stops, *parser->next))
        parser->next++;
    return text_slice(parser->arena, start, (size_t)(parser->next - start));
}

static inline void skip_spaces(struct parser *parser)
{
    while (accept(parser, ' '))
        continue;
}

static inline bool expected(const struct parser *parser, const char *what)
{
    if (!*parser->next)
        return bad_input("'%s' ends where %s should follow", parser->whole, what);
    return bad_input("expected %s at '%s'", what, parser->next);
}

/* Each of these reports its mistakes. */

/* The rest of the event that begins with `head`, and with a slash if `slashed`. */
bool parse_head(struct parser *parser, const char *head, bool slashed, struct request *request);

/* Letters such as "uk", up to any of `stops`. */
bool parse_modifiers(struct parser *parser, const char *stops, enum rings *rings);
