#include "lib/judge/relation.h"

#include "lib/tables/syntax.h"

struct relation_subject relation_prepare(struct arena *arena, const struct target *target,
                                         const struct relation *relation)
{
    struct relation_subject subject = {.relation = relation};

    vec_for_each (term, &relation->terms) {
        size_t before = subject.requests.count;

        if (!term->event)
            continue;
        errors_hold(true);
        bool known =
            events_parse(arena, &target->table, &target->pmu, term->event, &subject.requests);
        errors_hold(false);
        if (!known || subject.requests.count != before + 1) {
            subject.obstacle =
                format(arena, "'%s' is not an event that can be counted here", term->event);
            break;
        }
        /* A twin code on another counter would prove nothing about this one. */
        subject.requests.at[before].event.literal = true;
        subject.requests.at[before].event.claim = (struct sum){0};
    }
    requests_choose_mode(&subject.requests);
    return subject;
}

static bool fits_one_pass(struct arena *arena, const struct target *target,
                          const request_list *requests)
{
    struct schedule schedule;

    vec_for_each (request, requests) {
        if (request->box != requests->at->box)
            return false;
    }
    errors_hold(true);
    bool fits = schedule_build(arena, request_table(target, requests->at),
                               request_pmu(target, requests->at), requests, SMI_IF_ROOM, &schedule);
    errors_hold(false);
    return fits && schedule.count == 1;
}

void relation_add_rows(struct relation_subject *subject, const struct survey *survey,
                       row_list *rows, unsigned group)
{
    const struct target *target = survey->scope.sampler->target;

    subject->rows = (row_list){0};
    vec_for_each (request, &subject->requests) {
        const char *obstacle =
            subject->obstacle ? NULL : request_obstacle(survey->arena, target, request, NULL);

        if (obstacle)
            subject->obstacle =
                format(survey->arena, "cannot count '%s': %s", request->text, obstacle);
        request->group = 0;
    }
    if (subject->obstacle)
        return;
    group = fits_one_pass(survey->arena, target, &subject->requests) ? group : 0;
    vec_for_each (request, &subject->requests) {
        request->group = group;

        struct row *row = survey_add_row(survey, rows, *request);
        row_want_all(survey, row);
        vec_push(survey->arena, &subject->rows, row);
    }
}

struct sides {
    struct slope left, right;
    rate_t scatter; /* of events that were counted in different runs */
};

static void add_up(const struct relation_subject *subject, size_t benchmark, struct sides *sides)
{
    struct row *const *row = subject->rows.at;

    *sides = (struct sides){slope_constant(0), .right = slope_constant(0)};
    vec_for_each (term, &subject->relation->terms) {
        struct slope constant = slope_constant(term->times);
        const struct slope *slope = term->event ? &(*row++)->slopes[benchmark] : &constant;
        struct range spread = slope_spread(slope);

        slope_add(term->right ? &sides->right : &sides->left, slope,
                  term->event ? term->times : RATE_ONE, false);
        if (!subject->requests.at->group)
            sides->scatter +=
                rate_times(spread.high - spread.low, term->event ? magnitude(term->times) : 0);
    }
}

/* What the left side may exceed the right by. */
static struct range leeway(const struct relation *relation, rate_t slack)
{
    return (struct range){relation->comparison == COMPARE_AT_MOST ? -UNBOUNDED : -slack,
                          relation->comparison == COMPARE_AT_LEAST ? UNBOUNDED : slack};
}

static void judge_sides(struct arena *arena, const struct relation *relation,
                        const struct sides *sides, struct check *check)
{
    rate_t right = sides->right.value, larger = MAX(magnitude(sides->left.value), magnitude(right));
    /* A share of next to nothing is less than the stray counts. */
    rate_t slack = relation->within ? rate_times(larger, relation->within) + STILL : 0;
    struct range range = leeway(relation, slack);
    struct slope excess = sides->left;
    const char *doubt;

    /* The sides need not each be on a line, so long as they agree at every length. */
    slope_add(&excess, &sides->right, -RATE_ONE, false);
    excess.straight = in_range(range, excess.lower) && in_range(range, excess.upper);
    if (excess.straight)
        excess.lower = excess.upper = excess.value;

    check->slope = arena_copy(arena, &sides->left, 1, sizeof(sides->left));
    check->bounds = bounds_of((struct range){MAX(right + range.low, MIN(right - slack, 0)),
                                             MIN(right + range.high, UNBOUNDED)});
    check->bounds.nominal = right;
    check->verdict = slope_verdict(&excess, range, &check->reason);
    if (check->verdict == VERDICT_PASS) {
        check->reason = "it holds";
    } else if (check->verdict == VERDICT_FAIL &&
               slope_verdict(&excess, leeway(relation, slack + sides->scatter), &doubt) !=
                   VERDICT_FAIL) {
        check->verdict = VERDICT_INCONCLUSIVE;
        check->reason = "the events do not fit one pass, and their runs differ by as much";
    } else if (check->verdict == VERDICT_FAIL) {
        check->reason = excess.value < 0 ? "the left side is too low" : "the left side is too high";
    }
}

/* The first event that never moved, if no other of its side did; else NULL. */
static const char *idle_side(const struct survey *survey, const struct relation_subject *subject,
                             bool right)
{
    struct row *const *row = subject->rows.at;
    const char *idle = NULL;

    vec_for_each (term, &subject->relation->terms) {
        if (!term->event)
            continue;
        if (term->right == right && !row_never_moves(survey, *row))
            return NULL;
        idle = idle || term->right != right ? idle : term->event;
        row++;
    }
    return idle;
}

struct judgement relation_judge(struct arena *arena, const struct survey *survey,
                                const struct relation_subject *subject)
{
    struct judgement judgement = {.reason = subject->obstacle};

    vec_for_each (row, &subject->rows)
        judgement.reason = judgement.reason ? judgement.reason : (*row)->obstacle;
    if (judgement.reason || !subject->rows.at)
        return judgement;
    for (size_t i = 0; i < survey->workloads.count; i++) {
        struct check check = {.benchmark = survey->workloads.at[i].benchmark->name,
                              .index = (unsigned)i};
        struct sides sides;

        if (survey->workloads.at[i].skip.reason || !subject->rows.at[0]->cells[i])
            continue;
        add_up(subject, i, &sides);
        judge_sides(arena, subject->relation, &sides, &check);
        judgement_add(arena, &judgement, check);
    }
    judgement.reason = judgement.verdict > VERDICT_PASS
                           ? checks_with(arena, &judgement.checks, judgement.verdict)
                           : NULL;

    const char *idle = idle_side(survey, subject, false);
    idle = idle ? idle : idle_side(survey, subject, true);
    if (idle && judgement.verdict <= VERDICT_PASS) {
        judgement.verdict = VERDICT_INCONCLUSIVE;
        judgement.reason = format(arena, "no benchmark moves the side with %s", idle);
    }
    return judgement;
}
