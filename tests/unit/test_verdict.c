/* Verdicts and diagnoses for made-up rows of slopes, on a CPU with a real Skylake-SP's geometry. */
#include "tests/unit/fake_survey.h"

#include "lib/base/text.h"
#include "lib/judge/diagnosis.h"

#define BUT_HUGE_WALKS "load-walks-4k+load-walks-2m"

static struct judgement judge(const struct survey *survey, const char *claim, const char *real)
{
    return judge_row(&arena, survey, fake_row_named(survey, claim, real));
}

static struct row *scaled_row(const struct survey *survey, const char *claim, unsigned percent)
{
    struct sum sum = fake_sum(survey_table(survey), claim);

    return fake_row(survey, sum, sum, percent);
}

/* The addends that must be counted, and that some benchmark causes. */
static struct sum forced_part(const struct survey *survey, struct sum sum)
{
    struct sum required = sum_required(&arena, survey_quantities(survey), sum), forced = {0};

    vec_for_each (addend, &required) {
        vec_for_each (workload, &survey->workloads) {
            if (!workload->skip.reason &&
                expectation_forces(&workload->expectation, (struct sum){addend, 1}))
                forced = sum_with(&arena, forced, *addend);
        }
    }
    return forced;
}

/* Whether the whole has each of those addends, and as many times. */
static bool is_within(struct sum part, struct sum whole)
{
    vec_for_each (addend, &part) {
        const struct addend *same = sum_find(whole, addend->quantity);

        if (!same || same->times != addend->times)
            return false;
    }
    return true;
}

/* `fulfils`: of what benchmarks force, it counts all that the claim requires, and none that it
 * bars. */
static bool is_right(const struct survey *survey, struct sum real, struct sum claim,
                     enum verdict verdict, bool fulfils)
{
    const struct table *table = survey_table(survey);

    if (verdict == (fulfils ? VERDICT_PASS : VERDICT_FAIL))
        return true;
    /* With the prefetchers on, the lack of the claim's prefetches can show. */
    if (fulfils)
        return verdict == VERDICT_FAIL &&
               sum_common(&arena,
                          sum_less(&arena, claim, sum_required(&arena, &table->quantities, real)),
                          fake_sum(table, "l1-prefetch-misses"))
                   .count;
    /* Walks cause the walker's reads, and no benchmark can say how many of those L1 serves. */
    return verdict == VERDICT_INCONCLUSIVE &&
           is_within(claim, fake_sum(table, "l1-walk-read-misses")) &&
           is_within(real, fake_sum(table, "walks"));
}

/* The benchmarks that `validate` runs for a claim, and what it allows on each. */
static struct range *allowed_ranges(const struct survey *survey, struct row *row)
{
    struct range *allowed = ARENA_NEW(survey->arena, struct range, survey->workloads.count);

    row_want_all(survey, row);
    for (size_t i = 0; i < survey->workloads.count; i++) {
        struct bounds bounds;
        bool checked = row->cells[i] && !survey->workloads.at[i].skip.reason &&
                       expectation_bounds(&survey->workloads.at[i].expectation,
                                          row->request.event.claim, &bounds);

        allowed[i] = checked ? bounds.allowed : (struct range){-UNBOUNDED, UNBOUNDED};
    }
    return allowed;
}

/* A count out of range fails whatever else is so, and most pairs need no more judging than that. */
static enum verdict verdict_for(const struct survey *survey, const struct row *claimed,
                                const struct range *allowed, const struct row *real,
                                const char **reason)
{
    struct row row = *claimed;

    *reason = "a count is out of range";
    for (size_t i = 0; i < survey->workloads.count; i++) {
        if (!in_range(allowed[i], real->slopes[i].value))
            return VERDICT_FAIL;
    }
    row.slopes = arena_copy(&arena, real->slopes, survey->workloads.count, sizeof(*row.slopes));
    for (size_t i = 0; i < survey->workloads.count; i++)
        row.slopes[i].count = row.cells[i] ? row.slopes[i].count : 0;

    struct judgement judgement = judge_row(&arena, survey, &row);
    *reason = judgement.reason;
    return judgement.verdict;
}

/* Returns how many quantities the survey's benchmarks can judge. */
static size_t judge_every_pair(const struct survey *survey, bool uncore)
{
    const struct quantities *quantities = survey_quantities(survey);
    size_t count = quantities->list.count, judged = 0, wrong = 0;
    const struct row **rows = ARENA_NEW(&arena, const struct row *, count);
    struct sum *forced = ARENA_NEW(&arena, struct sum, count);

    for (size_t i = 0; i < count; i++) {
        rows[i] = fake_row(survey, quantities->list.at[i].sum, quantities->list.at[i].sum, 100);
        forced[i] = forced_part(survey, quantities->list.at[i].sum);
    }
    for (size_t i = 0; i < count; i++) {
        const struct quantity *claim = &quantities->list.at[i];

        if (!forced[i].count || text_equal(claim->family, "uncore") != uncore)
            continue;
        judged++;

        struct row *claimed = survey_add_row(survey, &(row_list){0}, rows[i]->request);
        const struct range *allowed = allowed_ranges(survey, claimed);
        for (size_t j = 0; j < count; j++) {
            const struct quantity *real = &quantities->list.at[j];
            const char *reason;
            enum verdict verdict = verdict_for(survey, claimed, allowed, rows[j], &reason);

            if (!is_right(survey, real->sum, claim->sum, verdict,
                          is_within(forced[i], forced[j]) && is_within(forced[j], claim->sum))) {
                print_error("%s, claimed as %s: %s (%s)\n", real->name, claim->name,
                            verdict_names[verdict], reason);
                wrong++;
            }
        }
    }
    assert_int_equal(wrong, 0);
    return judged;
}

/* The property that keeps a wrong code from passing: the benchmarks tell every two apart. */
static void no_quantity_passes_for_another(void **state)
{
    (void)state;
    assert_true(judge_every_pair(fake_survey(&fake_skylake, false), false) >= 80);
    assert_true(judge_every_pair(fake_survey(&fake_skylake, true), true) >= 6);
}

static bool says_follows(const char *diagnosis, const char *phrase)
{
    const char *rest = text_after(diagnosis, "follows ");

    rest = rest ? text_after(rest, phrase) : NULL;
    return rest && text_after(rest, ", not ");
}

static struct sum without_by_products(const struct quantities *quantities, struct sum sum)
{
    struct sum rest = {0};

    vec_for_each (addend, &sum) {
        if (!quantity_of(quantities, addend)->by_product)
            rest = sum_with(&arena, rest, *addend);
    }
    return rest;
}

/* The diagnosis may use any name for the part of the real sum that benchmarks can show. */
static void trace_every_quantity(const struct survey *survey, const char *claim_name)
{
    const struct quantities *quantities = survey_quantities(survey);
    struct sum claim = fake_sum(survey_table(survey), claim_name);
    size_t wrong = 0;

    vec_for_each (real, &quantities->list) {
        struct sum forced = forced_part(survey, real->sum);

        if (!forced.count || sum_common(&arena, real->sum, claim).count ||
            text_equal(real->family, "uncore") != !!survey->scope.topology)
            continue;

        /* One directory write for each remote read could not be told from that read. */
        struct sum counted = without_by_products(quantities, real->sum);
        const char *text = diagnose(&arena, survey, fake_row(survey, claim, counted, 100)).text;
        bool named = says_follows(text, sum_phrase(&arena, quantities, forced)) ||
                     says_follows(text, sum_phrase(&arena, quantities, counted));

        vec_for_each (found, &quantities->list)
            named |= says_follows(text, found->desc) &&
                     sum_equal(forced_part(survey, found->sum), forced);
        if (!named) {
            print_error("%s was taken for '%s'\n", real->name, text);
            wrong++;
        }
    }
    assert_int_equal(wrong, 0);
}

static void a_row_is_traced_to_its_quantity(void **state)
{
    (void)state;
    trace_every_quantity(fake_survey(&fake_skylake, false), "instructions");
    trace_every_quantity(fake_survey(&fake_skylake, true), "dram-reads");
    trace_every_quantity(fake_survey(&fake_skylake, true), "dram-writes");
}

static void a_multiple_of_the_claim_fails_and_is_named(void **state)
{
    const struct survey *survey = fake_survey(&fake_skylake, false);

    (void)state;
    assert_verdict(judge_row(&arena, survey, scaled_row(survey, "load-walks", 104)), VERDICT_PASS);
    assert_verdict(judge_row(&arena, survey, scaled_row(survey, "load-walks", 115)), VERDICT_FAIL);
    assert_verdict(judge_row(&arena, survey, scaled_row(survey, "load-walks", 75)), VERDICT_FAIL);
    assert_contains(diagnose(&arena, survey, scaled_row(survey, "branches", 200)).text,
                    "counts 2 for each");
    assert_contains(diagnose(&arena, survey, scaled_row(survey, "load-walks", 50)).text,
                    "counts 0.5 for each");
}

static void a_skipped_benchmark_withholds_the_pass(void **state)
{
    struct survey *survey = fake_survey(&fake_skylake, false);

    (void)state;
    survey->workloads.at[fake_benchmark_index(survey, "dtlb-load-1g")].skip.reason = "no memory";

    struct judgement judgement = judge(survey, "load-walks", BUT_HUGE_WALKS);
    assert_verdict(judgement, VERDICT_INCONCLUSIVE);
    assert_contains(judgement.reason, "1G pages went untested");

    struct cpu no_huge_pages = fake_skylake;
    no_huge_pages.page_sizes &= ~BIT(PAGE_1G);
    survey = fake_survey(&no_huge_pages, false);
    assert_verdict(judge(survey, "load-walks", BUT_HUGE_WALKS), VERDICT_PASS);
    judgement = judge(survey, "load-walks-1g", NULL);
    assert_verdict(judgement, VERDICT_SKIP);
    assert_int_equal(judgement.tally[VERDICT_PASS], 0);
}

static enum verdict verdict_of(struct slope slope, rate_t low, rate_t high)
{
    struct check check = {.slope = &slope, .bounds.allowed = {low, high}};

    check_judge(&arena, &check);
    return check.verdict;
}

static void doubtful_samples_decide_nothing(void **state)
{
    struct slope slope = slope_constant(RATE_ONE);

    (void)state;
    assert_int_equal(verdict_of(slope, RATE_ONE, RATE_ONE), VERDICT_PASS);
    slope.samples[3]++;
    assert_int_equal(verdict_of(slope, RATE_ONE, RATE_ONE), VERDICT_INCONCLUSIVE);

    slope = slope_constant(RATE_ONE);
    slope.straight = false;
    assert_int_equal(verdict_of(slope, RATE_ONE, RATE_ONE), VERDICT_INCONCLUSIVE);
    slope.lower = PERCENT(40);
    slope.upper = PERCENT(130);
    assert_int_equal(verdict_of(slope, PERCENT(90), PERCENT(110)), VERDICT_INCONCLUSIVE);

    slope = slope_constant(RATE_ONE);
    slope.count = LEAST_SAMPLES - 1;
    assert_int_equal(verdict_of(slope, RATE_ONE, RATE_ONE), VERDICT_INCONCLUSIVE);
    assert_int_equal(verdict_of(slope, 0, 0), VERDICT_INCONCLUSIVE);

    slope = slope_constant(RATE_ONE);
    slope.samples[0] = slope.samples[1] = slope.samples[2] = 2 * RATE_ONE;
    assert_int_equal(verdict_of(slope, PERCENT(90), PERCENT(110)), VERDICT_INCONCLUSIVE);
}

static void noise_may_tilt_a_zero_either_way(void **state)
{
    const struct survey *survey = fake_survey(&fake_skylake, false);
    struct row *row = scaled_row(survey, "load-walks", 100);

    (void)state;
    row->slopes[fake_benchmark_index(survey, "loop")] = slope_constant(-PERCENT(1));
    row->slopes[fake_benchmark_index(survey, "cache-l1")] = slope_constant(PERCENT(1));
    assert_verdict(judge_row(&arena, survey, row), VERDICT_PASS);
    row->slopes[fake_benchmark_index(survey, "cache-l1")] = slope_constant(PERCENT(6));
    assert_verdict(judge_row(&arena, survey, row), VERDICT_FAIL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(no_quantity_passes_for_another),
        TEST(a_row_is_traced_to_its_quantity),
        TEST(a_multiple_of_the_claim_fails_and_is_named),
        TEST(a_skipped_benchmark_withholds_the_pass),
        TEST(doubtful_samples_decide_nothing),
        TEST(noise_may_tilt_a_zero_either_way),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
