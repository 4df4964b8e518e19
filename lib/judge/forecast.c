#include "lib/judge/forecast.h"

#include "lib/base/text.h"
#include "lib/judge/subjects.h"
#include "lib/judge/verdict.h"

static void forecast_benchmarks(struct survey *survey, u64 partners, struct forecast *forecast)
{
    vec_for_each (workload, &survey->workloads) {
        const struct benchmark *benchmark = workload->benchmark;
        enum partner_kind needed = benchmark->remote ? PARTNER_REMOTE : benchmark->partner;

        if (!workload->skip.reason && needed && !(partners & BIT(needed)))
            workload->skip = skip_for_want_of(needed);
        if (workload->skip.reason)
            vec_push(survey->arena, &forecast->skipped,
                     (struct omission){benchmark->name, workload->skip.reason});
        else
            forecast->benchmarks++;
    }
}

/* Judges the counts that a textbook machine gives, on the benchmarks that are due. */
static struct judgement judge_nominal(const struct survey *survey, struct row *row)
{
    for (size_t i = 0; i < survey->workloads.count; i++) {
        struct bounds bounds;

        if (row->cells[i] && expectation_bounds(&survey->workloads.at[i].expectation,
                                                row->request.event.claim, &bounds))
            row->slopes[i] = slope_constant(bounds.nominal);
    }
    return judge_row(survey->arena, survey, row);
}

/* Why the event would get no verdict, or NULL. */
static const char *forecast_event(const struct survey *planned, const struct subject *subject)
{
    struct arena scratch = {0};
    struct survey survey = *planned;
    row_list rows = {0};

    survey.arena = &scratch;

    struct row *row = survey_add_row(&survey, &rows, subject->request);
    row_want_all(&survey, row);

    struct judgement judgement = judge_nominal(&survey, row);
    if (only_rival_stands(&judgement)) {
        row_want_rest(&survey, row);
        judgement = judge_nominal(&survey, row);
    }

    const char *reason =
        judgement.verdict == VERDICT_PASS ? NULL : text_copy(planned->arena, judgement.reason);
    arena_release(&scratch);
    return reason;
}

struct forecast forecast_validation(struct arena *arena, struct target *target, u64 partners)
{
    struct sampler sampler = {target, .prefetchers_off = can_stop_prefetchers(&target->pmu)};
    struct survey survey = {arena, {.sampler = &sampler}, .method = STANDARD_METHOD};
    struct subjects subjects = {arena, .target = target};
    struct forecast forecast = {0};

    survey_plan(&survey);
    forecast_benchmarks(&survey, partners, &forecast);
    if (target->no_pmu || !subjects_from_table(&subjects, &(word_list){0}))
        return forecast;
    vec_for_each (subject, &subjects.core.events) {
        const char *reason =
            subject->obstacle ? subject->obstacle : forecast_event(&survey, subject);

        if (reason)
            vec_push(arena, &forecast.undecided, (struct omission){subject->request.label, reason});
        else
            forecast.events++;
    }
    vec_for_each (subject, &subjects.core.relations)
        forecast.relations += !subject->obstacle;
    return forecast;
}
