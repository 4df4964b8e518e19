/* The lists, groups and patterns of an event string, and the PMU that each event is for. */
#include "lib/tables/syntax.h"

#include "lib/tables/box_names.h"
#include "lib/tables/parser.h"
#include "lib/tables/terms.h"

static bool add(struct parser *parser, struct request request)
{
    if (parser->requests->count == LIMIT_EVENTS)
        return bad_input("more events than the limit of %d", LIMIT_EVENTS);
    vec_push(parser->arena, parser->requests, request);
    return true;
}

static bool add_matches_in(struct parser *parser, const struct table *table, const char *glob,
                           struct request like)
{
    const struct pmu *pmu = table->box ? &table->pmu : parser->pmu;

    like.box = table->box;
    vec_for_each (event, &table->events) {
        like.text = like.label = event->name;
        if (text_matches(glob, event->name) && table_resolve(table, event, &like.event) &&
            !event_obstacle(parser->arena, pmu, &like.event) &&
            !table_refusal(table, like.event.config) && !add(parser, like))
            return false;
    }
    return true;
}

/* A pattern stands for every matching event that can be counted. */
static bool add_matches(struct parser *parser, const char *glob, struct request like)
{
    size_t before = parser->requests->count;
    bool boxes_too = uncore_is_meant(parser->root, glob);
    const struct table *part;

    for_each_table (part, parser->root) {
        bool usable = !part->box || (boxes_too && !box_type_obstacle(part->box));

        if (usable && !add_matches_in(parser, part, glob, like))
            return false;
    }
    return parser->requests->count > before ||
           bad_input("no event that can be counted matches '%s'; see 'list'", glob);
}

/* If `*head` names a box or a box's event, turns the parser to that type of box. */
static bool enter_box(struct parser *parser, const char **head, bool slashed,
                      struct request *request)
{
    const struct box_type *type;
    s64 instance = -1;
    u64 code;

    if (table_find(parser->root, *head) || parse_raw(*head, &code) ||
        (slashed && text_after(*head, "cpu")))
        return true;
    if (slashed && (type = box_type_of_pmu(parser->root, *head, &instance))) {
        struct parser ahead = *parser;
        const char *first = take_until(&ahead, "=,/");

        if (*ahead.next != '=' && !table_find(&type->table, first))
            uncore_load_catalogue(parser->root);
        if (instance >= (s64)box_type_instances(type) && !box_type_obstacle(type))
            return bad_input("there is no '%s'; a socket's boxes of that type are numbered 0 to %u",
                             *head, (unsigned)box_type_instances(type) - 1);
        *head = box_type_name(type);
    } else if (!(type = box_type_of_event(parser->root, *head))) {
        return true;
    }
    request->box = type;
    request->instances = instance < 0 ? ALL_INSTANCES : BIT(instance % MAX_INSTANCES);
    parser->table = &type->table;
    parser->pmu = &type->table.pmu;
    return true;
}

static bool parse_request(struct parser *parser, unsigned group)
{
    struct request request = {
        .event = raw_event(0), .group = group, .only = ALL_COUNTERS, .instances = ALL_INSTANCES};
    const char *start = parser->next, *head = take_until(parser, ",{}:/ ");
    bool slashed = accept(parser, '/'), glob = !slashed && text_is_glob(head);

    if (!*head) {
        parser->next = start;
        return expected(parser, "an event");
    }
    if (!glob && (!enter_box(parser, &head, slashed, &request) ||
                  !parse_head(parser, head, slashed, &request)))
        return false;
    if ((accept(parser, ':') || (parser->next[-1] == '/' && !strchr(",{} ", *parser->next))) &&
        !parse_modifiers(parser, ",{} ", &request.rings))
        return false;
    if (glob)
        return add_matches(parser, head, request);

    request.text = text_slice(parser->arena, start, (size_t)(parser->next - start));
    if (!request.label)
        request.label = request.text;

    const char *obstacle = event_obstacle(parser->arena, parser->pmu, &request.event);
    return obstacle ? bad_input("cannot count '%s': %s", request.text, obstacle)
                    : add(parser, request);
}

static bool parse_event(struct parser *parser, unsigned group)
{
    struct parser own = *parser;
    bool good = parse_request(&own, group);

    parser->next = own.next;
    return good;
}

static bool parse_group(struct parser *parser, enum rings *rings)
{
    unsigned group = (unsigned)parser->requests->count + 1;

    do {
        skip_spaces(parser);
        if (!parse_event(parser, group))
            return false;
        skip_spaces(parser);
    } while (accept(parser, ','));
    if (!accept(parser, '}'))
        return expected(parser, "',' or '}'");
    return !accept(parser, ':') || parse_modifiers(parser, ",{} ", rings);
}

bool events_parse(struct arena *arena, const struct table *table, const struct pmu *pmu,
                  const char *text, request_list *requests)
{
    struct parser parser = {arena, table, pmu, requests, text, text, table};

    do {
        size_t first = requests->count;
        enum rings rings = 0;

        skip_spaces(&parser);
        if (accept(&parser, '{') ? !parse_group(&parser, &rings) : !parse_event(&parser, 0))
            return false;
        for (size_t i = first; i < requests->count; i++) {
            enum rings *own = &requests->at[i].rings;

            *own = *own | rings ? *own | rings : RINGS_ALL;
        }
        skip_spaces(&parser);
    } while (accept(&parser, ','));
    return !*parser.next || expected(&parser, "','");
}
