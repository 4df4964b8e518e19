/* Relations, judged on made-up slopes of the events A, B and C on two benchmarks. */
#include "tests/unit/fake_survey.h"

#include "lib/base/format.h"
#include "lib/judge/relation_rows.h"

#define BENCHMARKS 2
#define EVENTS     3

static const char lines[] = "event A event=0x11\nevent B event=0x12\nevent C event=0x13\n"
                            "event ON0 event=0x14 counters=0\nevent ALSO0 event=0x15 counters=0\n"
                            "event NEVER event=0x16 unsupported=\"it hangs\"\n"
                            "benchmark first hex=90\nbenchmark second hex=90\n";

static struct survey *survey;
static struct relation_subject subject;

/* `percents` has each benchmark's slopes, in the order of the relation's events. */
static void measure(const char *relation, const int percents[BENCHMARKS][EVENTS])
{
    survey = fake_survey_of(format(&arena, "%srelation mine %s\n", lines, relation));

    const struct table *table = survey_table(survey);
    subject = relation_prepare(&arena, survey->scope.sampler->target,
                               &table->relations.at[index_find(&table->relation_index, "mine")]);
    relations_add_rows(survey, &(relation_list){&subject, .count = 1}, &(struct shared_rows){0});
    for (size_t event = 0; event < subject.rows[TAKE_FIRST].count; event++) {
        for (size_t i = 0; i < BENCHMARKS; i++)
            subject.rows[TAKE_FIRST].at[event]->slopes[i] =
                slope_constant(PERCENT(percents[i][event]));
    }
}

#define MEASURE(relation, ...) measure(relation, (const int[BENCHMARKS][EVENTS]){__VA_ARGS__})

static struct judgement judge(void)
{
    return relation_judge(&arena, survey, &subject);
}

static void an_equation_is_exact_unless_it_says_otherwise(void **state)
{
    (void)state;
    MEASURE("'A = B + C'", {300, 100, 200}, {50, 50, 0});
    assert_verdict(judge(), VERDICT_PASS);
    assert_int_equal(judge().tally[VERDICT_PASS], BENCHMARKS);

    MEASURE("'A = B + C'", {300, 100, 200}, {49, 50, 0});
    assert_verdict(judge(), VERDICT_FAIL);
    assert_string_equal(judge().reason, "on second");
    assert_string_equal(judge().checks.at[1].reason, "the left side is too low");
    assert_int_equal(judge().checks.at[1].slope->value, PERCENT(49));
    assert_int_equal(judge().checks.at[1].bounds.nominal, PERCENT(50));
}

static void within_is_a_share_of_the_larger_side(void **state)
{
    (void)state;
    MEASURE("'A = B' within=5%", {1000, 950}, {950, 1000});
    assert_verdict(judge(), VERDICT_PASS);
    MEASURE("'A = B' within=5%", {1000, 940}, {940, 1000});
    assert_int_equal(judge().tally[VERDICT_FAIL], BENCHMARKS);
    /* A stray count is not a share of anything. */
    MEASURE("'A = B' within=5%", {1000, 1000}, {1, 0});
    assert_verdict(judge(), VERDICT_PASS);
}

static void a_bound_fails_in_one_direction_only(void **state)
{
    (void)state;
    MEASURE("'A <= B'", {100, 100}, {100, 900});
    assert_verdict(judge(), VERDICT_PASS);
    MEASURE("'A <= B'", {101, 100}, {100, 900});
    assert_verdict(judge(), VERDICT_FAIL);
    assert_string_equal(judge().checks.at[0].reason, "the left side is too high");
    MEASURE("'A >= B'", {100, 100}, {900, 100});
    assert_verdict(judge(), VERDICT_PASS);
    MEASURE("'A >= B'", {99, 100}, {900, 100});
    assert_verdict(judge(), VERDICT_FAIL);
}

static void coefficients_differences_and_numbers_count(void **state)
{
    (void)state;
    MEASURE("'2 * A - B = 0.5*C + 1'", {200, 100, 400}, {100, 100, 0});
    assert_verdict(judge(), VERDICT_PASS);
    MEASURE("'2 * A - B = 0.5*C + 1'", {200, 100, 400}, {100, 200, 0});
    assert_string_equal(judge().reason, "on second");
    MEASURE("'A - B = 0'", {200, 200}, {0, 0});
    assert_verdict(judge(), VERDICT_PASS);
}

static void a_side_that_never_moves_proves_nothing(void **state)
{
    (void)state;
    MEASURE("'A = B + C'", {0, 0, 0}, {0, 0, 0});
    assert_verdict(judge(), VERDICT_INCONCLUSIVE);
    assert_string_equal(judge().reason, "no benchmark moves the side with A");
    MEASURE("'A >= B + C'", {100, 0, 0}, {200, 0, 0});
    assert_verdict(judge(), VERDICT_INCONCLUSIVE);
    assert_string_equal(judge().reason, "no benchmark moves the side with B");
    MEASURE("'A = B'", {100, 0}, {0, 0});
    assert_verdict(judge(), VERDICT_FAIL);
}

static void scatter(struct slope *slope)
{
    for (unsigned i = 0; i < slope->count; i++)
        slope->samples[i] += PERCENT(i);
    slope->straight = false;
}

static void noise_that_both_sides_share_cancels(void **state)
{
    (void)state;
    MEASURE("'A = B'", {100, 100}, {200, 200});
    scatter(&subject.rows[TAKE_FIRST].at[0]->slopes[0]);
    scatter(&subject.rows[TAKE_FIRST].at[1]->slopes[0]);
    assert_verdict(judge(), VERDICT_PASS);
}

static void events_of_different_passes_do_not_fail_by_their_scatter(void **state)
{
    (void)state;
    MEASURE("'A = B'", {100, 100}, {200, 200});
    scatter(&subject.rows[TAKE_FIRST].at[0]->slopes[0]);
    assert_verdict(judge(), VERDICT_FAIL);

    MEASURE("'ON0 = ALSO0'", {100, 100}, {200, 200});
    scatter(&subject.rows[TAKE_FIRST].at[0]->slopes[0]);
    assert_verdict(judge(), VERDICT_INCONCLUSIVE);
    assert_contains(judge().checks.at[0].reason, "do not fit one pass");
    subject.rows[TAKE_FIRST].at[1]->slopes[1] = slope_constant(PERCENT(300));
    assert_verdict(judge(), VERDICT_FAIL);
}

static void too_few_samples_decide_nothing(void **state)
{
    (void)state;
    MEASURE("'A = B'", {100, 100}, {200, 900});
    subject.rows[TAKE_FIRST].at[1]->slopes[1].count = LEAST_SAMPLES - 1;
    assert_verdict(judge(), VERDICT_INCONCLUSIVE);
}

static void a_skipped_benchmark_is_left_out(void **state)
{
    (void)state;
    MEASURE("'A = B'", {100, 100}, {200, 900});
    survey->workloads.at[1].skip.reason = "no memory";
    assert_verdict(judge(), VERDICT_PASS);
    assert_int_equal(judge().checks.count, 1);
}

static void an_event_that_cannot_be_counted_skips_it(void **state)
{
    (void)state;
    MEASURE("'A = MISSING'", {0});
    assert_verdict(judge(), VERDICT_SKIP);
    assert_contains(judge().reason, "'MISSING'");
    MEASURE("'A = NEVER'", {0});
    assert_verdict(judge(), VERDICT_SKIP);
    assert_contains(judge().reason, "NEVER");
    assert_string_equal(fake_console(), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(an_equation_is_exact_unless_it_says_otherwise),
        TEST(within_is_a_share_of_the_larger_side),
        TEST(a_bound_fails_in_one_direction_only),
        TEST(coefficients_differences_and_numbers_count),
        TEST(a_side_that_never_moves_proves_nothing),
        TEST(noise_that_both_sides_share_cancels),
        TEST(events_of_different_passes_do_not_fail_by_their_scatter),
        TEST(too_few_samples_decide_nothing),
        TEST(a_skipped_benchmark_is_left_out),
        TEST(an_event_that_cannot_be_counted_skips_it),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
