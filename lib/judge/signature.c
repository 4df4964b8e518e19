#include "lib/judge/signature.h"

/* A longer sum, or a larger coefficient, would fit by chance. */
#define MOST_STEPS 4
#define MOST_TIMES 32

/* The search goes on from the first benchmark that shows this much, since the simple ones come
 * first. */
#define CLEAR_SHORTFALL PERCENT(40)

#define MOST_TRIALS 64 /* in one step, which bounds the time for each event */
#define PEAKS_NAMED 3

struct fitter {
    struct arena *arena;
    const struct survey *survey;
    const struct row *row;
};

/* How a sum bears on the slopes. */
struct fit {
    struct sum sum;
    bool too_much;    /* somewhere it is more than the event counted */
    size_t bounded;   /* benchmarks that move the event, and give the sum bounds that hold it */
    size_t explained; /* those of them that force the sum */
    rate_t shortfall; /* by which the event counted more, up to CLEAR_SHORTFALL */
    size_t worst; /* the benchmark where it is too much, or else the first where it is that short */
};

static rate_t spread_of(const struct slope *slope)
{
    struct range spread = slope_spread(slope);

    return MAX(spread.high - spread.low, magnitude(slope->upper - slope->lower));
}

static struct fit try_sum(const struct fitter *fitter, struct sum sum)
{
    struct fit fit = {.sum = sum};

    for (size_t i = 0; i < fitter->survey->workloads.count && !fit.too_much; i++) {
        const struct slope *slope = &fitter->row->slopes[i];
        struct bounds bounds;

        if (!row_has_evidence(fitter->survey, fitter->row, i))
            continue;

        bool closed =
            expectation_bounds(&fitter->survey->workloads.at[i].expectation, sum, &bounds);
        rate_t shortfall =
            closed ? MIN(slope->value - STILL - bounds.allowed.high, CLEAR_SHORTFALL) : 0;
        fit.too_much = slope->value + STILL < bounds.allowed.low;
        if (closed && shortfall <= 0 && slope->value > STILL) {
            fit.bounded++;
            fit.explained += !!bounds.ideal.low;
        }
        fit.worst = fit.too_much || shortfall > fit.shortfall ? i : fit.worst;
        fit.shortfall = MAX(fit.shortfall, shortfall);
    }
    return fit;
}

/* The whole number of times that `more` makes up what `sum` leaves of one slope; 0 if it cannot. */
static rate_t coefficient_on(const struct fitter *fitter, size_t benchmark, struct sum sum,
                             struct sum more)
{
    const struct expectation *expectation = &fitter->survey->workloads.at[benchmark].expectation;
    struct bounds own, others;

    if (!expectation_forces(expectation, more) || !expectation_bounds(expectation, more, &own) ||
        !own.nominal)
        return 0;
    expectation_bounds(expectation, sum, &others);

    rate_t rest = fitter->row->slopes[benchmark].value - others.nominal;
    return rest > 0 ? MIN(MAX((rest + own.nominal / 2) / own.nominal, 1), MOST_TIMES) * RATE_ONE
                    : 0;
}

static struct sum plus(struct arena *arena, struct sum sum, struct sum more, rate_t times)
{
    vec_for_each (addend, &more)
        sum = sum_with(arena, sum,
                       (struct addend){addend->quantity, rate_times(addend->times, times),
                                       .optional = addend->optional});
    return sum;
}

static bool is_better(const struct fit *fit, const struct fit *best)
{
    if (fit->explained != best->explained)
        return fit->explained > best->explained;
    return !fit->shortfall != !best->shortfall ? !fit->shortfall : fit->sum.count < best->sum.count;
}

/* The sum with the largest multiple of `more`, up to `times`, that is nowhere too much. */
static struct fit add_most(const struct fitter *fitter, struct sum sum, struct sum more,
                           rate_t times)
{
    for (;;) {
        struct fit fit = try_sum(fitter, plus(fitter->arena, sum, more, times));
        rate_t fewer = fit.too_much ? coefficient_on(fitter, fit.worst, sum, more) : 0;

        if (!fewer || fewer >= times)
            return fit;
        times = fewer;
    }
}

/* Adds the quantity that explains most. The fit comes back as it was if none explains more. */
static struct fit extend(const struct fitter *fitter, struct fit from)
{
    struct fit best = from;
    size_t trials = 0;

    vec_for_each (quantity, &survey_quantities(fitter->survey)->list) {
        rate_t times = coefficient_on(fitter, from.worst, from.sum, quantity->sum);

        if (!times || sum_common(fitter->arena, quantity->sum, from.sum).count)
            continue;
        if (trials++ == MOST_TRIALS)
            break;

        struct fit fit = add_most(fitter, from.sum, quantity->sum, times);
        if (!fit.too_much && fit.explained > from.explained && is_better(&fit, &best))
            best = fit;
    }
    return best;
}

/* A sum that no benchmark contradicts. Most of those that move the event must bound it. */
static struct sum find_sum(struct arena *arena, const struct survey *survey, const struct row *row,
                           size_t moves)
{
    struct fitter fitter = {arena, survey, row};
    struct fit fit = try_sum(&fitter, (struct sum){0});

    for (size_t step = 0, before = SIZE_MAX;
         step < MOST_STEPS && fit.shortfall && fit.explained != before; step++) {
        before = fit.explained;
        fit = extend(&fitter, fit);
    }
    return !fit.shortfall && 2 * fit.bounded > moves ? fit.sum : (struct sum){0};
}

static const char *describe_peaks(struct arena *arena, const struct signature *signature)
{
    const struct figures *slopes = &signature->slopes;
    bool *named = ARENA_NEW(arena, bool, slopes->values.count);
    size_t count = MIN(signature->moves, PEAKS_NAMED);
    struct buffer peaks = {.arena = arena};

    for (size_t rank = 0; rank < count; rank++) {
        size_t peak = NOT_FOUND;

        for (size_t i = 0; i < slopes->values.count; i++) {
            if (!named[i] && (peak == NOT_FOUND ||
                              magnitude(slopes->values.at[i]) > magnitude(slopes->values.at[peak])))
                peak = i;
        }
        named[peak] = true;
        buffer_item(&peaks, rank + 1 < count ? ", " : " and ",
                    format(arena, "%s (%s)", slopes->benchmarks.at[peak],
                           format_rate(arena, slopes->values.at[peak], 2)));
    }
    if (count == signature->moves)
        return format(arena, "moves only on %s", peaks.text);
    return format(arena, "moves on %llu of %llu benchmarks, most on %s", (u64)signature->moves,
                  (u64)slopes->values.count, peaks.text);
}

static void add_figure(struct arena *arena, struct figures *figures, const char *benchmark,
                       rate_t value)
{
    vec_push(arena, &figures->benchmarks, benchmark);
    vec_push(arena, &figures->values, value);
}

struct signature signature_figures(struct arena *arena, const struct survey *survey,
                                   const struct row *row)
{
    struct signature signature = {0};

    for (size_t i = 0; i < survey->workloads.count; i++) {
        const char *benchmark = survey->workloads.at[i].benchmark->name;
        const struct slope *slope = &row->slopes[i];

        if (!row_has_evidence(survey, row, i))
            continue;
        add_figure(arena, &signature.slopes, benchmark, slope->value);
        if (spread_of(slope))
            add_figure(arena, &signature.spreads, benchmark, spread_of(slope));
        signature.moves += magnitude(slope->value) > STILL;
    }
    return signature;
}

struct signature signature_of(struct arena *arena, const struct survey *survey,
                              const struct row *row)
{
    struct signature signature = signature_figures(arena, survey, row);

    if (signature.moves)
        signature.follows = find_sum(arena, survey, row, signature.moves);

    if (signature.follows.count)
        signature.text = format(arena, "follows %s",
                                sum_phrase(arena, survey_quantities(survey), signature.follows));
    else if (signature.moves)
        signature.text = describe_peaks(arena, &signature);
    else if (!signature.slopes.values.count)
        signature.text = row->obstacle ? row->obstacle : "too few samples were undisturbed";
    else
        signature.text = row->request.box ? "never moves beyond its idle rate, on any benchmark"
                                          : "never moves, on any benchmark";
    return signature;
}
