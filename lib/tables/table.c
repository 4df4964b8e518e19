#include "lib/tables/table.h"

#include "lib/base/text.h"
#include "lib/tables/masks.h"
#include "lib/tables/terms.h"

#define LONGEST_CHAIN 8 /* of generic names; it also ends a circle */

/* The slot that holds the name's position plus one, or the empty one where it would go. */
static uint32_t *index_slot(const struct table *table, const char *name)
{
    size_t mask = table->index_size - 1;

    for (size_t i = text_hash(name) & mask;; i = (i + 1) & mask) {
        uint32_t *slot = &table->index[i];

        if (!*slot || text_equal(table->events.at[*slot - 1].name, name))
            return slot;
    }
}

static void grow_index(struct table *table)
{
    table->index_size = MAX(2 * table->index_size, 256);
    table->index = ARENA_NEW(table->arena, uint32_t, table->index_size);
    for (size_t i = 0; i < table->events.count; i++)
        *index_slot(table, table->events.at[i].name) = (uint32_t)i + 1;
}

void table_put(struct table *table, struct event event)
{
    if (2 * table->events.count >= table->index_size)
        grow_index(table);

    uint32_t *slot = index_slot(table, event.name);
    event.source = table->sources;
    if (!*slot) {
        vec_push(table->arena, &table->events, event);
        *slot = (uint32_t)table->events.count;
        return;
    }

    struct event *old = &table->events.at[*slot - 1], meant;
    if (old->source == event.source)
        vec_push(table->arena, &table->repeated, *old);
    if (!event.claim_given && table_resolve(table, old, &meant)) {
        event.claim = meant.claim;
        event.claim_given = meant.claim_given;
    }
    if (!event.desc)
        event.desc = old->desc;
    if (!event.errata && event.config == old->config)
        event.errata = old->errata;
    event.has_masks = old->has_masks;
    *old = event;
}

bool event_is_withdrawn(const struct event *event)
{
    return event->target && text_equal(event->target, "none");
}

const struct event *table_find(const struct table *table, const char *name)
{
    uint32_t position = table->index_size ? *index_slot(table, name) : 0;
    const struct event *event = position ? &table->events.at[position - 1] : NULL;

    return event && !event_is_withdrawn(event) ? event : NULL;
}

bool table_resolve(const struct table *table, const struct event *event, struct event *resolved)
{
    *resolved = *event;
    for (unsigned step = 0; resolved->target; step++) {
        const struct event *found = table_look_up(table, resolved->target, NULL);
        struct event next = found ? *found : raw_event(0);

        if (step == LONGEST_CHAIN || (!found && !parse_raw(resolved->target, &next.config)))
            return false;
        next.name = event->name;
        next.place = event->place;
        next.needs |= resolved->needs;
        if (resolved->desc)
            next.desc = resolved->desc;
        if (resolved->claim_given) {
            next.claim = resolved->claim;
            next.claim_given = true;
        }
        *resolved = next;
    }
    return true;
}

bool rule_covers(const struct rule *rule, u64 config)
{
    u64 code = config & rule->mask;

    for (size_t i = 0; i < rule->code_count; i++) {
        if (rule->codes[i] == code)
            return true;
    }
    return !rule->code_count && code >= rule->first && code <= rule->last;
}

const struct rule *table_rule(const struct table *table, enum rule_kind kind, u64 config)
{
    const struct rule *best = NULL;

    vec_for_each (rule, &table->rules) {
        if (rule->kind == kind && (!best || rule->source > best->source) &&
            rule_covers(rule, config))
            best = rule;
    }
    return best;
}

const struct rule *table_refusal(const struct table *table, u64 config)
{
    const struct rule *rule = table_rule(table, RULE_REFUSE, config);

    return rule && !text_equal(rule->reason, "none") ? rule : NULL;
}
