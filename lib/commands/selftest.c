#include "lib/judge/selftest.h"
#include "lib/commands/shell/command.h"
#include "lib/judge/selftest_boxes.h"

static const struct view counter_view = {
    "counter",
    "{name<16} {counts<7} {agrees<7} {freezes<7} {rings<7} {width<7} {wraps}",
    .table = true,
};
static const struct view quiet_check_view = {.type = "check"};
static const struct view check_view = {"check", .layout = "  {verdict}: {event}: {reason}"};
static const struct view diagnosis_view = {.type = "diagnosis"};
static const struct view overhead_view = {
    "overhead",
    .layout = "An empty body counts {instructions} instructions, which every slope cancels."};

static const char *const test_names[COUNTER_TESTS] = {
    [TEST_COUNTS] = "counts", [TEST_AGREES] = "agrees", [TEST_FREEZES] = "freezes",
    [TEST_RINGS] = "rings",   [TEST_WIDTH] = "width",   [TEST_WRAPS] = "wraps",
};

static void emit_check(struct context *context, const struct counter_report *report,
                       const char *name, enum counter_test test)
{
    const struct outcome *outcome = &report->outcomes[test];
    bool ran = outcome->verdict != VERDICT_SKIP;
    unsigned cpu = context->target.cpu.index;

    EMIT(outcome->verdict > VERDICT_PASS ? &check_view : &quiet_check_view, TEXT("event", name),
         HEX("code", report->event.code),
         TEXT("benchmark", format(context->arena, "selftest-%s", test_names[test])),
         null_unless(ran, RATE("expected", outcome->expected)),
         null_unless(ran, RATE("measured", outcome->measured)),
         TEXT("verdict", verdict_names[outcome->verdict]), TEXT("reason", outcome->reason),
         TEXT("claim", name), NUMBER("cpu", cpu), NUMBER("counter", report->counter),
         RATES("samples", outcome->slope.samples, outcome->slope.count));
    if (outcome->verdict == VERDICT_FAIL)
        EMIT(&diagnosis_view, TEXT("event", name),
             TEXT("text", format(context->arena, "%s: %s", name, outcome->reason)),
             NUMBER("cpu", cpu));
    context_note_trait(context, format(context->arena, "'%s %s'", name, test_names[test]),
                       verdict_names[outcome->verdict]);
}

static enum verdict emit_counter(struct context *context, const struct counter_report *report)
{
    const char *name = context->target.pmu.backend->counter_name(context->arena, report->counter);
    struct field fields[3 + COUNTER_TESTS] = {TEXT("name", name),
                                              NUMBER("counter", report->counter),
                                              NUMBER("cpu", context->target.cpu.index)};
    enum verdict gravest = VERDICT_SKIP;

    for (size_t i = 0; i < COUNTER_TESTS; i++) {
        fields[3 + i] = TEXT(test_names[i], verdict_names[report->outcomes[i].verdict]);
        gravest = MAX(gravest, report->outcomes[i].verdict);
    }
    record_emit(&(struct record){&counter_view, fields, ARRAY_SIZE(fields)});
    for (enum counter_test test = 0; test < COUNTER_TESTS; test++)
        emit_check(context, report, name, test);
    return gravest;
}

static void run(struct context *context)
{
    struct meter meter = {&context->target, STANDARD_METHOD, .seed = context->seed};
    struct selftest *test = ARENA_NEW(context->arena, struct selftest, 1);
    enum verdict gravest = VERDICT_SKIP;
    s64 overhead;

    if (context->target.pmu.lent) {
        cannot_measure("selftest takes bare metal: here the kernel chooses and loads the counters");
        return;
    }
    test->meter = &meter;
    test->arena = context->arena;
    if (!selftest_run(test))
        return;
    vec_for_each (report, &test->reports) {
        enum verdict verdict = emit_counter(context, report);

        gravest = MAX(gravest, verdict);
    }
    if (selftest_overhead(test, &overhead) && overhead >= 0)
        EMIT(&overhead_view, NUMBER("instructions", overhead),
             NUMBER("cpu", context->target.cpu.index));
    meter_report(&meter, context->arena);
    status_raise(verdict_status(gravest));

    /* Boxes that are all skipped take nothing from what the core has shown. */
    enum verdict boxes = VERDICT_PASS;
    if (context_covers_boxes(context))
        selftest_boxes(context->arena, &context->target, &boxes);
    status_raise(verdict_status(boxes));
}

const struct command selftest_command = {
    .name = "selftest",
    .operands = "",
    .summary = "checks the counters themselves, in the core and in every uncore box",
    .example = "selftest --cpu all",
    .need = NEED_PMU,
    .run = run,
};
