/* Surveys whose rows are made up from what the benchmarks expect, for the tests of lib/judge. */
#pragma once

#include "lib/judge/verdict.h"
#include "tests/unit/fake.h"

/* A CPU with every feature, and a real Skylake-SP's geometry. */
extern const struct cpu fake_skylake;

/* Fails the test if the text does not parse. */
struct sum fake_sum(const struct table *table, const char *text);

/* The built-in benchmarks of the core, or of the boxes, planned for that CPU. */
struct survey *fake_survey(const struct cpu *cpu, bool of_boxes);

/* Only the benchmarks that these table lines give. */
struct survey *fake_survey_of(const char *lines);

size_t fake_benchmark_index(const struct survey *survey, const char *name);

/* What an event that counts `real` would give, times `percent`. It reads 0 where that is open. */
void fake_measure(const struct survey *survey, struct row *row, struct sum real, unsigned percent);

/* A row that was measured so on every benchmark. */
struct row *fake_row(const struct survey *survey, struct sum claim, struct sum real,
                     unsigned percent);

/* The same from text, at full scale. `real` is NULL for an event that counts nothing. */
struct row *fake_row_named(const struct survey *survey, const char *claim, const char *real);

static inline const struct table *survey_table(const struct survey *survey)
{
    return &survey->scope.sampler->target->table;
}

#define assert_verdict(judgement, wanted) check_verdict(judgement, wanted, __FILE__, __LINE__)
void check_verdict(struct judgement judgement, enum verdict wanted, const char *file, int line);
