/* Backtracks over the variants, and gives out counters by bipartite matching. */
#include "lib/pmu/pass.h"

#include "lib/base/format.h"

struct matching {
    u64 allowed[MAX_SLOTS];
    uint8_t owner[64];
    u64 taken, visited;
};

static bool assign(struct matching *matching, size_t slot)
{
    u64 free = matching->allowed[slot] & ~matching->taken;

    if (free) {
        matching->taken |= BIT(lowest_bit(free));
        matching->owner[lowest_bit(free)] = (uint8_t)slot;
        return true;
    }
    for (u64 rest; (rest = matching->allowed[slot] & ~matching->visited);) {
        unsigned counter = lowest_bit(rest);

        matching->visited |= BIT(counter);
        if (assign(matching, matching->owner[counter])) {
            matching->owner[counter] = (uint8_t)slot;
            return true;
        }
    }
    return false;
}

/* Slots from `chosen` on have no variant yet, so they may take a counter of any of theirs. */
static bool match_counters(struct pass *pass, size_t chosen)
{
    struct matching matching;

    matching.taken = 0;
    for (size_t i = 0; i < pass->count; i++) {
        const struct slot *slot = &pass->slots[i];

        matching.allowed[i] = i < chosen ? slot->variant->counters : demand_counters(slot->demand);
        for (size_t other = 0; other < chosen; other++) {
            const struct variant *theirs = pass->slots[other].variant;

            if (other != i)
                matching.allowed[i] &= ~theirs->excludes;
            if (other == i || theirs->companion != slot->demand->request->event.config)
                matching.allowed[i] &= ~theirs->companion_counter;
        }
        matching.visited = 0;
        if (!assign(&matching, i))
            return false;
    }
    for_each_bit (counter, matching.taken)
        pass->slots[matching.owner[counter]].counter = (unsigned)counter;
    return true;
}

static bool same_place(const struct share *a, const struct share *b)
{
    return reg_same(a->reg, b->reg) && (a->field == b->field || (a->field & b->field));
}

/* A register or field that the two need with different values, or NULL. */
static const struct share *clash(const struct variant *a, const struct variant *b)
{
    for (const struct share *x = a->shares; x < a->shares + a->share_count; x++) {
        for (const struct share *y = b->shares; y < b->shares + b->share_count; y++) {
            if (same_place(x, y) && x->value != y->value)
                return x;
        }
    }
    return NULL;
}

static bool choose(struct pass *pass, size_t index, bool with_counters)
{
    if (index == pass->count)
        return true;

    struct slot *slot = &pass->slots[index];
    /* What cannot be matched now cannot be later, so it pays to try only before a choice. */
    bool match = with_counters && (index + 1 == pass->count || slot[1].demand->variants.count > 1);

    vec_for_each (variant, &slot->demand->variants) {
        bool fits = true;

        slot->variant = variant;
        for (size_t other = 0; fits && other < index; other++)
            fits = !clash(variant, pass->slots[other].variant);
        if (fits && (!match || match_counters(pass, index + 1)) &&
            choose(pass, index + 1, with_counters))
            return true;
    }
    return false;
}

bool pass_solve(struct pass *pass)
{
    return pass->count <= MAX_SLOTS && choose(pass, 0, true);
}

/* Drops every event without which the rest still conflict. */
static struct pass smallest_conflict(struct arena *arena, const struct pass *pass)
{
    struct pass core = {ARENA_NEW(arena, struct slot, pass->count), MIN(pass->count, MAX_SLOTS)};

    memcpy(core.slots, pass->slots, core.count * sizeof(struct slot));
    for (size_t i = core.count; i-- > 0;) {
        struct slot dropped = core.slots[i];
        size_t after = (--core.count - i) * sizeof(struct slot);

        memmove(core.slots + i, core.slots + i + 1, after);
        if (pass_solve(&core)) {
            memmove(core.slots + i + 1, core.slots + i, after);
            core.slots[i] = dropped;
            core.count++;
        }
    }
    return core;
}

typedef VEC(struct share) share_list;

static void note_clashes(struct arena *arena, const struct variant *variant,
                         const struct demand *other, share_list *clashes)
{
    vec_for_each (theirs, &other->variants) {
        const struct share *share = clash(variant, theirs);
        bool known = !share;

        vec_for_each (earlier, clashes)
            known = known || same_place(earlier, share);
        if (!known)
            vec_push(arena, clashes, *share);
    }
}

/* The registers and fields over which the first event clashes with the others. */
static const char *contested(struct arena *arena, const struct pass *pass)
{
    struct buffer names = {.arena = arena};
    share_list clashes = {0};

    vec_for_each (variant, &pass->slots[0].demand->variants) {
        for (size_t other = 1; other < pass->count; other++)
            note_clashes(arena, variant, pass->slots[other].demand, &clashes);
    }
    vec_for_each (share, &clashes)
        buffer_item(&names, " or ", share->name ? share->name : reg_text(arena, share->reg));
    return buffer_text(&names);
}

const char *pass_explain(struct arena *arena, const struct pmu *pmu, const struct pass *pass)
{
    struct pass core = smallest_conflict(arena, pass);
    struct buffer names = {.arena = arena};
    const struct request *alone = NULL, *rationed = NULL;
    u64 counters = 0, needed = 0;

    for (size_t i = 0; i < core.count; i++) {
        const struct demand *demand = core.slots[i].demand;

        buffer_item(&names, i + 1 < core.count ? ", " : " and ", demand->request->text);
        counters |= demand_counters(demand);
        needed += 1 + demand->variants.at[0].paired + !!demand->variants.at[0].companion;
        vec_for_each (variant, &demand->variants)
            counters |= variant->companion_counter;
        if (demand->variants.at[0].paired)
            counters |= demand_counters(demand) << 1;
        if (demand->variants.at[0].excludes == GENERAL_COUNTERS)
            alone = demand->request;
        if (demand->ration)
            rationed = demand->request;
    }

    if (!choose(&core, 0, false))
        return format(arena, "%s each need their own value in %s", names.text,
                      contested(arena, &core));
    if (alone)
        return format(arena, "%s conflict, since %s must be alone on the general counters",
                      names.text, alone->text);
    if (rationed && needed > pmu->ration.most)
        return format(arena, "%s need %llu counters, but %s gives only %u to a pass that has %s",
                      names.text, needed, pmu_holder(pmu), pmu->ration.most, rationed->text);
    return format(arena, "%s need %llu counters but can use only %s%s", names.text, needed,
                  counter_names(arena, pmu->backend, counters),
                  pmu->held ? format(arena, " while %s holds others", pmu_holder(pmu)) : "");
}
