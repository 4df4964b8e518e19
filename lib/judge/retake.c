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

static bool is_blurred(const struct survey *survey, const struct row *row, size_t benchmark)
{
    struct bounds bounds;

    return row->slopes[benchmark].count && !slope_is_steady(&row->slopes[benchmark]) &&
verdict_on(survey, row, benchmark, &bounds) == VERDICT_INCONCLUSIVE &&
           (survey->method.quick || !bounds_exact(&bounds));
}

static bool has_failed(const struct survey *survey, const struct row *row)
{
    for (size_t i = 0; i < survey->workloads.count; i++) {
        if (verdict_on(survey, row, i, &(struct bounds){0}) == VERDICT_FAIL)
            return true;
    }
    return false;
}

static bool retake(const struct survey *survey, const row_list *rows, unsigned times)
{
    struct arena arena = {0};
    struct survey longer = survey_longer(survey, &arena, times);
    row_list again = {0}, originals = {0};

    vec_for_each (row, rows) {
        struct row *copy = NULL;

        for (size_t i = 0; i < survey->workloads.count && !(*row)->request.box; i++) {
            if (!is_blurred(survey, *row, i))
                continue;
            /* Longer runs could not change its verdict. */
            if (!copy && survey->method.quick && has_failed(survey, *row))
                break;
            if (!copy) {
                copy = survey_add_row(&longer, &again, (*row)->request);
                copy->request.only = BIT((*row)->slopes[i].counter);
                vec_push(&arena, &originals, *row);
            }
            copy->cells[i] = CELL_DUE;
        }
    }

    bool good = survey_run(&longer, &again, false);
    for (size_t row = 0; good && row < again.count; row++) {
        for (size_t i = 0; i < survey->workloads.count; i++) {
            if (slope_has_evidence(&again.at[row]->slopes[i]))
                originals.at[row]->slopes[i] = again.at[row]->slopes[i];
        }
    }
    arena_release(&arena);
    return good;
}

bool retake_blurred(const struct survey *survey, const row_list *rows)
{
    return survey->method.quick
               ? retake(survey, rows, QUICK_LONGER) && retake(survey, rows, QUICK_LONGEST)
               : retake(survey, rows, LONGER);
}
