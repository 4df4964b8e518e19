/* The bounds that a benchmark's statements set for a sum. */
#include "tests/unit/fake_survey.h"

#include "lib/base/format.h"
#include "lib/base/random.h"

#define QUANTITIES                                                                                 \
    "quantity a exact default=0\n"                                                                 \
    "quantity b exact default=0\n"                                                                 \
    "quantity c exact default=0\n"                                                                 \
    "quantity free exact default=open\n"                                                           \
    "quantity rough default=0\n"                                                                   \
    "quantity fine default=0 ceiling=0.01\n"                                                       \
    "quantity foreign exact arch=ppc64le\n"                                                        \
    "benchmark mine hex=90\n"

#define N(whole) ((rate_t)((whole)*RATE_ONE))

static const struct survey *survey;

static void expect(const char *counts)
{
    survey = fake_survey_of(format(&arena, QUANTITIES "expect mine %s\n", counts));
}

static struct bounds bounds_for(const char *sum)
{
    struct bounds bounds;
    bool closed = expectation_bounds(&survey->workloads.at->expectation,
                                     fake_sum(survey_table(survey), sum), &bounds);

    assert_int_equal(closed, bounds.ideal.high < UNBOUNDED);
    return bounds;
}

#define assert_range(range, least, most)                                                           \
    do {                                                                                           \
        assert_int_equal((range).low, least);                                                      \
        assert_int_equal((range).high, most);                                                      \
    } while (0)

static void exact_counts_add_up_with_their_coefficients(void **state)
{
    (void)state;
    expect("a=3 b=0.5");
    assert_range(bounds_for("a+2*b+7*c").allowed, N(4), N(4));
    assert_range(bounds_for("0.25*a").allowed, N(0.75), N(0.75));
    assert_int_equal(bounds_for("a+2*b").nominal, N(4));
}

static void an_optional_addend_raises_only_the_upper_bound(void **state)
{
    (void)state;
    expect("a=3 b=1");
    assert_range(bounds_for("a+2*b?").allowed, N(3), N(5));
    assert_int_equal(bounds_for("a+2*b?").nominal, N(3));
}

static void what_is_not_mentioned_follows_its_default(void **state)
{
    (void)state;
    expect("a=3 b=open");
    assert_range(bounds_for("c").allowed, 0, 0);
    assert_range(bounds_for("a+free").allowed, N(3), UNBOUNDED);
    assert_range(bounds_for("b").allowed, 0, UNBOUNDED);
    assert_range(bounds_for("a+foreign").allowed, N(3), N(3));
}

/*
 * The user cannot know all that the kit's quantities mean, but the kit causes none of the user's.
 */
static void a_built_in_default_speaks_only_for_built_in_benchmarks(void **state)
{
    struct bounds bounds;

    (void)state;
    expect("a=1");
    assert_range(bounds_for("returns").allowed, 0, UNBOUNDED);

    const struct table *table = survey_table(survey);
    struct workload loop =
        slopes_plan(survey->scope.sampler, &arena, benchmark_find(&table->benchmarks, "loop"), 0,
                    survey->method);
    assert_true(expectation_bounds(&loop.expectation, fake_sum(table, "returns+a"), &bounds));
    assert_range(bounds.allowed, 0, 0);
}

static void a_statistical_quantity_gets_a_tolerance_and_a_ceiling(void **state)
{
    (void)state;
    expect("a=1 rough=2");
    assert_range(bounds_for("rough").ideal, N(2), N(2));
    assert_range(bounds_for("rough").allowed, PERCENT(190), PERCENT(215));
    assert_range(bounds_for("fine").allowed, -PERCENT(1), PERCENT(1));
    assert_range(bounds_for("3*fine").allowed, -PERCENT(3), PERCENT(3));
}

static void a_later_statement_overrides_an_earlier_one(void **state)
{
    (void)state;
    expect("a=1 b+c=4\nexpect mine a=2 c+b=5");
    assert_range(bounds_for("a").allowed, N(2), N(2));
    assert_range(bounds_for("b+c").allowed, N(5), N(5));
    expect("a+b=4\nexpect mine a+b=0");
    assert_range(bounds_for("a+b").allowed, 0, 0);
    expect("a+b=0\nexpect mine a+b=4");
    assert_range(bounds_for("a+b").allowed, N(4), N(4));
}

static void a_stated_sum_is_tighter_than_its_parts(void **state)
{
    (void)state;
    expect("a+b=1 a=0.25..1 why=\"either may happen\"");
    assert_range(bounds_for("a+b").allowed, N(1), N(1));
    assert_range(bounds_for("2*a+2*b+c").allowed, N(2), N(2));
    assert_range(bounds_for("b").allowed, 0, N(0.75));
    assert_null(bounds_for("a+b").why);
    assert_string_equal(bounds_for("a").why, "either may happen");
}

static void the_later_of_a_sum_and_an_open_part_holds(void **state)
{
    (void)state;
    expect("a+b=open\nexpect mine a+b=1..2");
    assert_range(bounds_for("a+b").allowed, N(1), N(2));
    assert_range(bounds_for("a").allowed, 0, N(2));
    expect("a+b=1..2 a=open");
    assert_range(bounds_for("a").allowed, 0, UNBOUNDED);
}

static void the_largest_counts_do_not_overflow(void **state)
{
    (void)state;
    expect("a=1000000 b+c=1000000");
    assert_range(bounds_for("1000*a+1000*b+1000*c").allowed, N(2000000000LL), N(2000000000LL));
}

#define WORLD  6
#define TRIALS 20000
#define EIGHTH (RATE_ONE / 8)

/* Half the time it is 0. */
static rate_t random_eighths(u64 *random, uint32_t below)
{
    return random_below(random, 2) ? random_below(random, below) * EIGHTH : 0;
}

static struct sum random_sum(struct arena *scratch, u64 *random, bool is_claim)
{
    struct sum sum = {0};

    for_each_bit (quantity, 1 + random_below(random, BIT(WORLD) - 1)) {
        struct addend addend = {quantity, .times = RATE_ONE};

        if (is_claim && random_below(random, 2))
            addend.times = (1 + random_below(random, 24)) * EIGHTH;
        addend.optional = is_claim && !random_below(random, 4);
        sum = sum_with(scratch, sum, addend);
    }
    return sum;
}

/* A true statement of one quantity or several, which may be exact, a range, or open. */
static struct statement random_statement(struct arena *scratch, u64 *random, const rate_t *truth)
{
    struct statement statement = {.sum = random_sum(scratch, random, false)};
    rate_t total = 0;

    if (random_below(random, 2))
        statement.sum = (struct sum){&statement.sum.at[statement.sum.count / 2], 1};
    vec_for_each (addend, &statement.sum)
        total += truth[addend->quantity];

    rate_t below = random_eighths(random, 9);
    rate_t above = random_eighths(random, 9);
    statement.range = (struct range){MAX(total - below, 0), total + above};
    statement.nominal = total;
    if (!random_below(random, 8))
        statement.range = OPEN_RANGE;
    return statement;
}

static void true_counts_always_lie_within_the_bounds(void **state)
{
    struct quantity world[WORLD] = {0};
    struct quantities quantities = {.list = {world, WORLD, WORLD}};
    unsigned exact = 0;
    u64 random = 1;

    (void)state;
    for (unsigned trial = 0; trial < TRIALS; trial++) {
        struct expectation expectation = {.quantities = &quantities};
        struct arena scratch = {0};
        struct bounds bounds;
        rate_t truth[WORLD], count = 0;

        for (size_t i = 0; i < WORLD; i++) {
            truth[i] = random_eighths(&random, 17);
            world[i] = (struct quantity){.exact = random_below(&random, 2),
                                         .zero_by_default = !truth[i] && random_below(&random, 2)};
        }
        for (unsigned left = random_below(&random, 10); left; left--)
            expectation_add(&scratch, &expectation, random_statement(&scratch, &random, truth));
        expectation_settle(&scratch, &expectation);

        struct sum claim = random_sum(&scratch, &random, true);
        vec_for_each (addend, &claim) {
            if (!addend->optional || random_below(&random, 2))
                count += rate_times(truth[addend->quantity], addend->times);
        }
        expectation_bounds(&expectation, claim, &bounds);
        if (!in_range(bounds.ideal, count) || !in_range(bounds.allowed, count) ||
            !in_range(bounds.ideal, bounds.nominal))
            fail_msg("trial %u: %lld is not within %lld..%lld", trial, count, bounds.ideal.low,
                     bounds.ideal.high);
        exact += bounds.ideal.low == bounds.ideal.high;
        arena_release(&scratch);
    }
    /* Bounds that were always wide open would pass too. */
    assert_true(exact > TRIALS / 50);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(exact_counts_add_up_with_their_coefficients),
        TEST(an_optional_addend_raises_only_the_upper_bound),
        TEST(what_is_not_mentioned_follows_its_default),
        TEST(a_built_in_default_speaks_only_for_built_in_benchmarks),
        TEST(a_statistical_quantity_gets_a_tolerance_and_a_ceiling),
        TEST(a_later_statement_overrides_an_earlier_one),
        TEST(a_stated_sum_is_tighter_than_its_parts),
        TEST(the_later_of_a_sum_and_an_open_part_holds),
        TEST(the_largest_counts_do_not_overflow),
        TEST(true_counts_always_lie_within_the_bounds),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
