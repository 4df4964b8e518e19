#include "lib/judge/selftest/selftest.h"
#include "lib/commands/shell/command.h"

static const struct option options[] = {QUICK_OPTION, {0}};

static void run(struct context *context)
{
    struct sampler sampler = {&context->target, .seed = context->seed,
                              .quick = option_value(context, "quick")};
    struct selftest test = {context->arena, &sampler, context_note_verdict, .observer = context};

    if (context->target.pmu.borrowed) {
        cannot_measure("selftest takes bare metal: here the kernel chooses and loads the counters");
        return;
    }
    if (!selftest_core(&test))
        return;
    sampler_report(&sampler, context->arena);
    status_raise(verdict_status(test.gravest));

    /* Boxes that are all skipped take nothing from what the core has shown. */
    test.gravest = VERDICT_PASS;
    if (context_covers_boxes(context))
        selftest_boxes(&test);
    status_raise(verdict_status(test.gravest));
}

const struct command selftest_command = {
    .name = "selftest",
    .operands = "[--quick]",
    .summary = "checks the counters themselves, in the core and in every uncore box",
    .example = "selftest --cpu all",
    .options = options,
    .need = NEED_PMU,
    .run = run,
};
