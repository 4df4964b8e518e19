#include "lib/judge/claim.h"

#include "lib/base/text.h"
#include "lib/tables/box_names.h"

/* What perf's generic names mean, where the tables do not say, as for a new part. */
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
                 struct sum *claim)
{
    const char *wrong = sum_parse(arena, &table->quantities, text, claim);
    const struct box_type *box =
        wrong && !table_find(table, text) ? box_type_of_event(table, text) : NULL;
    const struct table *owner = box ? &box->table : table;
    const struct event *named = table_find(owner, text);
    struct suggestion suggestion = {.typed = text};
    struct event event;

    if (!wrong)
        return true;
    if (named && table_resolve(owner, named, &event) && event.claim.count) {
        *claim = event.claim;
        return true;
    }
    for (size_t i = 0; i < ARRAY_SIZE(portable_claims); i++) {
        if (text_equal(portable_claims[i].name, text))
            return !sum_parse(arena, &table->quantities, portable_claims[i].quantity, claim);
        suggestion_offer(&suggestion, portable_claims[i].name);
    }
    if (named)
        return bad_input("'%s' claims no quantity; see 'list quantities'", text);

    vec_for_each (quantity, &table->quantities.list)
        suggestion_offer(&suggestion, quantity->name);
    vec_for_each (generic, &table->events) {
        if (generic->target && table_resolve(table, generic, &event) && event.claim.count)
            suggestion_offer(&suggestion, generic->name);
    }
    if (!suggestion.best || strchr(text, '+') || strchr(text, '*'))
        return bad_input("%s", wrong);
    return bad_input("unknown quantity '%s'%s", text, suggestion_text(arena, &suggestion, ""));
}
