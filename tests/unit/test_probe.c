/*
 * What probe makes of a staircase, over a gauge that reads a model of a store in place of a core.
 */
#include "lib/base/random.h"
#include "lib/judge/probe/staircase.h"
#include "tests/unit/fake.h"

#define HIT   (4 * RATE_ONE)
#define MISS  (14 * RATE_ONE)
#define UNITS 1000

static struct {
    u64 capacity, ways;
    unsigned busy;   /* the percentage of samples in which a sibling takes part of the store */
    unsigned jitter; /* the most that is added to any sample, in percent */
    u64 random;
} model;

void gauge_job(struct gauge *gauge, const struct region *region, void (*work)(void *),
               void *argument)
{
    (void)gauge;
    (void)region;
    work(argument);
}

/* Under LRU, each thing too many makes all of one set miss. */
rate_t gauge_read(struct gauge *gauge, struct kernel_call *call, bool *spoilt)
{
    u64 things = call->iterations, demand = things;

    (void)gauge;
    *spoilt = false;
    if (random_below(&model.random, 100) < model.busy)
        demand += 1 + random_below(&model.random, (uint32_t)model.capacity / 2);

    u64 misses = demand > model.capacity ? (demand - model.capacity) * (model.ways + 1) : 0;
    rate_t cost = HIT + (MISS - HIT) * (rate_t)MIN(misses, things) / (rate_t)things;
    return (cost + cost / 100 * random_below(&model.random, model.jitter + 1)) * UNITS * 50;
}

static struct work prepare(const struct sweep *sweep, u64 x)
{
    (void)sweep;
    return (struct work){.call.iterations = x, .units = UNITS * 50ULL};
}

static struct finding capacity(void)
{
    struct gauge gauge = {.arena = &arena, .crowded = true};
    struct sweep sweep = {&gauge, .prepare = prepare};
    struct staircase stairs = {&sweep, 16, 65536, .wanted = 1};

    staircase_climb(&stairs);
    return staircase_capacity(&stairs, 0);
}

static void a_quiet_store_is_found_exactly(void **state)
{
    (void)state;
    model.busy = model.jitter = 0;
    for (model.ways = 4; model.ways <= 15; model.ways++) {
        model.capacity = 64 * model.ways;
        assert_int_equal(capacity().value, model.capacity);
    }
}

static void a_size_between_divisions_is_not_rounded(void **state)
{
    (void)state;
    model.busy = model.jitter = 0;
    model.ways = 17;
    model.capacity = 64 * model.ways;

    struct finding finding = capacity();
    assert_false(is_known(finding));
    assert_in_range(model.capacity, finding.low, finding.high);
}

static void noise_gives_the_truth_or_nothing(void **state)
{
    static const unsigned busy[] = {50, 90, 99, 100};
    unsigned known = 0, unknown = 0;

    (void)state;
    for (unsigned trial = 0; trial < 200; trial++) {
        model.random = trial;
        model.ways = 4 + random_below(&model.random, 12);
        model.capacity = model.ways << (5 + random_below(&model.random, 4));
        model.busy = busy[trial % ARRAY_SIZE(busy)];
        model.jitter = random_below(&model.random, 200);

        struct finding finding = capacity();
        if (is_known(finding))
            assert_int_equal(finding.value, model.capacity);
        known += is_known(finding);
        unknown += !is_known(finding);
    }
    assert_true(known > 50 && unknown > 0);
}

static void no_step_gives_no_figure(void **state)
{
    (void)state;
    model.capacity = BIT(20);
    model.busy = 0;
    model.jitter = 100;
    assert_false(is_known(capacity()));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_quiet_store_is_found_exactly),
        TEST(a_size_between_divisions_is_not_rounded),
        TEST(noise_gives_the_truth_or_nothing),
        TEST(no_step_gives_no_figure),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
