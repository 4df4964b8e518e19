#include "lib/judge/probe/sweep.h"

#define LEAST_ROUNDS (LOWEST_KEPT + 1)
#define MOST_ROUNDS  4096
#define ATTEMPTS     4 /* at a sample that no SMI or interrupt spoils */
#define UNMEASURED   ((rate_t)BIT(50))

static size_t position(const struct sweep *sweep, u64 x)
{
    size_t at = 0;

    while (at < sweep->points.count && sweep->points.at[at].x < x)
        at++;
    return at;
}

const struct point *sweep_point(const struct sweep *sweep, u64 x)
{
    return &sweep->points.at[position(sweep, x)];
}

static void add_point(struct sweep *sweep, u64 x)
{
    size_t at = position(sweep, x), later = sweep->points.count - at;
    struct point point = {.x = x};

    if (later && sweep->points.at[at].x == x)
        return;
    for (size_t i = 0; i < LOWEST_KEPT; i++)
        point.lowest[i] = UNMEASURED;
    vec_push(sweep->gauge->arena, &sweep->points, point);
    memmove(&sweep->points.at[at + 1], &sweep->points.at[at], later * sizeof(point));
    sweep->points.at[at] = point;
}

static void keep(struct point *point, rate_t cost)
{
    for (rate_t *low = point->lowest; low < point->lowest + LOWEST_KEPT; low++) {
        rate_t higher = MAX(*low, cost);

        *low = MIN(*low, cost);
        cost = higher;
    }
    point->samples++;
}

/* Returns whether it went undisturbed. A disturbed sample is merely high, so it is kept too. */
static bool take_sample(struct sweep *sweep, struct point *point)
{
    struct work work = sweep->prepare(sweep, point->x);
    struct kernel_call warm_up = work.call;
    rate_t warming = 0;
    bool disturbed;

    warm_up.iterations = work.warm_up;
    if (work.warm_up)
        warming = gauge_read(sweep->gauge, &warm_up, &disturbed);
    if (!work.rewind)
        work.call.cursor = warm_up.cursor;

    rate_t cycles = gauge_read(sweep->gauge, &work.call, &disturbed);
    keep(point, cycles / (rate_t)work.units - work.discount);
    point->clean += !disturbed;
    point->expense = (u64)(MAX(warming + cycles, 0) / RATE_ONE);
    return !disturbed;
}

struct visit {
    struct sweep *sweep;
    const u64 *xs;
    size_t count;
    u64 effort;
};

static void run_rounds(void *argument)
{
    const struct visit *visit = argument;
    struct sweep *sweep = visit->sweep;
    u64 spent = 0;

    for (unsigned round = 0; round < MOST_ROUNDS; round++) {
        if (round >= LEAST_ROUNDS && (!sweep->gauge->crowded || spent >= visit->effort))
            break;
        for (size_t i = 0; i < visit->count && !sweep->gauge->failed; i++) {
            struct point *point = &sweep->points.at[position(sweep, visit->xs[i])];
            unsigned attempts = sweep->gauge->crowded ? 1 : ATTEMPTS;

            while (!take_sample(sweep, point) && --attempts)
                continue;
            spent += point->expense;
        }
    }
}

void sweep_visit(struct sweep *sweep, const u64 *xs, size_t count, u64 effort)
{
    for (size_t i = 0; i < count; i++)
        add_point(sweep, xs[i]);
    gauge_job(sweep->gauge, sweep->region, run_rounds, &(struct visit){sweep, xs, count, effort});
}

bool cost_repeats(const struct sweep *sweep, u64 x)
{
    return sweep_point(sweep, x)->clean >= LOWEST_KEPT &&
           proven_cost(sweep, x) - best_cost(sweep, x) <= best_cost(sweep, x) / 10;
}

u64 sweep_bisect(struct sweep *sweep, u64 least, u64 most, rate_t limit)
{
    while (least < most) {
        /* Costs grow with x, so doubling comes before halving. */
        u64 middle = MIN((least + most + 1) / 2, 2 * least);

        SWEEP_VISIT(sweep, EFFORT_LOW, middle);
        if (best_cost(sweep, middle) <= limit)
            least = middle;
        else
            most = middle - 1;
    }
    return least;
}
