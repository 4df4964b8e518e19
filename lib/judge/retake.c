#include "lib/judge/retake.h"

#define LONGER 16 /* times, which cuts the scatter to a quarter */

/* The quick method goes there in two steps, and ends at twice the length of the full one's runs. */
#define QUICK_LONGER  8
#define QUICK_LONGEST 32

/* A skip where there is no evidence, or the benchmark does not bound the claim. */
static enum verdict verdict_on(const struct survey *survey, const struct row *row, size_t benchmark,
                               struct bounds *bounds)
{
    const struct slope *slope = &row->slopes[benchmark];
    const char *doubt;

    return slope_has_evidence(slope) &&
                   expectation_bounds(&survey->workloads.at[benchmark].expectation,
                                      row->request.event.claim, bounds)
               ? slope_verdict(slope, bounds->allowed, &doubt)
               : VERDICT_SKIP;
}

static bool has_failed(const struct survey *survey, const struct row *row)
{
    struct bounds bounds;

    for (size_t i = 0; i < survey->workloads.count; i++) {
        if (verdict_on(survey, row, i, &bounds) == VERDICT_FAIL)
            return true;
    }
    return false;
}

static position_list blurred_checks(struct arena *arena, const struct survey *survey,
                                    const struct row *row)
{
    position_list blurred = {0};

    for (size_t i = 0; i < survey->workloads.count && !row->request.box; i++) {
        struct bounds bounds;

        if (row->slopes[i].count && !slope_is_steady(&row->slopes[i]) &&
            verdict_on(survey, row, i, &bounds) == VERDICT_INCONCLUSIVE &&
            (survey->method.quick || !bounds_exact(&bounds)))
            vec_push(arena, &blurred, i);
    }
    /* Longer runs could not change its verdict. */
    if (blurred.count && survey->method.quick && has_failed(survey, row))
        blurred.count = 0;
    return blurred;
}

static position_list blurred_rivals(struct arena *arena, const struct survey *survey,
                                    const struct row *row)
{
    return judge_row(arena, survey, row).blurred;
}

/* An exact count that was once wrong may be shown to fail, but is not excused by a run that is
 * right. */
static bool supersedes(const struct survey *survey, const struct row *again, size_t benchmark)
{
    struct bounds bounds;

    return slope_has_evidence(&again->slopes[benchmark]) &&
           (verdict_on(survey, again, benchmark, &bounds) != VERDICT_PASS ||
            !bounds_exact(&bounds));
}

typedef position_list choice(struct arena *arena, const struct survey *survey,
                             const struct row *row);

static bool retake(const struct survey *survey, const row_list *rows, choice *choose,
                   unsigned times)
{
    struct arena arena = {0};
    struct survey longer = {0};
    row_list again = {0}, originals = {0};

    vec_for_each (row, rows) {
        position_list chosen = choose(&arena, survey, *row);
        struct row *copy = NULL;

        vec_for_each (benchmark, &chosen) {
            const struct slope *slope = &(*row)->slopes[*benchmark];

            if (slope->quick_length >= survey->method.iterations * times)
                continue;
            if (!again.count)
                longer = survey_longer(survey, &arena, times);
            if (!copy) {
                copy = survey_add_row(&longer, &again, (*row)->request);
                copy->request.only = BIT(slope->counter);
                vec_push(&arena, &originals, *row);
            }
            copy->cells[*benchmark] = CELL_DUE;
        }
    }

    bool good = !again.count || survey_run(&longer, &again, false);
    for (size_t row = 0; good && row < again.count; row++) {
        for (size_t i = 0; i < survey->workloads.count; i++) {
            if (supersedes(survey, again.at[row], i))
                originals.at[row]->slopes[i] = again.at[row]->slopes[i];
        }
    }
    arena_release(&arena);
    return good;
}

bool retake_blurred(const struct survey *survey, const row_list *rows)
{
    if (!survey->method.quick)
        return retake(survey, rows, blurred_checks, LONGER);
    return retake(survey, rows, blurred_checks, QUICK_LONGER) &&
           retake(survey, rows, blurred_checks, QUICK_LONGEST);
}

bool retake_for_rivals(const struct survey *survey, const row_list *rows)
{
    return retake(survey, rows, blurred_rivals, QUICK_LONGER) &&
           retake(survey, rows, blurred_rivals, QUICK_LONGEST) && retake_blurred(survey, rows);
}
