/* The quick method's verdict on one round, for counts that chance has a hand in. */
#include "tests/unit/fake.h"

#include "lib/base/random.h"
#include "lib/judge/check.h"

#define TRIALS 400

static struct slope quick_slope(unsigned n, s64 first, s64 second, s64 third)
{
    struct slope slope = slope_fit(&(struct series){{&first, &second, &third}, .rounds = 1}, n);

    slope.quick_length = n;
    return slope;
}

static enum verdict verdict_of(struct slope slope, rate_t low, rate_t high)
{
    const char *doubt;

    return slope_verdict(&slope, (struct range){low, high}, &doubt);
}

static s64 draw(u64 *random, unsigned iterations, unsigned percent)
{
    s64 count = 3; /* the gate's */

    while (iterations--)
        count += random_below(random, 100) < percent;
    return count;
}

/* How often an event of that rate gets the verdict for a range of 0.4 to 0.6. */
static unsigned times_judged(enum verdict verdict, unsigned n, unsigned percent)
{
    u64 random = percent;
    unsigned times = 0;

    for (unsigned trial = 0; trial < TRIALS; trial++) {
        s64 first = draw(&random, n, percent), second = draw(&random, 2 * n, percent);
        struct slope slope = quick_slope(n, first, second, draw(&random, 4 * n, percent));

        times += verdict_of(slope, PERCENT(40), PERCENT(60)) == verdict;
    }
    return times;
}

static void chance_neither_fails_nor_passes_a_count(void **state)
{
    (void)state;
    for (unsigned n = 32; n <= 1024; n *= 2) {
        assert_int_equal(times_judged(VERDICT_FAIL, n, 40), 0);
        assert_int_equal(times_judged(VERDICT_FAIL, n, 60), 0);
        assert_int_equal(times_judged(VERDICT_PASS, n, 35), 0);
        assert_int_equal(times_judged(VERDICT_PASS, n, 65), 0);
    }
}

static void the_longest_runs_decide(void **state)
{
    (void)state;
    assert_int_equal(times_judged(VERDICT_PASS, 1024, 50), TRIALS);
    assert_int_equal(times_judged(VERDICT_FAIL, 1024, 20), TRIALS);
}

static void an_exact_count_must_lie_on_its_line(void **state)
{
    (void)state;
    assert_int_equal(verdict_of(quick_slope(32, 36, 68, 132), RATE_ONE, RATE_ONE), VERDICT_PASS);
    assert_int_equal(verdict_of(quick_slope(32, 20, 36, 68), PERCENT(50), PERCENT(50)),
                     VERDICT_PASS);
    assert_int_equal(verdict_of(quick_slope(32, 68, 132, 260), RATE_ONE, RATE_ONE), VERDICT_FAIL);
    /* One count is lost, or a few stray into one run. */
    assert_int_equal(verdict_of(quick_slope(32, 36, 67, 132), RATE_ONE, RATE_ONE),
                     VERDICT_INCONCLUSIVE);
    assert_int_equal(verdict_of(quick_slope(32, 36, 68, 131), RATE_ONE, RATE_ONE),
                     VERDICT_INCONCLUSIVE);
    assert_int_equal(verdict_of(quick_slope(32, 36, 68, 900), RATE_ONE, RATE_ONE),
                     VERDICT_INCONCLUSIVE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(chance_neither_fails_nor_passes_a_count),
        TEST(the_longest_runs_decide),
        TEST(an_exact_count_must_lie_on_its_line),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
