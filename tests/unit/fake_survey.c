#include "tests/unit/fake_survey.h"

#include "lib/base/text.h"

const struct cpu fake_skylake = {
    .features = ~0ULL,
    .page_sizes = BIT(PAGE_4K) | BIT(PAGE_2M) | BIT(PAGE_1G),
    .caches = {{32 * KIB, 64, 8}, {MIB, 64, 16}, {33 * MIB, 64, 11}},
    .tlbs = {[PAGE_4K] = {64, 64, 1536, .fetches = 128},
             [PAGE_2M] = {32, 32, 1536, .fetches = 8},
             [PAGE_1G] = {4, 4, .second = 16}},
};

struct sum fake_sum(const struct table *table, const char *text)
{
    struct sum sum = {0};
    const char *wrong = text ? sum_parse(&arena, &table->quantities, text, &sum) : NULL;

    if (wrong)
        fail_msg("%s", wrong);
    return sum;
}

static struct survey *plan(const struct cpu *cpu, const char *lines, bool of_boxes)
{
    struct target *target = ARENA_NEW(&arena, struct target, 1);
    struct sampler *sampler = ARENA_NEW(&arena, struct sampler, 1);
    struct survey *survey = ARENA_NEW(&arena, struct survey, 1);
    struct topology *topology = of_boxes ? ARENA_NEW(&arena, struct topology, 1) : NULL;

    target->cpu = *cpu;
    target->table = *fake_table("skylake", lines);
    target->pmu = target->table.pmu;
    *sampler = (struct sampler){target, .prefetchers_off = true};
    *survey = (struct survey){&arena, {sampler, .topology = topology}, .method = STANDARD_METHOD};
    survey_plan(survey);
    return survey;
}

struct survey *fake_survey(const struct cpu *cpu, bool of_boxes)
{
    return plan(cpu, NULL, of_boxes);
}

struct survey *fake_survey_of(const char *lines)
{
    struct survey *survey = plan(&fake_skylake, lines, false);
    size_t kept = 0;

    vec_for_each (workload, &survey->workloads) {
        if (!workload->benchmark->builtin)
            survey->workloads.at[kept++] = *workload;
    }
    survey->workloads.count = kept;
    return survey;
}

size_t fake_benchmark_index(const struct survey *survey, const char *name)
{
    for (size_t i = 0; i < survey->workloads.count; i++) {
        if (text_equal(survey->workloads.at[i].benchmark->name, name))
            return i;
    }
    fail_msg("the survey has no benchmark '%s'", name);
    return 0;
}

void fake_measure(const struct survey *survey, struct row *row, struct sum real, unsigned percent)
{
    for (size_t i = 0; i < survey->workloads.count; i++) {
        const struct workload *workload = &survey->workloads.at[i];
        struct bounds bounds;

        expectation_bounds(&workload->expectation, real, &bounds);
        row->cells[i] = CELL_DONE;
        if (!workload->skip.reason)
            row->slopes[i] = slope_constant(bounds.nominal * percent / 100);
    }
}

struct row *fake_row(const struct survey *survey, struct sum claim, struct sum real,
                     unsigned percent)
{
    struct row *row = survey_add_row(survey, &(row_list){0},
                                     request_for("event", (struct event){.claim = claim}));

    fake_measure(survey, row, real, percent);
    return row;
}

struct row *fake_row_named(const struct survey *survey, const char *claim, const char *real)
{
    const struct table *table = survey_table(survey);

    return fake_row(survey, fake_sum(table, claim), fake_sum(table, real), 100);
}

void check_verdict(struct judgement judgement, enum verdict wanted, const char *file, int line)
{
    if (judgement.verdict != wanted) {
        print_error("expected %s, not %s (%s)\n", verdict_names[wanted],
                    verdict_names[judgement.verdict],
                    judgement.reason ? judgement.reason : "no reason");
        _fail(file, line);
    }
}
