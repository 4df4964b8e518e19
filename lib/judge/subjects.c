#include "lib/judge/subjects.h"

#include "lib/base/format.h"
#include "lib/pmu/demand.h"
#include "lib/tables/box_names.h"
#include "lib/tables/syntax.h"
#include "lib/tables/terms.h"

static void add(struct subjects *subjects, struct request request, const char *claim_name,
                const char *obstacle)
{
    const struct table *table = request.box ? &request.box->table : &subjects->target->table;
    const struct pmu *pmu = request.box ? &table->pmu : &subjects->target->pmu;
    subject_list *list = request.box ? &subjects->of_boxes : &subjects->list;
    struct subject subject = {request, claim_name, .obstacle = obstacle};
    struct demand demand = {0};

    /* A twin code on another counter would prove nothing about this one. */
    subject.request.event.literal = true;
    if (!subject.obstacle)
        subject.obstacle = event_obstacle(subjects->arena, pmu, &request.event);
    if (!subject.obstacle)
        subject.obstacle = demand_build(subjects->arena, table, pmu, &subject.request, &demand);

    if (subject.obstacle || !subjects->every_counter) {
        vec_push(subjects->arena, list, subject);
        return;
    }
    for_each_bit (counter, demand_counters(&demand)) {
        subject.request.only = BIT(counter);
        vec_push(subjects->arena, list, subject);
    }
}

static const struct named_quantity *family_named(const char *name)
{
    for (size_t i = 0; i < family_count; i++) {
        if (text_equal(families[i].name, name))
            return &families[i];
    }
    return NULL;
}

static bool matches(const char *pattern, const struct table *table, const struct event *event)
{
    const struct named_quantity *family = family_named(pattern);

    /* An event with no claim may belong to any family of its kind of PMU. */
    if (family && !event->claim)
        return !table->box == !(family->set & QS_DRAM);
    if (table->box && text_equal(pattern, table->pmu.name))
        return true;
    return family ? family_of(event->claim) == family : text_matches(pattern, event->name);
}

static bool check_pattern(struct subjects *subjects, const char *pattern)
{
    const struct table *table = &subjects->target->table;
    struct suggestion suggestion = {.typed = pattern};
    const struct named_quantity *family = family_named(pattern);
    const struct table *part;

    if (family && !(family->set & QS_DRAM))
        return true;
    subjects->boxes_too |= uncore_is_meant(table, pattern);
    if (family)
        return table->uncore || cannot_measure("no table describes this processor's boxes, so none "
                                               "is touched; give one with --table");
    for_each_part (part, table) {
        vec_for_each (event, &part->events) {
            if (!event_is_withdrawn(event) && matches(pattern, part, event))
                return true;
        }
    }
    for (size_t i = 0; i < family_count; i++)
        suggestion_offer(&suggestion, families[i].name);
    return bad_input("no event or family matches '%s'%s", pattern,
                     suggestion_text(subjects->arena, &suggestion,
                                     event_suggestion(subjects->arena, table, pattern)));
}

/* Adds the wanted events of one family, generic names or vendor's. With no family it counts. */
static void add_family(struct subjects *subjects, const struct table *table,
                       const word_list *patterns, const struct named_quantity *family, bool generic)
{
    vec_for_each (written, &table->events) {
        struct event event;
        bool wanted = !patterns->count;

        if (!!written->target != generic || event_is_withdrawn(written))
            continue;
        bool resolved = table_resolve(table, written, &event);
        vec_for_each (pattern, patterns)
            wanted |= matches(*pattern, table, &event);
        if (!wanted || family_of(event.claim) != family)
            continue;

        struct request request = request_for(written->name, event);
        request.box = table->box;
        request.instances = ALL_INSTANCES;
        if (!family)
            subjects->unclaimed++;
        else
            add(subjects, request,
                written->target ? written->name : quantity_name(subjects->arena, event.claim),
                resolved ? NULL : "no table defines the event that it stands for");
    }
}

bool subjects_from_table(struct subjects *subjects, const word_list *patterns)
{
    const struct table *part;

    vec_for_each (pattern, patterns) {
        if (!check_pattern(subjects, *pattern))
            return false;
    }
    for_each_part (part, &subjects->target->table) {
        for (size_t i = 0; i <= family_count && (subjects->boxes_too || !part->box); i++) {
            add_family(subjects, part, patterns, i < family_count ? &families[i] : NULL, true);
            add_family(subjects, part, patterns, i < family_count ? &families[i] : NULL, false);
        }
    }
    return true;
}

/* What perf's generic names mean, for a CPU whose tables do not say: a new part has no such lines.
 */
static const struct {
    const char *name, *quantity;
} portable_claims[] = {
    {"branch-instructions", "branches"},
    {"dtlb-loads", "loads"},
    {"dtlb-stores", "stores"},
    {"dtlb-load-misses", "load-walks"},
    {"dtlb-store-misses", "store-walks"},
    {"l1-dcache-loads", "loads"},
    {"l1-dcache-stores", "stores"},
    {"l1-dcache-load-misses", "l1-load-misses"},
    {"llc-loads", "l2-load-misses"},
    {"llc-load-misses", "loads-from-memory"},
};

bool claim_parse(struct arena *arena, const struct table *table, const char *text,
                 quantity_set *claim)
{
    const char *wrong = quantity_parse(arena, text, claim);
    const struct box_type *box =
        wrong && !table_find(table, text) ? box_type_of_event(table, text) : NULL;
    const struct table *owner = box ? &box->table : table;
    const struct event *named = table_find(owner, text);
    struct suggestion suggestion = {.typed = text};
    struct event event;

    if (!wrong)
        return true;
    if (named && table_resolve(owner, named, &event) && event.claim) {
        *claim = event.claim;
        return true;
    }
    for (size_t i = 0; i < ARRAY_SIZE(portable_claims); i++) {
        if (text_equal(portable_claims[i].name, text))
            return !quantity_parse(arena, portable_claims[i].quantity, claim);
        suggestion_offer(&suggestion, portable_claims[i].name);
    }
    if (named)
        return bad_input("'%s' claims no quantity; see 'list quantities'", text);

    for (size_t i = 0; i < named_quantity_count; i++)
        suggestion_offer(&suggestion, named_quantities[i].name);
    vec_for_each (generic, &table->events) {
        if (generic->target && table_resolve(table, generic, &event) && event.claim)
            suggestion_offer(&suggestion, generic->name);
    }
    if (!suggestion.best || strchr(text, '+'))
        return bad_input("%s", wrong);
    return bad_input("unknown quantity '%s'%s", text, suggestion_text(arena, &suggestion, ""));
}

bool subjects_add_claim(struct subjects *subjects, const char *text)
{
    const struct target *target = subjects->target;
    char *events = text_copy(subjects->arena, text);
    const char *name = text_split(&events, '=');
    request_list requests = {0};
    quantity_set claim;

    if (!events)
        return bad_input("--claim takes QUANTITY=EVENT, such as branches=r00c4, not '%s'", text);
    if (!claim_parse(subjects->arena, &target->table, name, &claim) ||
        !events_parse(subjects->arena, &target->table, &target->pmu, events, &requests))
        return false;
    vec_for_each (request, &requests) {
        if (request->box && request->instances != ALL_INSTANCES)
            return bad_input("a claim is about the sum of a socket's boxes, since each sees only "
                             "its share; in '%s', name them all as %s",
                             request->text, box_type_name(request->box));
        request->event.claim = claim;
        request->group = 0;
        add(subjects, *request, name, NULL);
    }
    return true;
}
