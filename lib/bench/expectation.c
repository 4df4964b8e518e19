#include "lib/bench/expectation.h"

#include "lib/base/sort.h"

/* Wrong-path and prefetch traffic grows with the run, so no slope cancels it. */
#define TOLERANCE PERCENT(5)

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

static size_t subject_of(const struct statement *single)
{
    return single->sum.at->quantity;
}

/* The later of two statements of a quantity comes first. */
static bool single_before(const void *left, const void *right)
{
    const struct statement *a = *(struct statement *const *)left;
    const struct statement *b = *(struct statement *const *)right;

    return subject_of(a) != subject_of(b) ? subject_of(a) < subject_of(b) : a > b;
}

void expectation_settle(struct arena *arena, struct expectation *expectation)
{
    statement_list all = {0}, settled = {0};
    VEC(struct statement *) order = {0};

    /* A part of a stated sum has lost its default, and is at most that sum. */
    vec_for_each (sum, &expectation->sums) {
        vec_for_each (part, &sum->sum)
            vec_push(arena, &all, (struct statement){{part, 1}, {0, sum->range.high}, 0, sum->why});
    }
    vec_for_each (single, &expectation->singles)
        vec_push(arena, &all, *single);
    vec_for_each (single, &all)
        vec_push(arena, &order, single);
    sort(order.at, order.count, sizeof(void *), single_before);
    vec_for_each (single, &order) {
        if (single == order.at || subject_of(*single) != subject_of(single[-1]))
            vec_push(arena, &settled, **single);
    }
    expectation->singles = settled;
}

/* What the benchmark states of a quantity, or its default does. NULL if neither says anything. */
static const struct statement *stated_for(const struct expectation *expectation,
                                          const struct addend *addend)
{
    static const struct statement none;
    const struct quantity *quantity = quantity_of(expectation->quantities, addend);
    const statement_list *singles = &expectation->singles;

    if (quantity->absent)
        return &none;
    for (size_t low = 0, high = singles->count; low < high;) {
        size_t middle = (low + high) / 2;

        if (subject_of(&singles->at[middle]) == addend->quantity)
            return &singles->at[middle];
        if (subject_of(&singles->at[middle]) < addend->quantity)
            low = middle + 1;
        else
            high = middle;
    }
    return quantity->zero_by_default && (expectation->builtin || !quantity->builtin) ? &none : NULL;
}

/* Stops at UNBOUNDED. */
static rate_t add_product(rate_t total, rate_t rate, rate_t times)
{
    return rate >= UNBOUNDED ? UNBOUNDED : MIN(total + rate_times(rate, times), UNBOUNDED);
}

/* A part that has no count of its own, and no default, is at most its whole. */
static struct statement single_for(const struct expectation *expectation,
                                   const struct addend *addend)
{
    const struct quantity *quantity = quantity_of(expectation->quantities, addend);
    const struct statement *stated = stated_for(expectation, addend);
    rate_t most = 0;

    if (stated)
        return *stated;
    if (quantity->zero_by_default || !quantity->whole.count)
        return (struct statement){.range = OPEN_RANGE};
    vec_for_each (part, &quantity->whole) {
        stated = stated_for(expectation, part);
        most = add_product(most, stated ? stated->range.high : UNBOUNDED, part->times);
    }
    return (struct statement){.range = {0, most},
                              .why = most ? "a part is at most its whole" : NULL};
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
        struct range range = single_for(expectation, part).range;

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

bool expectation_bounds(const struct expectation *expectation, struct sum sum,
                        struct bounds *bounds)
{
    struct range ideal = {0, 0};
    rate_t nominal = 0, ceiling = 0;
    const char *why = NULL;
    bool exact = true;

    vec_for_each (addend, &sum) {
        const struct quantity *quantity = quantity_of(expectation->quantities, addend);
        struct statement single = single_for(expectation, addend);

        ideal.high = add_product(ideal.high, single.range.high, addend->times);
        if (!addend->optional) {
            ideal.low = add_product(ideal.low, single.range.low, addend->times);
            nominal = add_product(nominal, quantity->by_product ? single.range.low : single.nominal,
                                  addend->times);
        }
        if (!quantity->exact && !quantity->absent) {
            exact = false;
            ceiling = MAX(ceiling, rate_times(quantity->ceiling, addend->times));
        }
        why = why ? why : single.why;
    }

    bool closed = ideal.high < UNBOUNDED;
    ideal.low += total_gain(expectation, sum, false);
    ideal.high -= closed ? total_gain(expectation, sum, true) : 0;
    *bounds = (struct bounds){MAX(MIN(nominal, ideal.high), ideal.low), ideal, ideal,
                              ideal.low == ideal.high ? NULL : why};
    if (!exact) {
        /* A few stray counts in the short run tilt the slope of nothing below zero. */
        bounds->allowed.low -= ideal.low ? rate_times(ideal.low, TOLERANCE) : ceiling;
        bounds->allowed.high += closed ? rate_times(ideal.high, TOLERANCE) + ceiling : 0;
    }
    return closed;
}

bool expectation_forces(const struct expectation *expectation, struct sum sum)
{
    struct bounds bounds;

    expectation_bounds(expectation, sum, &bounds);
    return bounds.ideal.low > 0;
}
