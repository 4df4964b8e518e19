#include "lib/judge/scan/scan.h"

#include "lib/base/text.h"
#include "lib/commands/shell/command.h"
#include "lib/judge/subjects.h"

#define LIMIT_EXHAUSTIVE BIT(20) /* codes */

static const struct option options[] = {
    {"range", "EVENTS", .help = "only these event numbers, such as 0x08,0x40-0x4f"},
    {"skip", "EVENTS", .help = "all but these, such as a range that hung the machine"},
    {"batch", "N", .help = "events on record at a time; 1 pins a hang on its event"},
    {"passes", "N", .help = "try fewer masks rather than take more passes; the default is 2000"},
    {"ties", "N", .help = "stop at this many confirmed codes; the default is 16"},
    {"exhaustive", .help = "try every mask of every event, however long that takes"},
    {0},
};

static bool option_count(const struct context *context, const char *name, u64 most, u64 *value)
{
    const char *text = option_value(context, name);

    return !text || (parse_number(text, value) && *value >= 1 && *value <= most) ||
           bad_input("--%s takes a number from 1 to %llu, not '%s'", name, most, text);
}

static bool option_spans(const struct context *context, const char *name, span_list *spans)
{
    size_t position = 0;

    for (const char *text; (text = option_next(context, name, &position));) {
        if (!spans_parse(context->arena, &context->target.pmu, name, text, spans))
            return false;
    }
    return true;
}

static bool choose_events(const struct context *context, struct scan_order *order)
{
    const struct pmu *pmu = &context->target.pmu;
    span_list wanted = {0}, skipped = {0};

    if (!option_spans(context, "range", &wanted) || !option_spans(context, "skip", &skipped))
        return false;
    order->events = events_within(context->arena, pmu, &wanted, &skipped);

    u64 most = LIMIT_EXHAUSTIVE >> bit_count(space_variant_bits(space_of(pmu)));
    if (order->exhaustive && order->events.count > most)
        return bad_input("--exhaustive takes at most %llu events here; choose them with --range",
                         most);
    return order->events.count || bad_input("that leaves no event to scan");
}

static bool choose_effort(const struct context *context, struct scan_order *order)
{
    u64 ties = DEFAULT_TIES, batch = 0;

    order->exhaustive = option_value(context, "exhaustive");
    order->passes = order->exhaustive ? NO_LIMIT : DEFAULT_PASSES;
    if (order->exhaustive && option_value(context, "passes"))
        return bad_input("give either --exhaustive or --passes, not both");
    if (!option_count(context, "passes", UINT32_MAX, &order->passes) ||
        !option_count(context, "ties", LIMIT_TIES, &ties) ||
        !option_count(context, "batch", UINT16_MAX, &batch))
        return false;
    order->ties = (size_t)ties;
    order->batch = (size_t)batch;
    return true;
}

/* This command for this one CPU, to which a range can be added. */
static const char *command_without_range(const struct context *context)
{
    struct arena *arena = context->arena;
    word_list words = {0};

    vec_push(arena, &words, text_copy(arena, context->command->name));
    vec_push(arena, &words, context->operands.at[0]);
    vec_for_each (given, &context->options) {
        const char *name = given->option->name;

        if (text_equal(name, "range") || text_equal(name, "skip"))
            continue;
        vec_push(arena, &words, format(arena, "--%s", name));
        if (text_equal(name, "cpu"))
            vec_push(arena, &words, format(arena, "%u", context->target.cpu.index));
        else if (given->option->value)
            vec_push(arena, &words, text_copy(arena, given->value));
    }
    return words_join(arena, words.at, words.count);
}

static bool check_pmu(const struct context *context, quantity_set claim)
{
    const struct pmu *pmu = &context->target.pmu;

    if (claim & QS_DRAM)
        return cannot_measure("only the uncore counts %s, and scan searches a core's codes; try "
                              "'validate --claim'",
                              quantity_phrase(context->arena, claim & QS_DRAM));
    return context_require_pmu(context) &&
           (space_of(pmu) ||
            cannot_measure("a %s PMU cannot be scanned: one raw code does not make "
                           "an event there; try 'validate --claim'",
                           pmu->backend->name));
}

static void run(struct context *context)
{
    struct scan_order order = {context->operands.at[0], .command = command_without_range(context),
                               .seed = context->seed};

    if (!claim_parse(context->arena, &context->target.table, order.asked, &order.claim) ||
        !choose_effort(context, &order) || !check_pmu(context, order.claim) ||
        !choose_events(context, &order))
        return;

    struct scan *scan = ARENA_NEW(context->arena, struct scan, 1);
    scan_run(scan, context->arena, &context->target, &order);
    context_note_trait(context, order.asked,
                       scan->confirmed.count
                           ? format(context->arena, "0x%llx", scan->confirmed.at[0]->code)
                           : "not found");
}

const struct command scan_command = {
    .name = "scan",
    .operands = "QUANTITY [--range EVENTS] [--skip EVENTS]",
    .summary = "finds the raw codes that count a quantity",
    .example = "scan dtlb-load-misses",
    .options = options,
    .least_operands = 1,
    .most_operands = 1,
    .need = NEED_HARDWARE,
    .run = run,
};
