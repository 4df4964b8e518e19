/* The table line that gives a claim to events of an earlier line, and leaves their codes alone. */
#include "lib/base/text.h"
#include "lib/tables/loader.h"
#include "lib/tables/syntax.h"

static bool parse_claim(struct loader *loader, const char *text, struct sum *claim)
{
    struct table *root = loader->root;

    if (text_equal(text, "none"))
        return true;
    if (!loader_sum(loader, "claim", text, claim))
        return false;

    /* `lint` looks at an event where its code is given, which may be in another table. */
    const char *overlap = sum_overlap(root->arena, &root->quantities, *claim);
    return !overlap || bad_input("the claim %s", overlap);
}

/* A built-in table serves several models, with or without their catalogues. */
static bool check_names(const struct loader *loader, size_t count)
{
    const struct table *table = loader->table;

    for (size_t i = 1; i <= count && !loader->root->builtin; i++) {
        const char *name = loader->words.at[i];

        if (!table_find(table, name))
            return bad_input("no earlier line defines the event '%s'%s", name,
                             event_suggestion(table->arena, table, name));
    }
    return true;
}

bool load_claim(struct loader *loader)
{
    const word_list *words = &loader->words;
    struct table *table = loader->table;
    size_t count = words->count - 2;
    struct sum claim = {0};

    if (!check_names(loader, count) || !parse_claim(loader, words->at[count + 1], &claim))
        return false;
    for (size_t i = 1; i <= count; i++) {
        const struct event *found = table_find(table, words->at[i]);

        if (found) {
            struct event *event = &table->events.at[found - table->events.at];

            event->claim = claim;
            event->claim_given = true;
        }
    }
    return true;
}
