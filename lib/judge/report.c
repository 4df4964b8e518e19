#include "lib/judge/report.h"

#include "lib/base/record.h"
#include "lib/judge/diagnosis.h"
#include "lib/judge/retake.h"

#define NOTABLE_NOISE PERCENT(1)
#define CHECKS_SHOWN  6 /* of one event, unless verbose; the records have them all */

static const struct view verdict_view = {"verdict",
                                         "{event<43} {code<11} {checks>6} {verdict}[ in socket "
                                         "{socket}][ on {counter_name}][ ({reason})]",
                                         .table = true};
static const struct view quiet_check_view = {.type = "check"};
static const struct view check_view = {
    "check",
    .layout = "    {benchmark<21} {verdict}:[ measured {measured},] expected {range} ({reason})"};
static const struct view diagnosis_view = {"diagnosis", .layout = "    diagnosis: {text}"};

static struct judgement judge(const struct validation *validation, const struct subject *subject,
                              const struct survey *survey, size_t row)
{
    return judge_event(validation->arena, validation->meter->target, &subject->request,
                       survey->workloads, survey_row(survey, row));
}

/* The counter that a row was measured on. */
static unsigned counter_of(const struct survey *survey, size_t row)
{
    return survey_row(survey, row)->counter;
}

/* Counters on which some event has just passed. */
static u64 proven_counters(const struct validation *validation, const enum verdict *verdicts)
{
    u64 proven = 0;

    vec_for_each (subject, &validation->subjects->list) {
        if (*verdicts++ == VERDICT_PASS)
            proven |= BIT(counter_of(&validation->survey, subject->row));
    }
    return proven;
}

static bool measure_suspects(struct validation *validation)
{
    const struct target *target = validation->meter->target;
    struct subjects *subjects = validation->subjects;
    enum verdict *verdicts = ARENA_NEW(validation->arena, enum verdict, subjects->list.count);
    request_list suspects = {0};

    /* An operating system would put them back on the same counters. */
    if (target->pmu.lent)
        return true;
    for (size_t i = 0; i < subjects->list.count; i++) {
        const struct subject *subject = &subjects->list.at[i];

        if (!subject->obstacle)
            verdicts[i] = judge(validation, subject, &validation->survey, subject->row).verdict;
    }

    u64 proven = proven_counters(validation, verdicts);
    vec_for_each (subject, &subjects->list) {
        struct request request = subject->request;
        struct demand demand;

        if (*verdicts++ != VERDICT_FAIL)
            continue;
        u64 first = BIT(counter_of(&validation->survey, subject->row));
        request.only = (proven & GENERAL_COUNTERS & ~first ? proven : ALL_COUNTERS) & ~first;
        if (demand_build(validation->arena, &target->table, &target->pmu, &request, &demand))
            continue;
        vec_push(validation->arena, &suspects, request);
        subject->second_row = suspects.count;
    }
    if (suspects.count)
        say("Trying what failed on other counters.\n");
    return !suspects.count ||
           survey_run(validation->meter, validation->arena, &suspects, &validation->second);
}

bool validation_measure(struct validation *validation)
{
    request_list requests = {0};

    vec_for_each (subject, &validation->subjects->list) {
        subject->row = requests.count;
        if (!subject->obstacle)
            vec_push(validation->arena, &requests, subject->request);
    }
    return !requests.count ||
           (survey_run(validation->meter, validation->arena, &requests, &validation->survey) &&
            retake_blurred(validation->meter, &requests, &validation->survey) &&
            measure_suspects(validation));
}

static void emit_check(const struct validation *validation, const struct subject *subject,
                       const struct check *check, bool shown)
{
    const struct bounds *bounds = &check->bounds;
    bool placed = check->verdict != VERDICT_SKIP && !validation->meter->target->pmu.lent;

    EMIT(shown ? &check_view : &quiet_check_view, TEXT("event", subject->request.label),
         HEX("code", subject->request.event.config),
         TEXT("benchmark", check->workload->benchmark->name), RATE("expected", bounds->nominal),
         RATE("low", bounds->allowed.low), RATE("high", bounds->allowed.high),
         TEXT("range", range_text(validation->arena, bounds->allowed)),
         null_unless(check->slope->count, RATE("measured", check->slope->value)),
         TEXT("verdict", verdict_names[check->verdict]), TEXT("reason", check->reason),
         TEXT("claim", subject->claim_name), NUMBER("cpu", validation->meter->target->cpu.index),
         only_if(subject->request.box, NUMBER("socket", validation->socket)),
         null_unless(placed, NUMBER("counter", check->slope->counter)),
         RATES("samples", check->slope->samples, check->slope->count));
}

static void note_noise(struct validation *validation, const struct subject *subject,
                       const struct check *check)
{
    rate_t excess = check->slope->value - check->bounds.ideal.high;

    if (check->verdict != VERDICT_PASS || excess < NOTABLE_NOISE)
        return;
    validation->noise.checks++;
    if (excess > validation->noise.most) {
        validation->noise.most = excess;
        validation->noise.event = subject->request.label;
        validation->noise.benchmark = check->workload->benchmark->name;
    }
}

/* Whether this run has seen the encoding fail that claim, under any name. */
static bool has_failed(const struct validation *validation, const struct event *event)
{
    /* A box's event is reported by itself. */
    if (!validation->subjects)
        return false;
    vec_for_each (subject, &validation->subjects->list) {
        const struct event *tried = &subject->request.event;

        if (!subject->obstacle && tried->config == event->config &&
            tried->config1 == event->config1 && tried->claim == event->claim &&
            judge(validation, subject, &validation->survey, subject->row).verdict == VERDICT_FAIL)
            return true;
    }
    return false;
}

/* Another encoding that the tables give for the same claim, or else the way to find one. */
static const char *right_code(const struct validation *validation, const struct event *failed)
{
    const struct target *target = validation->meter->target;
    const struct table *table = &target->table;

    for (unsigned generic = 0; generic < 2; generic++) {
        vec_for_each (written, &table->events) {
            struct event event;

            if (!!written->target == generic && table_resolve(table, written, &event) &&
                event.claim == failed->claim && !event.unsupported &&
                (event.config != failed->config || event.config1 != failed->config1) &&
                !has_failed(validation, &event))
                return format(validation->arena, "; for this claim the tables have 0x%llx (%s)",
                              event.config, written->name);
        }
    }
    return target->pmu.backend->code_spaces && !(failed->claim & QS_DRAM)
               ? format(validation->arena, "; 'scan %s' looks for the right code",
                        quantity_name(validation->arena, failed->claim))
               : "";
}

static const char *explain_failure(const struct validation *validation,
                                   const struct subject *subject)
{
    struct arena *arena = validation->arena;
    const struct backend *backend = validation->meter->target->pmu.backend;
    const struct survey *survey = &validation->survey;
    const struct event *event = &subject->request.event;
    const struct slope *row = survey_row(survey, subject->row);
    const char *text = diagnose(arena, event->claim, survey->workloads, row);
    size_t second = subject->second_row;

    if (second &&
        judge(validation, subject, &validation->second, second - 1).verdict == VERDICT_PASS)
        return format(arena, "%s is %s, not the code: there the event %s, but on %s it passes",
                      backend->counter_name(arena, row->counter),
                      never_moves(row) ? "dead" : "at fault", text,
                      backend->counter_name(arena, counter_of(&validation->second, second - 1)));
    return format(arena, "%s%s%s%s%s%s", text, right_code(validation, event),
                  event->errata ? "; the vendor notes errata " : "",
                  event->errata ? event->errata : "",
                  event->unsettled ? "; the code is unsettled: " : "",
                  event->unsettled ? event->unsettled : "");
}

enum verdict validation_report(struct validation *validation, const struct subject *subject)
{
    const struct target *target = validation->meter->target;
    const struct request *request = &subject->request;
    struct judgement judgement = {.reason = subject->obstacle};
    size_t shown = 0;

    if (!subject->obstacle)
        judgement = judge(validation, subject, &validation->survey, subject->row);
    EMIT(&verdict_view, TEXT("event", request->label), HEX("code", request->event.config),
         TEXT("claim", subject->claim_name), TEXT("family", family_of(request->event.claim)->name),
         TEXT("verdict", verdict_names[judgement.verdict]), TEXT("reason", judgement.reason),
         NUMBER("checks", judgement.checks.count - judgement.tally[VERDICT_SKIP]),
         NUMBER("cpu", target->cpu.index),
         only_if(request->box, NUMBER("socket", validation->socket)),
         only_if(request->only != ALL_COUNTERS,
                 TEXT("counter_name", target->pmu.backend->counter_name(
                                          validation->arena, lowest_bit(request->only)))));

    vec_for_each (check, &judgement.checks) {
        bool telling =
            check->verdict == judgement.verdict && check->verdict > VERDICT_PASS && !check->hollow;

        emit_check(validation, subject, check,
                   validation->verbose || (telling && shown++ < CHECKS_SHOWN));
        note_noise(validation, subject, check);
    }
    if (judgement.verdict == VERDICT_FAIL)
        EMIT(&diagnosis_view, TEXT("event", request->label),
             TEXT("text", explain_failure(validation, subject)), TEXT("claim", subject->claim_name),
             NUMBER("cpu", target->cpu.index));
    return judgement.verdict;
}

void validation_remarks(const struct validation *validation)
{
    if (validation->noise.checks)
        note("the machine is noisy: %llu checks passed with more counts than their benchmark "
             "causes, "
             "as wrong-path traffic does; the most was %s for each iteration, by %s on %s",
             (u64)validation->noise.checks,
             format_rate(validation->arena, validation->noise.most, 3), validation->noise.event,
             validation->noise.benchmark);
    meter_report(validation->meter, validation->arena);
}
