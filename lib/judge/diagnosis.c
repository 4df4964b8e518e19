#include "lib/judge/diagnosis.h"

#include "lib/base/text.h"

/* One wild benchmark must not outweigh all the others. */
#define WORST_MISFIT (2 * RATE_ONE)

#define CLEAR_SIGNAL PERCENT(5)
#define LARGEST_RATE (1000 * RATE_ONE)
#define MOST_MOVABLE 256

struct evidence {
    struct arena *arena;
    const struct survey *survey;
    const struct row *row;
    const struct quantities *quantities;
    position_list benchmarks;
    position_list telling; /* the same, with those first that last refuted a sum */
    struct sum claim;
    struct sum movable;  /* the claim, and what may happen where the event counts */
    struct sum definite; /* the same, without what most benchmarks leave open */
    rate_t scale;        /* counts for each occurrence of a sum */
};

struct fit {
    struct sum sum;
    rate_t misfit;        /* how far the slopes lie outside the bounds, in all */
    unsigned unexplained; /* benchmarks where the event counts, but that leave the sum open */
    size_t cost;          /* how far-fetched it is */
};

static rate_t slope_on(const struct evidence *evidence, size_t benchmark)
{
    return evidence->row->slopes[benchmark].value;
}

static const struct expectation *expectation_on(const struct evidence *evidence, size_t benchmark)
{
    return &evidence->survey->workloads.at[benchmark].expectation;
}

static bool bounds_on(const struct evidence *evidence, size_t benchmark, struct sum sum,
                      struct bounds *bounds)
{
    return expectation_bounds(expectation_on(evidence, benchmark), sum, bounds);
}

static void add_misfit(const struct evidence *evidence, size_t benchmark, struct fit *fit)
{
    rate_t value =
        MIN(slope_on(evidence, benchmark), LARGEST_RATE * 1000) * RATE_ONE / evidence->scale;
    struct bounds bounds;

    fit->unexplained += !bounds_on(evidence, benchmark, fit->sum, &bounds) && value > CLEAR_SIGNAL;

    rate_t gap = range_gap(bounds.allowed, (struct range){value, value});
    if (gap > 0)
        fit->misfit +=
            MIN(MAX(gap - 2 * slope_error(&evidence->row->slopes[benchmark]), 0), WORST_MISFIT);
}

/* It gives up once the misfit is over `tolerable`. */
static struct fit try_sum(const struct evidence *evidence, struct sum sum, rate_t tolerable)
{
    struct fit fit = {.sum = sum};

    vec_for_each (benchmark, &evidence->telling) {
        add_misfit(evidence, *benchmark, &fit);
        if (fit.misfit > tolerable) {
            positions_promote(&evidence->telling, benchmark);
            break;
        }
    }
    return fit;
}

static bool fits(const struct evidence *evidence, struct sum sum)
{
    return !try_sum(evidence, sum, 0).misfit;
}

static struct sum without_absent(const struct evidence *evidence, struct sum sum)
{
    struct sum present = sum;

    vec_for_each (addend, &sum) {
        if (quantity_of(evidence->quantities, addend)->absent)
            present =
                sum_with(evidence->arena, present, (struct addend){.quantity = addend->quantity});
    }
    return present;
}

/* Adds what the benchmark may cause, within bounds. */
static struct sum with_causes(const struct evidence *evidence, size_t benchmark, struct sum sum)
{
    vec_for_each (stated, &expectation_on(evidence, benchmark)->causes) {
        size_t quantity = stated->sum.at->quantity;

        if (stated->range.high && stated->range.high < UNBOUNDED && sum.count < MOST_MOVABLE &&
            !sum_find(sum, quantity))
            sum = sum_with(evidence->arena, sum, (struct addend){quantity, .times = RATE_ONE});
    }
    return sum;
}

static struct sum find_movable(const struct evidence *evidence)
{
    struct sum movable = evidence->claim;

    vec_for_each (benchmark, &evidence->benchmarks) {
        if (slope_on(evidence, *benchmark) > STILL)
            movable = with_causes(evidence, *benchmark, movable);
    }
    return movable;
}

/* A quantity that most benchmarks leave open would fit any surplus, and explain none. */
static struct sum without_vague(const struct evidence *evidence, struct sum sum)
{
    struct sum rest = sum;

    vec_for_each (addend, &sum) {
        const struct quantity *quantity = quantity_of(evidence->quantities, addend);
        size_t open = 0;
        struct bounds bounds;

        if (quantity->zero_by_default || sum_find(evidence->claim, addend->quantity))
            continue;
        vec_for_each (benchmark, &evidence->benchmarks)
            open += !bounds_on(evidence, *benchmark, quantity->sum, &bounds);
        if (2 * open > evidence->benchmarks.count)
            rest = sum_with(evidence->arena, rest, (struct addend){.quantity = addend->quantity});
    }
    return rest;
}

/* Leaves the sum's fit on each benchmark of the evidence, and returns the one where it is worst. */
static size_t fit_each(const struct evidence *evidence, struct sum sum, struct fit *each)
{
    size_t worst = 0;

    for (size_t i = 0; i < evidence->benchmarks.count; i++) {
        each[i] = (struct fit){.sum = sum};
        add_misfit(evidence, evidence->benchmarks.at[i], &each[i]);
        worst = each[i].misfit > each[worst].misfit ? i : worst;
    }
    return evidence->benchmarks.at[worst];
}

/* The same as try_sum(), for a sum that differs from one with the fits `each` by this change. */
static struct fit try_change(const struct evidence *evidence, const struct fit *each,
                             struct addend change, rate_t tolerable)
{
    struct fit fit = {.sum = sum_with(evidence->arena, each->sum, change)};

    if (sum_ceiling(evidence->quantities, fit.sum) != sum_ceiling(evidence->quantities, each->sum))
        return try_sum(evidence, fit.sum, tolerable);
    for (size_t i = 0; i < evidence->benchmarks.count && fit.misfit <= tolerable; i++) {
        size_t benchmark = evidence->benchmarks.at[i];

        if (expectation_ignores(expectation_on(evidence, benchmark), change.quantity)) {
            fit.misfit += each[i].misfit;
            fit.unexplained += each[i].unexplained;
        } else {
            add_misfit(evidence, benchmark, &fit);
        }
    }
    return fit;
}

/*
 * Adds or removes one quantity at a time, while that helps: a part of the sum, or what happens
 * where it fits worst. `family` may be NULL for all.
 */
static struct fit climb(const struct evidence *evidence, struct sum start, const char *family)
{
    struct fit *each = ARENA_NEW(evidence->arena, struct fit, evidence->benchmarks.count);
    struct fit best = try_sum(evidence, start, UNBOUNDED);

    for (bool improved = true; improved && best.misfit;) {
        struct sum from = best.sum;
        struct sum changes =
            sum_common(evidence->arena, evidence->movable,
                       with_causes(evidence, fit_each(evidence, from, each), from));

        improved = false;
        vec_for_each (movable, &changes) {
            struct addend change = {
                movable->quantity, .times = sum_find(from, movable->quantity) ? 0 : movable->times};

            if (family && !text_equal(family, quantity_of(evidence->quantities, movable)->family))
                continue;

            struct fit fit = try_change(evidence, each, change, best.misfit);
            if (fit.misfit < best.misfit) {
                best = fit;
                improved = true;
            }
        }
    }
    return best;
}

static struct sum required(const struct evidence *evidence, struct sum sum)
{
    return sum_required(evidence->arena, evidence->quantities, sum);
}

static size_t distance(const struct evidence *evidence, struct sum sum)
{
    return sum_less(evidence->arena, sum, evidence->claim).count +
           sum_less(evidence->arena, required(evidence, evidence->claim), sum).count;
}

/* A sum explains nothing if, wherever the claim fails, it is open or differs only in tolerance. */
static bool bears_on_failure(const struct evidence *evidence, struct sum sum)
{
    vec_for_each (benchmark, &evidence->benchmarks) {
        struct bounds claimed, bounds;

        if (bounds_on(evidence, *benchmark, evidence->claim, &claimed) &&
            !in_range(claimed.allowed, slope_on(evidence, *benchmark)) &&
            bounds_on(evidence, *benchmark, sum, &bounds) &&
            (bounds.ideal.low != claimed.ideal.low || bounds.ideal.high != claimed.ideal.high))
            return true;
    }
    return false;
}

/* Bounds that only ever start at zero fit a count without explaining it. */
static bool is_ever_forced(const struct evidence *evidence, struct sum sum)
{
    vec_for_each (benchmark, &evidence->benchmarks) {
        if (expectation_forces(expectation_on(evidence, *benchmark), sum))
            return true;
    }
    return false;
}

static struct sum without_by_products(const struct evidence *evidence, struct sum sum)
{
    struct sum rest = sum;

    vec_for_each (addend, &sum) {
        if (quantity_of(evidence->quantities, addend)->by_product &&
            !sum_find(evidence->claim, addend->quantity))
            rest = sum_with(evidence->arena, rest, (struct addend){.quantity = addend->quantity});
    }
    return rest;
}

/*
 * Each step away from the claim costs 2, and a sum that has a name is one step away at most.
 * By-products cost more, since their wide ranges would explain much that they did not cause.
 */
static void consider(const struct evidence *evidence, struct fit fit, bool named, struct fit *best)
{
    if (fit.misfit || !is_ever_forced(evidence, required(evidence, fit.sum)) ||
        !bears_on_failure(evidence, fit.sum))
        return;

    size_t steps = distance(evidence, fit.sum);
    fit.cost = 2 * (named ? MIN(steps, 1) : steps);
    if (without_by_products(evidence, fit.sum).count < fit.sum.count)
        fit.cost += named ? 1 : 3;
    if (!best->sum.count || fit.unexplained < best->unexplained ||
        (fit.unexplained == best->unexplained &&
         (fit.cost < best->cost ||
          (fit.cost == best->cost && steps < distance(evidence, best->sum)))))
        *best = fit;
}

/* A sum that has a name, or that the tables claim for this code. */
static void consider_named(const struct evidence *evidence, struct sum sum, struct fit *best)
{
    if (!sum_meets(sum, evidence->movable))
        return;
    sum = without_absent(evidence, sum);

    struct sum certain = without_by_products(evidence, sum);
    consider(evidence, try_sum(evidence, certain, 0), true, best);
    if (certain.count < sum.count)
        consider(evidence, try_sum(evidence, sum, 0), true, best);
}

static void consider_climbs(const struct evidence *evidence, struct fit *best)
{
    const char *family = sum_family(evidence->quantities, evidence->claim);

    consider(evidence, climb(evidence, evidence->claim, family), false, best);
    consider(evidence, climb(evidence, evidence->claim, NULL), false, best);
    consider(evidence, climb(evidence, (struct sum){0}, NULL), false, best);
}

/* The likeliest sum that explains the row on every benchmark, or an empty one. */
static struct sum find_sum(const struct evidence *evidence)
{
    const struct request *request = &evidence->row->request;
    struct evidence narrower = *evidence;
    struct fit best = {0};

    vec_for_each (named, &evidence->quantities->list)
        consider_named(evidence, named->sum, &best);
    vec_for_each (event, &request_table(evidence->survey->scope.sampler->target, request)->events) {
        if (event->config == request->event.config && event->config1 == request->event.config1)
            consider_named(evidence, event->claim, &best);
    }

    narrower.movable = without_by_products(evidence, evidence->definite);
    consider_climbs(&narrower, &best);
    if (narrower.movable.count < evidence->definite.count) {
        narrower.movable = evidence->definite;
        consider_climbs(&narrower, &best);
    }
    return best.sum;
}

/* A factor by which the row is the claim, or 0. */
static rate_t find_scale(struct evidence evidence)
{
    vec_for_each (benchmark, &evidence.benchmarks) {
        rate_t value = slope_on(&evidence, *benchmark);
        struct bounds bounds;

        if (!bounds_on(&evidence, *benchmark, evidence.claim, &bounds) ||
            bounds.ideal.low < PERCENT(40) || value > LARGEST_RATE)
            continue;
        evidence.scale = value * RATE_ONE / bounds.nominal;
        if (evidence.scale >= CLEAR_SIGNAL && fits(&evidence, evidence.claim))
            return evidence.scale;
    }
    return 0;
}

/* The whole coefficient for one part that suits a benchmark which has it, and fits best. */
static struct fit fit_coefficient(const struct evidence *evidence, struct fit best,
                                  struct addend part)
{
    struct sum rest =
        sum_with(evidence->arena, best.sum, (struct addend){.quantity = part.quantity});
    rate_t tried = 0;

    vec_for_each (benchmark, &evidence->benchmarks) {
        struct bounds own, others;

        if (expectation_ignores(expectation_on(evidence, *benchmark), part.quantity) ||
            !bounds_on(evidence, *benchmark, quantity_of(evidence->quantities, &part)->sum, &own) ||
            !own.ideal.low || !bounds_on(evidence, *benchmark, rest, &others))
            continue;
        part.times = (slope_on(evidence, *benchmark) - others.nominal + own.nominal / 2) /
                     own.nominal * RATE_ONE;
        if (part.times <= 0 || part.times > LARGEST_RATE || part.times == tried)
            continue;
        tried = part.times;

        struct fit fit = try_sum(evidence, sum_with(evidence->arena, rest, part), best.misfit);
        best = fit.misfit < best.misfit ? fit : best;
    }
    return best;
}

/* The claim with other coefficients, if that explains the row; else an empty sum. */
static struct sum find_coefficients(const struct evidence *evidence)
{
    struct sum parts = required(evidence, evidence->claim);
    struct sum others = sum_less(evidence->arena, required(evidence, evidence->definite), parts);
    struct fit best = try_sum(evidence, evidence->claim, UNBOUNDED);

    vec_for_each (part, &parts)
        best = best.misfit ? fit_coefficient(evidence, best, *part) : best;
    vec_for_each (other, &others)
        best = best.misfit ? fit_coefficient(evidence, best, *other) : best;
    return best.misfit || sum_equal(best.sum, evidence->claim) ? (struct sum){0} : best.sum;
}

static const char *describe_peak(struct arena *arena, const struct survey *survey,
                                 const struct row *row)
{
    size_t peak = 0;

    for (size_t i = 0; i < survey->workloads.count; i++)
        peak = row->slopes[i].value > row->slopes[peak].value ? i : peak;
    return format(arena, "follows no quantity that the benchmarks know; it is highest on %s, at %s",
                  survey->workloads.at[peak].benchmark->name,
                  format_rate(arena, row->slopes[peak].value, 3));
}

/* Whether the claim holds on most of the benchmarks that force it. */
static bool mostly_holds(const struct evidence *evidence)
{
    size_t forcing = 0, holding = 0;

    vec_for_each (benchmark, &evidence->benchmarks) {
        struct bounds bounds;

        if (bounds_on(evidence, *benchmark, evidence->claim, &bounds)) {
            bool holds = in_range(bounds.allowed, slope_on(evidence, *benchmark));

            forcing += bounds.ideal.low || !holds;
            holding += bounds.ideal.low && holds;
        }
    }
    return 4 * holding > 3 * forcing;
}

static const char *phrase(const struct evidence *evidence, struct sum sum)
{
    return sum_phrase(evidence->arena, evidence->quantities, sum);
}

/* In the words of the first named sum that differs from it at most in what it leaves open. */
static const char *by_name(const struct evidence *evidence, struct sum sum)
{
    vec_for_each (named, &evidence->quantities->list) {
        if (sum_alike(evidence->quantities, sum, named->sum) &&
            !sum_less(evidence->arena, sum, named->sum).count)
            return named->desc;
    }
    return phrase(evidence, sum);
}

static struct diagnosis describe_difference(const struct evidence *evidence, struct sum real)
{
    struct arena *arena = evidence->arena;
    struct sum claim = evidence->claim, shared = sum_common(arena, real, claim);
    struct sum lacking = sum_less(arena, required(evidence, claim), real),
               surplus = sum_less(arena, real, claim);
    struct buffer text = {.arena = arena};

    /* Benchmarks that leave the surplus open fit it with the claim or without. */
    if (required(evidence, surplus).count && fits(evidence, surplus))
        real = surplus;
    if (!required(evidence, sum_common(arena, real, claim)).count)
        return (struct diagnosis){
            format(arena, "follows %s, not %s", by_name(evidence, real), phrase(evidence, claim)),
            FOLLOWS_OTHERS};
    buffer_printf(&text, "counts %s%s", phrase(evidence, shared), surplus.count ? "" : " only");
    if (lacking.count)
        buffer_printf(&text, "; misses %s", phrase(evidence, lacking));
    if (lacking.count == 1 && !surplus.count &&
        text_equal(quantity_of(evidence->quantities, lacking.at)->name, "cond-not-taken-branches"))
        buffer_puts(&text, " (taken only)");
    if (surplus.count)
        buffer_printf(&text, "; counts too much: also %s", phrase(evidence, surplus));
    return (struct diagnosis){text.text, FOLLOWS_CLAIM};
}

/* The whole sum, and the first coefficient that is not the claim's. */
static const char *describe_coefficients(const struct evidence *evidence, struct sum real)
{
    struct buffer text = {.arena = evidence->arena};

    buffer_printf(&text, "has other coefficients: it counts %s",
                  sum_name(evidence->arena, evidence->quantities, real));
    vec_for_each (addend, &real) {
        const struct addend *claimed = sum_find(evidence->claim, addend->quantity);

        if (claimed && claimed->times != addend->times) {
            buffer_printf(&text, "; %s add %s each, not %s",
                          quantity_of(evidence->quantities, addend)->desc,
                          format_rate(evidence->arena, addend->times, 2),
                          format_rate(evidence->arena, claimed->times, 2));
            break;
        }
    }
    return text.text;
}

static struct diagnosis explain(struct evidence *evidence)
{
    struct arena *arena = evidence->arena;
    struct sum present = without_absent(evidence, evidence->claim);

    evidence->claim = present.count ? present : evidence->claim;
    evidence->benchmarks = row_evidence(arena, evidence->survey, evidence->row);
    evidence->telling = evidence->benchmarks;
    vec_unshare(arena, &evidence->telling);
    evidence->movable = find_movable(evidence);
    evidence->definite = without_vague(evidence, evidence->movable);

    struct sum real = find_sum(evidence);
    if (real.count && distance(evidence, real))
        return describe_difference(evidence, real);

    rate_t scale = find_scale(*evidence);
    if (scale)
        return (struct diagnosis){format(arena, "follows %s, but counts %s for each",
                                         phrase(evidence, evidence->claim),
                                         format_rate(arena, scale, 2)),
                                  FOLLOWS_CLAIM};
    real = find_coefficients(evidence);
    if (real.count)
        return (struct diagnosis){describe_coefficients(evidence, real), FOLLOWS_CLAIM};
    if (mostly_holds(evidence))
        return (struct diagnosis){
            format(arena,
                   "follows %s, except where it failed; no known quantity explains the difference",
                   phrase(evidence, evidence->claim)),
            FOLLOWS_CLAIM};
    return (struct diagnosis){describe_peak(arena, evidence->survey, evidence->row),
                              FOLLOWS_NOTHING};
}

struct diagnosis diagnose(struct arena *arena, const struct survey *survey, const struct row *row)
{
    struct arena scratch = {0};
    struct evidence evidence = {
        &scratch,         survey, row, survey_quantities(survey), .claim = row->request.event.claim,
        .scale = RATE_ONE};

    if (row_never_moves(survey, row))
        return (struct diagnosis){.text = row->request.box
                                              ? "never moves beyond its idle rate, on any benchmark"
                                              : "never moves, on any benchmark"};

    struct diagnosis diagnosis = explain(&evidence);
    diagnosis.text = text_copy(arena, diagnosis.text);
    arena_release(&scratch);
    return diagnosis;
}
