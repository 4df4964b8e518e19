#include "lib/judge/probe/staircase.h"

/* In percent of the cost before: one doubling that is part of a rise, and a whole step. */
#define RISING     120
#define LEAST_STEP 135

/* A close look divides each doubling into eighths, which holds 48 KiB, 72 and 1.25 MiB. */
#define DIVISIONS    8
#define MOST_OCTAVES 3
#define NUDGE        32 /* a capacity must be overflowed by so small a part of itself */
#define TRIES        4

/* On a crowded core, the clean samples in which a point must have failed to fit. */
#define LEAST_CHANCES 32

/* In percent of a step's height. */
#define FLAT              5
#define NUDGE_RISE        10
#define NEXT_RISE         30
#define CROWDED_NEXT_RISE 50 /* a sibling's share makes a ramp that leads up to the step */
#define RISEN             75

static bool exceeds(const struct sweep *sweep, u64 x, u64 before, rate_t percent)
{
    return best_cost(sweep, x) > best_cost(sweep, before) / 100 * percent;
}

static void find_steps(struct staircase *stairs)
{
    const struct sweep *sweep = stairs->sweep;

    stairs->count = 0;
    for (u64 foot = stairs->first; foot < stairs->reached && stairs->count < stairs->wanted;) {
        u64 head = foot;

        while (head < stairs->reached && exceeds(sweep, 2 * head, head, RISING))
            head *= 2;
        if (exceeds(sweep, head, foot, LEAST_STEP))
            stairs->steps[stairs->count++] = (struct step){foot, head};
        foot = 2 * head;
    }
}

static bool at_the_top(const struct staircase *stairs)
{
    bool landed = stairs->count && stairs->steps[stairs->count - 1].head < stairs->reached;

    return stairs->reached >= stairs->last || (landed && stairs->count == stairs->wanted) ||
           (landed && stairs->ceiling &&
            best_cost(stairs->sweep, stairs->reached / 2) > stairs->ceiling);
}

/* A burst of noise looks like a step, so the points that are cheap are all taken again. */
static void retrace(const struct staircase *stairs)
{
    u64 xs[64];
    size_t count = 0;

    for (u64 x = stairs->first; x <= stairs->reached; x *= 2) {
        if (sweep_point(stairs->sweep, x)->expense < EFFORT_HIGH / 128)
            xs[count++] = x;
    }
    sweep_visit(stairs->sweep, xs, count, EFFORT_HIGH);
}

void staircase_climb(struct staircase *stairs)
{
    stairs->reached = stairs->first / 2;
    do {
        stairs->reached = MAX(2 * stairs->reached, stairs->first);
        SWEEP_VISIT(stairs->sweep, EFFORT_LOW, stairs->reached);
        find_steps(stairs);
        if (at_the_top(stairs) && stairs->sweep->gauge->crowded) {
            retrace(stairs);
            find_steps(stairs);
        }
    } while (!at_the_top(stairs));
}

static u64 next_division(u64 x)
{
    return x + MAX(power_of_two_in(x) / DIVISIONS, 1);
}

static u64 nudged(u64 x)
{
    return x + MAX(x / NUDGE, 1);
}

/* A step seen closely. The first of its points lies well back on the landing. */
struct close_up {
    struct sweep *sweep;
    u64 xs[MOST_OCTAVES * DIVISIONS + 3];
    size_t count;
};

static rate_t floor_of(const struct close_up *step)
{
    return MIN(best_cost(step->sweep, step->xs[0]), best_cost(step->sweep, step->xs[1]));
}

static rate_t part_way(const struct close_up *step, rate_t percent)
{
    rate_t floor = floor_of(step);

    return floor + (best_cost(step->sweep, step->xs[step->count - 1]) - floor) / 100 * percent;
}

/* The second bound keeps a small step from hiding at the foot of a large one. */
static rate_t flat_limit(const struct close_up *step)
{
    return MIN(part_way(step, FLAT), floor_of(step) / 100 * RISING);
}

static u64 last_within(const struct close_up *step, rate_t limit)
{
    size_t i = step->count - 2;

    while (i && best_cost(step->sweep, step->xs[i]) > limit)
        i--;
    return step->xs[i];
}

static bool is_sharp(const struct close_up *step, u64 x)
{
    struct sweep *sweep = step->sweep;
    u64 next = next_division(x);
    rate_t next_rise = sweep->gauge->crowded ? CROWDED_NEXT_RISE : NEXT_RISE;

    if (x < step->xs[1] || next > step->xs[step->count - 1] ||
        best_cost(sweep, next) < part_way(step, next_rise))
        return false;
    SWEEP_VISIT(sweep, 2 * EFFORT_HIGH, step->xs[0], x, nudged(x), next);
    if (sweep->gauge->crowded && sweep_point(sweep, nudged(x))->clean < LEAST_CHANCES)
        return false;
    return proven_cost(sweep, x) <= flat_limit(step) &&
           best_cost(sweep, nudged(x)) >= part_way(step, NUDGE_RISE) &&
           best_cost(sweep, next) >= part_way(step, next_rise) &&
           exceeds(sweep, step->xs[step->count - 1], step->xs[0], LEAST_STEP);
}

struct finding staircase_capacity(const struct staircase *stairs, size_t index)
{
    if (index >= stairs->count)
        return inconclusive("no such step showed within the sweep");

    const struct step *rough = &stairs->steps[index];
    struct close_up step = {stairs->sweep, {MAX(rough->foot / 2, stairs->first)}, 1};
    u64 end = MIN(rough->head, rough->foot << MOST_OCTAVES), fits = 0;

    for (u64 x = rough->foot; x < end; x = next_division(x))
        step.xs[step.count++] = x;
    step.xs[step.count++] = end;
    if (end < rough->head)
        step.xs[step.count++] = rough->head;

    /* Waiting for a quiet moment is worth it only where a round is short. */
    bool patient =
        step.sweep->gauge->crowded && sweep_point(step.sweep, end)->expense < EFFORT_HIGH / 256;
    for (unsigned try = 0; try < (patient ? TRIES : 1); try++) {
        sweep_visit(step.sweep, step.xs, step.count, EFFORT_HIGH);
        fits = last_within(&step, flat_limit(&step));
        if (is_sharp(&step, fits))
            return found(fits);
    }

    struct finding blurred = inconclusive("the step is blurred");
    if (!cost_repeats(step.sweep, step.xs[0]) || !cost_repeats(step.sweep, rough->head))
        return blurred;
    blurred.low = fits;
    blurred.high = MAX(next_division(last_within(&step, part_way(&step, RISEN))), fits);
    return blurred;
}

struct finding staircase_landing(const struct staircase *stairs, size_t landing)
{
    if (landing > stairs->count)
        return inconclusive("no such step showed within the sweep");

    const struct sweep *sweep = stairs->sweep;
    u64 from = landing ? stairs->steps[landing - 1].head : stairs->first;
    u64 to = landing < stairs->count ? stairs->steps[landing].foot : MIN(2 * from, stairs->reached);
    u64 middle = from << (bit_length(to) - bit_length(from)) / 2;
    u64 beside = middle == from ? to : from;

    if (to == from || !cost_repeats(sweep, middle) || !cost_repeats(sweep, beside) ||
        exceeds(sweep, middle, beside, RISING) || exceeds(sweep, beside, middle, RISING))
        return inconclusive("the cost does not settle");
    return found_cycles(best_cost(sweep, middle));
}
