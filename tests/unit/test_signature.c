/* Signatures, from made-up slopes. */
#include "tests/unit/fake_survey.h"

#include "lib/base/format.h"
#include "lib/judge/signature.h"

static struct survey *survey;

static struct row *row_of(const char *real)
{
    survey = fake_survey(&fake_skylake, false);
    return fake_row_named(survey, NULL, real);
}

static struct slope *slope_on(struct row *row, const char *benchmark)
{
    return &row->slopes[fake_benchmark_index(survey, benchmark)];
}

static const char *follows(struct row *row)
{
    return sum_name(&arena, survey_quantities(survey), signature_of(&arena, survey, row).follows);
}

static void a_sum_that_explains_every_slope_is_named(void **state)
{
    static const char *const sums[] = {"instructions", "returns",        "load-walks",
                                       "2*stores",     "l1-load-misses", "direct-jumps+3*returns"};

    (void)state;
    for (size_t i = 0; i < ARRAY_SIZE(sums); i++) {
        struct row *row = row_of(sums[i]);

        assert_string_equal(follows(row), sums[i]);
        assert_contains(signature_of(&arena, survey, row).text, "follows ");
    }
}

static void a_slope_may_lie_anywhere_in_its_range(void **state)
{
    struct row *row = row_of("smc-clears");

    (void)state;
    *slope_on(row, "self-modifying") = slope_constant(PERCENT(60));
    assert_string_equal(follows(row), "smc-clears");

    row = row_of("loads-from-memory");
    *slope_on(row, "cache-prefetch-memory") = slope_constant(8 * RATE_ONE);
    assert_string_equal(follows(row), "loads-from-memory");
}

static void one_slope_against_it_rules_a_sum_out(void **state)
{
    (void)state;
    for (int percent = 50; percent <= 150; percent += 100) {
        struct row *row = row_of("returns");
        struct slope *slope = slope_on(row, "branch-call");

        *slope = slope_constant(slope->value * percent / 100);
        assert_string_equal(follows(row), "");
    }
}

static void otherwise_the_highest_slopes_are_named(void **state)
{
    struct row *row = row_of(NULL);

    (void)state;
    *slope_on(row, "loop") = slope_constant(PERCENT(30));
    *slope_on(row, "cache-l1") = slope_constant(PERCENT(70));
    assert_string_equal(signature_of(&arena, survey, row).text,
                        "moves only on cache-l1 (0.7) and loop (0.3)");

    *slope_on(row, "branch-jump") = slope_constant(PERCENT(10));
    *slope_on(row, "branch-call") = slope_constant(PERCENT(20));

    struct signature signature = signature_of(&arena, survey, row);
    assert_string_equal(signature.text,
                        format(&arena,
                               "moves on 4 of %llu benchmarks, most on cache-l1 (0.7), loop (0.3) "
                               "and branch-call (0.2)",
                               (u64)signature.slopes.values.count));
}

static void stray_counts_are_no_movement(void **state)
{
    struct row *row = row_of(NULL);

    (void)state;
    *slope_on(row, "loop") = slope_constant(STILL);
    assert_string_equal(signature_of(&arena, survey, row).text, "never moves, on any benchmark");
}

static void a_disturbed_slope_is_left_out_and_scatter_is_kept(void **state)
{
    struct row *row = row_of("instructions");
    size_t whole = signature_of(&arena, survey, row).slopes.values.count;

    (void)state;
    slope_on(row, "loop")->count = LEAST_SAMPLES - 1;
    slope_on(row, "cache-l1")->samples[0] += PERCENT(3);

    struct signature signature = signature_of(&arena, survey, row);
    assert_int_equal(signature.slopes.values.count, whole - 1);
    assert_int_equal(signature.spreads.values.count, 1);
    assert_string_equal(signature.spreads.benchmarks.at[0], "cache-l1");
    assert_int_equal(signature.spreads.values.at[0], PERCENT(3));

    for (size_t i = 0; i < survey->workloads.count; i++)
        row->slopes[i].count = 1;
    assert_string_equal(signature_of(&arena, survey, row).text, "too few samples were undisturbed");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_sum_that_explains_every_slope_is_named),
        TEST(a_slope_may_lie_anywhere_in_its_range),
        TEST(one_slope_against_it_rules_a_sum_out),
        TEST(otherwise_the_highest_slopes_are_named),
        TEST(stray_counts_are_no_movement),
        TEST(a_disturbed_slope_is_left_out_and_scatter_is_kept),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
