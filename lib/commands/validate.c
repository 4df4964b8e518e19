#include "lib/base/text.h"
#include "lib/commands/shell/command.h"
#include "lib/judge/report.h"
#include "lib/judge/subjects.h"
#include "lib/judge/validate_boxes.h"

static const struct view summary_view = {
    "summary",
    .layout = "\n{passed} passed, {failed} failed, {known} known, {inconclusive} inconclusive, "
              "{skipped} skipped.\nEvents left unjudged, for want of a claim: {unjudged}.",
};

static const struct option options[] = {
    {"claim", "QUANTITY=EVENT", .help = "judge only this claim; may be repeated"},
    {"counters", "all", .help = "repeat each event on every counter that may count it"},
    {"verbose", .help = "show every check, and not only those that fail", .alias = "v"},
    {0},
};

static bool choose_subjects(struct context *context, struct subjects *subjects)
{
    const char *counters = option_value(context, "counters");
    size_t position = 0;

    if (counters && !text_equal(counters, "all"))
        return bad_input("--counters takes only 'all', not '%s'", counters);
    if (counters && context->target.pmu.lent)
        return cannot_measure(
            "--counters all takes bare metal: here the kernel chooses the counter");
    subjects->every_counter = counters;
    if (!option_value(context, "claim"))
        return subjects_from_table(subjects, &context->operands);
    if (context->operands.count)
        return bad_input("give either patterns or --claim, not both");
    for (const char *claim; (claim = option_next(context, "claim", &position));) {
        if (!subjects_add_claim(subjects, claim))
            return false;
    }
    return true;
}

static void note_trait(struct context *context, const struct subject *subject, enum verdict verdict)
{
    const struct request *request = &subject->request;
    const char *where = request->only == ALL_COUNTERS
                            ? ""
                            : format(context->arena, " on counter %u", lowest_bit(request->only));

    context_note_trait(context, format(context->arena, "%s%s", request->label, where),
                       verdict_names[verdict]);
}

/* `--cpu N` narrows it to that CPU's socket. */
static bool judge_boxes(const struct context *context, const struct validation *validation,
                        size_t tally[VERDICTS])
{
    const char *cpu = option_value(context, "cpu");

    return !context_covers_boxes(context) ||
           validate_boxes(validation, !cpu || text_equal(cpu, "all"), tally);
}

static void run(struct context *context)
{
    const struct target *target = &context->target;
    struct subjects subjects = {context->arena, .target = target};
    struct meter meter = {target, STANDARD_METHOD, .seed = context->seed};
    struct validation validation = {context->arena, &meter, &subjects,
                                    .verbose = option_value(context, "verbose")};
    size_t tally[VERDICTS] = {0};
    enum verdict gravest = VERDICT_SKIP;

    if (!choose_subjects(context, &subjects))
        return;
    /* Under --cpu all, another CPU's run deals with the boxes. */
    if (!subjects.list.count && subjects.of_boxes.count && !context_covers_boxes(context))
        return;
    meter.method.prefetchers_off = can_stop_prefetchers(&target->pmu);
    if (!validation_measure(&validation))
        return;

    vec_for_each (subject, &subjects.list) {
        enum verdict verdict = validation_report(&validation, subject);

        tally[verdict]++;
        note_trait(context, subject, verdict);
    }
    if (!judge_boxes(context, &validation, tally))
        return;
    for (enum verdict verdict = 0; verdict < VERDICTS; verdict++)
        gravest = tally[verdict] ? verdict : gravest;
    EMIT(&summary_view, NUMBER("passed", tally[VERDICT_PASS]),
         NUMBER("failed", tally[VERDICT_FAIL]), NUMBER("known", tally[VERDICT_KNOWN]),
         NUMBER("inconclusive", tally[VERDICT_INCONCLUSIVE]),
         NUMBER("skipped", tally[VERDICT_SKIP]), NUMBER("unjudged", subjects.unclaimed),
         NUMBER("cpu", target->cpu.index), NUMBER("runs", meter.disturbance.runs),
         NUMBER("smi_runs", meter.disturbance.dropped));
    validation_remarks(&validation);
    if (target->table.uncore && !context->operands.count && !option_value(context, "claim"))
        say("That was the core; 'validate uncore' judges the boxes.\n");
    if (gravest == VERDICT_SKIP)
        cannot_measure(
            "no event could be judged; a table line's claim= or --claim says what one counts");
    status_raise(verdict_status(gravest));
}

const struct command validate_command = {
    .name = "validate",
    .operands =
        "[dtlb|branch|cache|uncore|PATTERN]... [--claim QUANTITY=EVENT]... [--counters all]",
    .summary = "says whether each event counts what its table claims",
    .example = "validate --claim dtlb-load-misses=r0608",
    .options = options,
    .most_operands = SIZE_MAX,
    .need = NEED_PMU,
    .run = run,
};
