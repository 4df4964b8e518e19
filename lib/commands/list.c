#include "lib/base/text.h"
#include "lib/commands/shell/command.h"
#include "lib/tables/box_names.h"
#include "lib/tables/syntax.h"
#include "lib/tables/terms.h"

static const struct view event_view = {
    "event",
    "{name<42} {code<10} {description}[ (config1 {config1})][ (claims {claim})]"
    "[ (unsupported: {unsupported})][ (unsettled: {unsettled})]",
    .table = true,
};
static const struct view benchmark_view = {"benchmark", "{name<21} {operand<8} {description}",
                                           .table = true};
static const struct view quantity_view = {"quantity", "{name<24} {family<12} {description}",
                                          .table = true};
static const struct view model_view = {"model", "{name<16} {pmu<13} {backend<8} {source}",
                                       .table = true};

static void list_benchmarks(struct context *context)
{
    if (!context_open_target(context, NEED_CPU))
        return;
    vec_for_each (benchmark, &context->target.table.benchmarks.list) {
        if (benchmark_is_listed(benchmark))
            EMIT(&benchmark_view, TEXT("name", benchmark->name),
                 TEXT("operand", benchmark_size_operand(benchmark).name),
                 TEXT("description", benchmark->desc));
    }
}

static void list_quantities(struct context *context)
{
    const struct quantities *quantities = &context->target.table.quantities;

    if (!context_open_target(context, NEED_CPU))
        return;
    vec_for_each (quantity, &quantities->list) {
        VEC(const char *) parts = {0};

        vec_for_each (part, &quantity->sum)
            vec_push(context->arena, &parts, quantity_of(quantities, part)->name);
        if (!quantity->absent)
            EMIT(&quantity_view, TEXT("name", quantity->name), TEXT("family", quantity->family),
                 FLAG("sum", !quantity->basic), TEXT("description", quantity->desc),
                 TEXTS("parts", parts.at, parts.count));
    }
}

static void list_models(struct context *context)
{
    const model_list *models = models_get();

    if (!models)
        return;
    vec_for_each (model, models) {
        /* A later line for the same name and core type only covers more CPUs. */
        if (model_named(context->arena, models, model->name, model->pmu) != model)
            continue;
        EMIT(&model_view, TEXT("name", model->name), TEXT("pmu", model->pmu ? model->pmu : "cpu"),
             TEXT("backend", model->backend),
             TEXT("source", model->builtin ? "built in" : "catalogue"));
    }
}

static void emit_event(struct context *context, const struct table *table,
                       const struct event *written)
{
    const struct pmu *pmu = table->box ? &table->pmu : &context->target.pmu;
    struct event event;
    bool resolved = table_resolve(table, written, &event);
    const struct rule *refusal = table_refusal(table, event.config);
    const char *obstacle = !resolved ? "no table defines the event that it stands for"
                           : refusal ? refusal->reason
                                     : event_obstacle(context->arena, pmu, &event);

    if (!obstacle && table->box)
        obstacle = box_type_obstacle(table->box);
    EMIT(
        &event_view, TEXT("name", written->name), TEXT("pmu", pmu->name), HEX("code", event.config),
        only_if(event.config1, HEX("config1", event.config1)), FLAG("generic", written->target),
        TEXT("claim", event.claim.count
                          ? sum_name(context->arena, &context->target.table.quantities, event.claim)
                          : NULL),
        TEXT("unsupported", obstacle), only_if(event.unsettled, TEXT("unsettled", event.unsettled)),
        TEXT("description", event.desc));
}

/* A box's name stands for all its events. */
static size_t list_part(struct context *context, const struct table *table, const char *glob)
{
    bool all = table->box && text_matches(glob, table->pmu.name);
    size_t listed = 0;

    for (unsigned generic = 2; generic-- > 0;) {
        vec_for_each (event, &table->events) {
            if (!!event->target == generic && !event_is_withdrawn(event) &&
                (all || text_matches(glob, event->name))) {
                emit_event(context, table, event);
                listed++;
            }
        }
    }
    return listed;
}

static void list_events(struct context *context, const char *pattern)
{
    const struct table *table = &context->target.table, *part;
    /* A plain word finds every name that contains it. */
    const char *glob = text_is_glob(pattern) ? pattern : format(context->arena, "*%s*", pattern);
    size_t listed = 0;

    if (!context_open_target(context, NEED_TABLES))
        return;

    bool boxes_too = uncore_is_meant(table, glob);
    for_each_table (part, table) {
        if (boxes_too || !part->box)
            listed += list_part(context, part, glob);
    }
    if (table->uncore && !context->operands.count)
        say("Those are the core's; 'list uncore' gives the events of the boxes.\n");
    if (!listed)
        bad_input("no event matches '%s'%s", pattern,
                  event_suggestion(context->arena, table, pattern));
}

static void run(struct context *context)
{
    static const struct {
        const char *name;
        void (*list)(struct context *context);
    } subjects[] = {
        {"benchmarks", list_benchmarks},
        {"quantities", list_quantities},
        {"models", list_models},
    };
    const char *pattern = context->operands.count ? context->operands.at[0] : "*";

    for (size_t i = 0; i < ARRAY_SIZE(subjects); i++) {
        if (text_equal(subjects[i].name, pattern)) {
            subjects[i].list(context);
            return;
        }
    }
    list_events(context, pattern);
}

const struct command list_command = {
    .name = "list",
    .operands = "[PATTERN | benchmarks | quantities | models]",
    .summary = "lists events, benchmarks, quantities or models",
    .example = "list dtlb --model skylakex",
    .most_operands = 1,
    .need = NEED_CPU,
    .run = run,
};
