/* The stages that decide: the sieve, the confirmation, and the same for the nearest misses. */
#include "lib/base/record.h"
#include "lib/base/sort.h"
#include "lib/judge/retake.h"
#include "lib/judge/scan/trial.h"

#define NEAR_POOL   32 /* fallen codes that go over the whole route */
#define NEAR_JUDGED 8  /* and of those, the ones that go over every benchmark */

bool contender_before(const void *left, const void *right)
{
    const struct contender *a = *(struct contender *const *)left;
    const struct contender *b = *(struct contender *const *)right;

    if (a->pedigree != b->pedigree)
        return a->pedigree > b->pedigree;
    if (a->mask_bits != b->mask_bits)
        return a->mask_bits < b->mask_bits;
    if (a->choosy != b->choosy)
        return b->choosy;
    return a->code < b->code;
}

static bool has_taken(const struct contender *contender, unsigned step)
{
    return (contender->passed | contender->failed) >> step & 1;
}

/*
 * The codes that need this step next. It is none unless one of the first `wanted` that stand does,
 * and then at least `least` if there are as many, and enough to fill the last pass.
 */
static contender_list next_batch(const struct scan *scan, struct arena *arena, unsigned step,
                                 size_t wanted, size_t least)
{
    contender_list batch = {0};
    size_t standing = 0;

    vec_for_each (contender, &scan->contenders) {
        if (!contender_stands(*contender))
            continue;
        if (standing++ >= wanted &&
            (!batch.count || (batch.count >= least &&
                              scan_cost(scan, batch.count + 1) > scan_cost(scan, batch.count))))
            break;
        /* Steps are taken in order, so that how far a code came says how near it is. */
        if (!has_taken(*contender, step) && has_taken(*contender, step - 1))
            vec_push(arena, &batch, *contender);
    }
    return batch;
}

/*
 * Goes on until the first `wanted` codes that stand have passed the whole route. An event may have
 * a hundred masks that tie, and those far down the order need never be measured.
 */
static bool sieve(struct scan *scan, size_t wanted)
{
    struct arena arena = {0};
    bool good = true;

    stage_begin(scan, "sieve", "Narrowing down:");
    for (bool busy = true; good && busy;) {
        busy = false;
        for (unsigned step = LEAD + 1; good && step < scan->route.count; step++) {
            for (size_t least = 0; good;) {
                contender_list batch = next_batch(scan, &arena, step, wanted, least);

                if (!batch.count)
                    break;
                busy = true;
                least = 2 * batch.count;
                good = trial_step(scan, step, &batch);
            }
        }
    }
    stage_end(scan);
    arena_release(&arena);
    return good;
}

/* Runs each code on every counter that may take it, to learn which of them count it. */
static bool try_counters(struct scan *scan, struct arena *arena, const contender_list *finalists)
{
    const struct target *target = &scan->target;
    request_list requests = {0};
    contender_list owners = {0};

    vec_for_each (finalist, finalists) {
        request_list anywhere = {0};
        struct demand demand;

        trial_request(scan, arena, &anywhere, (*finalist)->code, ALL_COUNTERS);
        demand_build(arena, &target->table, &target->pmu, anywhere.at, &demand);
        if (target->pmu.lent) {
            (*finalist)->counters = demand_counters(&demand);
            continue;
        }
        for_each_bit (counter, demand_counters(&demand)) {
            trial_request(scan, arena, &requests, (*finalist)->code, BIT(counter));
            vec_push(arena, &owners, *finalist);
        }
    }

    const struct slope *slopes = trial_measure(scan, arena, LEAD, &requests);
    for (size_t i = 0; slopes && i < owners.count; i++) {
        if (slope_misses(&slopes[i], scan->route.steps[LEAD].bounds.allowed))
            owners.at[i]->choosy = true;
        else
            owners.at[i]->counters |= requests.at[i].only;
    }
    return slopes;
}

/* As `validate` would: every benchmark, at its standard size, with longer runs and another seed. */
static bool judge(struct scan *scan, const contender_list *contenders)
{
    struct arena *arena = scan->arena;
    struct meter *meter = &scan->meter, search = *meter;
    request_list requests = {0};
    struct survey survey;

    if (!contenders->count)
        return true;
    vec_for_each (contender, contenders)
        trial_request(scan, arena, &requests, (*contender)->code,
                      (*contender)->counters ? (*contender)->counters : scan->counters);
    arena_release(&scan->memory);
    scan->loaded.benchmark = NULL;
    say("\n");
    scan->column = 0;
    trial_announce(scan, &requests);

    meter->method = STANDARD_METHOD;
    meter->method.prefetchers_off = search.method.prefetchers_off;
    meter->seed = scan->order.seed;
    bool good =
        survey_run(meter, arena, &requests, &survey) && retake_blurred(meter, &requests, &survey);
    meter->method = search.method;
    meter->seed = search.seed;

    for (size_t i = 0; good && i < contenders->count; i++) {
        struct contender *contender = contenders->at[i];

        contender->workloads = survey.workloads;
        contender->row = survey_row(&survey, i);
        contender->judgement =
            judge_event(arena, &scan->target, &requests.at[i], survey.workloads, contender->row);
        for (size_t benchmark = 0; benchmark < benchmark_count; benchmark++)
            scan->stage.slots += !survey.workloads[benchmark].skip;
    }
    return good;
}

/* What refuted one code is likely to refute those behind it, and the sieve does that for less. */
static void learn(struct scan *scan, const struct judgement *judgement)
{
    vec_for_each (check, &judgement->checks) {
        if (check->verdict == VERDICT_FAIL) {
            route_add(&scan->route, (size_t)(check->workload->benchmark - benchmarks));
            return;
        }
    }
}

static contender_list first_standing(const struct scan *scan, size_t wanted)
{
    contender_list list = {0};

    vec_for_each (contender, &scan->contenders) {
        if (list.count < wanted && contender_stands(*contender))
            vec_push(scan->arena, &list, *contender);
    }
    return list;
}

static bool confirm(struct scan *scan, const contender_list *finalists)
{
    struct arena arena = {0};

    stage_begin(scan, "confirm", "Confirming, on each counter and then on every benchmark:");

    bool good = try_counters(scan, &arena, finalists) && judge(scan, finalists);
    arena_release(&arena);
    stage_end(scan);
    for (size_t i = 0; good && i < finalists->count; i++) {
        struct contender *finalist = finalists->at[i];

        if (finalist->judgement.verdict == VERDICT_PASS && finalist->counters)
            vec_push(scan->arena, &scan->confirmed, finalist);
        else
            vec_push(scan->arena, &scan->near, finalist);
        learn(scan, &finalist->judgement);
    }
    sort(scan->confirmed.at, scan->confirmed.count, sizeof(void *), contender_before);
    return good;
}

bool scan_confirm(struct scan *scan)
{
    u64 last_round = 0;

    sort(scan->contenders.at, scan->contenders.count, sizeof(void *), contender_before);
    while (scan->confirmed.count < scan->order.ties && first_standing(scan, 1).count) {
        size_t wanted = scan->order.ties - scan->confirmed.count;
        u64 before = scan->meter.passes;

        if (last_round && before + last_round > scan->order.passes)
            break;
        if (!sieve(scan, wanted))
            return false;

        contender_list finalists = first_standing(scan, wanted);
        if (finalists.count && !confirm(scan, &finalists))
            return false;
        last_round = scan->meter.passes - before;
    }
    return true;
}

static bool nearer(const void *left, const void *right)
{
    const struct contender *a = *(struct contender *const *)left;
    const struct contender *b = *(struct contender *const *)right;

    if (bit_count(a->passed) != bit_count(b->passed))
        return bit_count(a->passed) > bit_count(b->passed);
    /* With nothing passed, only the size of the miss tells them apart. */
    if (!a->passed && a->distance / PERCENT(25) != b->distance / PERCENT(25))
        return a->distance < b->distance;
    return contender_before(left, right);
}

static bool finish_route(struct scan *scan, struct arena *arena, const contender_list *pool)
{
    for (unsigned step = 0; step < scan->route.count; step++) {
        contender_list batch = {0};

        vec_for_each (contender, pool) {
            if (!has_taken(*contender, step))
                vec_push(arena, &batch, *contender);
        }
        if (!trial_step(scan, step, &batch))
            return false;
    }
    return true;
}

/* Masks of one event that fall on the same steps are one miss. */
static contender_list distinct(const struct scan *scan, const contender_list *pool)
{
    contender_list chosen = {0};

    vec_for_each (contender, pool) {
        bool seen = false;

        vec_for_each (other, &chosen)
            seen |= (*other)->failed == (*contender)->failed &&
                    !(((*other)->code ^ (*contender)->code) & scan->space->select);
        if (!seen && chosen.count < NEAR_JUDGED)
            vec_push(scan->arena, &chosen, *contender);
    }
    return chosen;
}

/* The codes that came furthest, and some documented ones, which people are likeliest to be using.
 */
static contender_list near_pool(const struct scan *scan, struct arena *arena)
{
    contender_list fallen = {0}, pool = {0};
    size_t documented = 0;

    vec_for_each (contender, &scan->contenders) {
        if ((*contender)->failed)
            vec_push(arena, &fallen, *contender);
    }
    sort(fallen.at, fallen.count, sizeof(void *), nearer);
    vec_for_each (contender, &fallen) {
        bool extra = pool.count >= NEAR_POOL;

        if (!extra || ((*contender)->pedigree && documented++ < NEAR_POOL / 2))
            vec_push(arena, &pool, *contender);
    }
    return pool;
}

bool scan_near_misses(struct scan *scan)
{
    struct arena arena = {0};
    contender_list pool = near_pool(scan, &arena), chosen = {0};
    bool good = true;

    if (pool.count) {
        stage_begin(scan, "near", "Examining near misses:");
        good = finish_route(scan, &arena, &pool);
        sort(pool.at, pool.count, sizeof(void *), nearer);
        chosen = distinct(scan, &pool);
        good = good && judge(scan, &chosen);
        stage_end(scan);
    }
    for (size_t i = 0; good && i < chosen.count; i++)
        vec_push(scan->arena, &scan->near, chosen.at[i]);
    arena_release(&arena);
    return good;
}
