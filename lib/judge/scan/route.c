#include "lib/judge/scan/route.h"

/* The bounds follow the size, so a smaller working set makes the search lenient and no more. */
#define SMALLER(size) ((size) / 4 * 3)

#define MOST_RIVALS 160

/* What a wrong code is likely to count in place of the claim. */
struct rivals {
    quantity_set sets[MOST_RIVALS];
    size_t count;
};

static struct workload plan(const struct meter *meter, const struct benchmark *benchmark, u64 size)
{
    struct workload workload = {benchmark, meter->seed, size,
                                .prefetchers_off = meter->method.prefetchers_off};

    workload_plan(&workload, &meter->target->cpu);
    return workload;
}

void route_plan(struct arena *arena, const struct meter *meter, struct route *route)
{
    route->plans = ARENA_NEW(arena, struct workload, benchmark_count);
    for (size_t i = 0; i < benchmark_count; i++) {
        struct workload *workload = &route->plans[i];

        if (benchmarks[i].layout->socket_wide ||
            (benchmarks[i].only_for && !(benchmarks[i].only_for & route->claim))) {
            workload_leave_out(workload, &benchmarks[i]);
            continue;
        }
        *workload = plan(meter, &benchmarks[i], 0);
        if (!workload->skip && workload->size)
            *workload = plan(meter, &benchmarks[i],
                             MAX(SMALLER(workload->size), benchmarks[i].layout->least_size));
    }
}

static void add_rival(struct rivals *rivals, quantity_set set)
{
    if (rivals->count < MOST_RIVALS)
        rivals->sets[rivals->count++] = set;
}

/* The claim with a part too few or one of its family too many, and whatever has a name. */
static void list_rivals(quantity_set claim, struct rivals *rivals)
{
    quantity_set possible = quantities_possible();

    rivals->count = 0;
    for_each_bit (quantity, (claim | family_of(claim)->set) & possible & ~QS_INCIDENTAL)
        add_rival(rivals, claim ^ BIT(quantity));
    for (size_t i = 0; i < named_quantity_count; i++) {
        if (bit_count(named_quantities[i].set) > 1 || !(named_quantities[i].set & QS_DTLB))
            add_rival(rivals, named_quantities[i].set & possible);
    }
}

static bool bounds_on(const struct route *route, size_t benchmark, quantity_set set,
                      struct bounds *bounds)
{
    const struct workload *workload = &route->plans[benchmark];

    return !workload->skip && expectation_bounds(&workload->expectation, set, bounds);
}

static bool tells_apart(const struct route *route, const struct step *step, quantity_set rival)
{
    struct bounds bounds;

    return bounds_on(route, step->benchmark, rival, &bounds) &&
           !in_range(step->bounds.allowed, bounds.nominal);
}

/*
 * One that lacks a part of the claim is the likeliest to be met, and to tie with it elsewhere. A
 * lead must also catch as many of those as it can counting, or they would never be seen as misses.
 */
static size_t worth(const struct route *route, const struct step *step, const struct rivals *rivals)
{
    size_t worth = 0;

    for (size_t i = 0; i < rivals->count; i++) {
        quantity_set rival = rivals->sets[i];
        bool partial = rival && !(rival & ~route->claim);

        if (tells_apart(route, step, rival))
            worth += !partial ? 1 : route->count == LEAD ? 0 : MOST_RIVALS;
    }
    return worth;
}

/* A lead makes the quantity happen, and a control does so at another rate. */
static bool may_come_next(const struct route *route, const struct step *step)
{
    if (route->count == LEAD)
        return step->bounds.allowed.low > 0;
    return route->count != CONTROL ||
           step->bounds.allowed.high < route->steps[LEAD].bounds.allowed.low ||
           step->bounds.allowed.low > route->steps[LEAD].bounds.allowed.high;
}

static bool add_best_step(struct route *route, struct rivals *rivals)
{
    struct step best = {0}, step;
    size_t most = 0, kept = 0;

    for (step.benchmark = 0; step.benchmark < benchmark_count; step.benchmark++) {
        if (!bounds_on(route, step.benchmark, route->claim, &step.bounds) ||
            !may_come_next(route, &step))
            continue;

        /* The lead and the control are needed even if they rule out no rival. */
        size_t value = worth(route, &step, rivals) + (route->count <= CONTROL);
        if (value > most) {
            most = value;
            best = step;
        }
    }
    if (!most)
        return false;
    route->steps[route->count++] = best;
    for (size_t i = 0; i < rivals->count; i++) {
        if (!tells_apart(route, &best, rivals->sets[i]))
            rivals->sets[kept++] = rivals->sets[i];
    }
    rivals->count = kept;
    return true;
}

bool route_choose(struct route *route)
{
    struct rivals rivals;

    list_rivals(route->claim, &rivals);
    route->count = 0;
    while (route->count < FIRST_STEPS && add_best_step(route, &rivals))
        ;
    return route->count;
}

void route_add(struct route *route, size_t benchmark)
{
    struct step step = {.benchmark = benchmark};

    for (unsigned i = 0; i < route->count; i++) {
        if (route->steps[i].benchmark == benchmark)
            return;
    }
    if (route->count < MOST_STEPS && bounds_on(route, benchmark, route->claim, &step.bounds))
        route->steps[route->count++] = step;
}
