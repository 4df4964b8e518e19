#include "lib/bench/expectation.h"

/* Wrong-path and prefetch traffic grows with the run, so no slope cancels it. */
#define TOLERANCE PERCENT(5)

#define FIBONACCI_HASH 0x9e3779b9U

void expectation_add(struct arena *arena, struct expectation *expectation,
                     struct statement statement)
{
    statement_list *sums = &expectation->sums;
    size_t kept = 0;

    vec_for_each (earlier, sums) {
        if (!sum_equal(earlier->sum, statement.sum))
            sums->at[kept++] = *earlier;
    }
    sums->count = kept;
    if (statement_is_of_sum(&statement)) {
        /* It closes the parts that were left open before. */
        vec_for_each (single, &expectation->singles) {
            if (single->range.high == UNBOUNDED &&
                sum_find(statement.sum, single->sum.at->quantity))
                single->range.high = statement.range.high;
        }
        vec_push(arena, sums, statement);
        return;
    }
    for (struct sum parts = statement.sum; parts.count; parts.at++, parts.count--) {
        statement.sum = (struct sum){parts.at, 1};
        vec_push(arena, &expectation->singles, statement);
    }
}

struct single_entry {
    uint16_t quantity, single;
    bool used;
    bool in_sum; /* it is a part of a stated sum */
};

_Static_assert(LIMIT_QUANTITIES <= UINT16_MAX, "an entry holds a quantity's position");

/* The quantity's entry, or the unused one that it would take. */
static inline struct single_entry *entry_of(const struct expectation *expectation, size_t quantity)
{
    unsigned bits = expectation->entry_bits;
    uint32_t at = (uint32_t)quantity * FIBONACCI_HASH >> (32 - bits);

    while (expectation->entries[at].used && expectation->entries[at].quantity != quantity)
        at = (at + 1) & ((1U << bits) - 1);
    return &expectation->entries[at];
}

static void mark_notable(struct expectation *expectation, size_t quantity)
{
    expectation->notable[quantity / 64 % ARRAY_SIZE(expectation->notable)] |= BIT(quantity % 64);
}

void expectation_settle(struct arena *arena, struct expectation *expectation)
{
    statement_list *singles = &expectation->singles, *sums = &expectation->sums;
    size_t added = singles->count, most = added;

    vec_for_each (sum, sums)
        most += sum->sum.count;
    expectation->entry_bits = bit_length(most) + 1;
    expectation->entries = ARENA_NEW(arena, struct single_entry, 1U << expectation->entry_bits);

    singles->count = 0;
    for (size_t i = 0; i < added; i++) {
        size_t quantity = singles->at[i].sum.at->quantity;
        struct single_entry *entry = entry_of(expectation, quantity);

        if (!entry->used)
            *entry =
                (struct single_entry){(uint16_t)quantity, (uint16_t)singles->count++, .used = true};
        if (entry->single != i)
            singles->at[entry->single] = singles->at[i];
    }
    /* A part of a stated sum has lost its default, and is at most the last such sum. */
    for (size_t i = sums->at ? sums->count : 0; i--;) {
        const struct statement *sum = &sums->at[i];

        vec_for_each (part, &sum->sum) {
            struct single_entry *entry = entry_of(expectation, part->quantity);

            if (!entry->used) {
                *entry = (struct single_entry){(uint16_t)part->quantity, (uint16_t)singles->count,
                                               .used = true};
                vec_push(arena, singles,
                         (struct statement){{part, 1}, {0, sum->range.high}, 0, sum->why});
            }
            entry->in_sum = true;
            mark_notable(expectation, part->quantity);
        }
    }
    vec_for_each (single, singles) {
        if (single->range.high || single->why)
            mark_notable(expectation, single->sum.at->quantity);
        if (single->range.low || (single->range.high && single->range.high < UNBOUNDED))
            vec_push(arena, &expectation->causes, *single);
    }
}

/* What the benchmark states of a quantity, or its default does. NULL if neither says anything. */
static inline const struct statement *stated_for(const struct expectation *expectation,
                                                 const struct addend *addend)
{
    static const struct statement none;
    const struct quantity *quantity = quantity_of(expectation->quantities, addend);

    if (quantity->absent)
        return &none;

    const struct single_entry *entry = entry_of(expectation, addend->quantity);
    if (entry->used)
        return &expectation->singles.at[entry->single];
    return quantity->zero_by_default && (expectation->builtin || !quantity->builtin) ? &none : NULL;
}

/* Stops at UNBOUNDED. */
static rate_t add_product(rate_t total, rate_t rate, rate_t times)
{
    return rate >= UNBOUNDED ? UNBOUNDED : MIN(total + rate_times(rate, times), UNBOUNDED);
}

/* A part that has no count of its own, and no default, is at most its whole. */
static rate_t most_unstated(const struct expectation *expectation, const struct quantity *quantity)
{
    rate_t most = 0;

    if (quantity->zero_by_default || !quantity->whole.count)
        return UNBOUNDED;
    vec_for_each (part, &quantity->whole) {
        const struct statement *stated = stated_for(expectation, part);

        most = add_product(most, stated ? stated->range.high : UNBOUNDED, part->times);
    }
    return most;
}

static struct range range_for(const struct expectation *expectation, const struct addend *addend)
{
    const struct statement *stated = stated_for(expectation, addend);

    return stated ? stated->range
                  : (struct range){0, most_unstated(expectation,
                                                    quantity_of(expectation->quantities, addend))};
}

/* The addend of `sum` for this part, if it adds to the upper bound, or to the lower one. */
static const struct addend *addend_for(struct sum sum, const struct addend *part, bool upper)
{
    const struct addend *addend = sum_find(sum, part->quantity);

    return addend && (upper || !addend->optional) ? addend : NULL;
}

/* How much a statement of several quantities tightens the bound that their singles give `sum`. */
static rate_t gain_from(const struct expectation *expectation, const struct statement *stated,
                        struct sum sum, bool upper)
{
    rate_t inside = 0, outside = 0, times = 0;

    vec_for_each (part, &stated->sum) {
        const struct addend *addend = addend_for(sum, part, upper);
        struct range range = range_for(expectation, part);

        if (addend) {
            inside = add_product(inside, upper ? range.high : range.low, RATE_ONE);
            times = times ? MIN(times, addend->times) : addend->times;
        } else {
            outside = add_product(outside, upper ? range.low : range.high, RATE_ONE);
        }
    }
    return rate_times(
        MAX(upper ? inside + outside - stated->range.high : stated->range.low - inside - outside,
            0),
        times);
}

static bool share_addends(struct sum a, struct sum b, struct sum sum)
{
    vec_for_each (part, &a) {
        if (sum_find(b, part->quantity) && sum_find(sum, part->quantity))
            return true;
    }
    return false;
}

/* The gains of statements add up only while they are about different addends. */
static rate_t total_gain(const struct expectation *expectation, struct sum sum, bool upper)
{
    const statement_list *sums = &expectation->sums;
    rate_t total = 0;

    for (u64 left = low_bits((unsigned)sums->count); left;) {
        const struct statement *best = NULL;
        rate_t most = 0;

        for_each_bit (i, left) {
            rate_t gain = gain_from(expectation, &sums->at[i], sum, upper);

            best = gain > most ? &sums->at[i] : best;
            most = MAX(most, gain);
        }
        if (!best)
            break;
        total += most;
        for_each_bit (i, left)
            left &= share_addends(sums->at[i].sum, best->sum, sum) ? ~BIT(i) : ~0ULL;
    }
    return total;
}

static inline rate_t ceiling_of(const struct quantity *quantity, const struct addend *addend)
{
    return quantity->exact || quantity->absent ? -1 : rate_times(quantity->ceiling, addend->times);
}

rate_t sum_ceiling(const struct quantities *quantities, struct sum sum)
{
    rate_t ceiling = -1;

    vec_for_each (addend, &sum)
        ceiling = MAX(ceiling, ceiling_of(quantity_of(quantities, addend), addend));
    return ceiling;
}

bool expectation_bounds(const struct expectation *expectation, struct sum sum,
                        struct bounds *bounds)
{
    struct range ideal = {0, 0};
    rate_t nominal = 0, ceiling = -1;
    const char *why = NULL;
    bool in_sum = false;

    vec_for_each (addend, &sum) {
        const struct quantity *quantity = quantity_of(expectation->quantities, addend);

        ceiling = MAX(ceiling, ceiling_of(quantity, addend));
        if (expectation_ignores(expectation, addend->quantity))
            continue;

        const struct statement *stated = stated_for(expectation, addend);
        if (!stated) {
            rate_t most = most_unstated(expectation, quantity);

            ideal.high = add_product(ideal.high, most, addend->times);
            if (!why && most && !quantity->zero_by_default && quantity->whole.count)
                why = "a part is at most its whole";
            continue;
        }
        why = why ? why : stated->why;
        if (expectation->sums.count && (stated->sum.count || quantity->absent))
            in_sum |= entry_of(expectation, addend->quantity)->in_sum;
        if (!stated->range.high)
            continue;
        ideal.high = add_product(ideal.high, stated->range.high, addend->times);
        if (!addend->optional) {
            ideal.low = add_product(ideal.low, stated->range.low, addend->times);
            nominal = add_product(
                nominal, quantity->by_product ? stated->range.low : stated->nominal, addend->times);
        }
    }

    bool closed = ideal.high < UNBOUNDED;
    if (in_sum) {
        ideal.low += total_gain(expectation, sum, false);
        ideal.high -= closed ? total_gain(expectation, sum, true) : 0;
    }
    *bounds = (struct bounds){MAX(MIN(nominal, ideal.high), ideal.low), ideal, ideal,
                              ideal.low == ideal.high ? NULL : why};
    if (ceiling >= 0) {
        /* A few stray counts in the short run tilt the slope of nothing below zero. */
        bounds->allowed.low -= ideal.low ? rate_times(ideal.low, TOLERANCE) : ceiling;
        bounds->allowed.high += closed ? rate_times(ideal.high, TOLERANCE) + ceiling : 0;
    }
    return closed;
}

bool expectation_forces(const struct expectation *expectation, struct sum sum)
{
    bool touched = false;
    struct bounds bounds;

    vec_for_each (cause, &expectation->causes)
        touched |= cause->range.low && sum_find(sum, cause->sum.at->quantity);
    vec_for_each (stated, &expectation->sums)
        touched |= sum_meets(stated->sum, sum);
    if (touched)
        expectation_bounds(expectation, sum, &bounds);
    return touched && bounds.ideal.low > 0;
}
