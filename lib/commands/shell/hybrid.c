#include "lib/commands/shell/hybrid.h"

#include "lib/base/text.h"

static const struct view skip_view = {"skip", .layout = "skipped     {event}: {reason}"};

void core_types_name(const struct context *context, struct core_types *types)
{
    const char *name = option_value(context, "model");
    size_t position = 0;

    if (!name || option_value(context, "pmu") || context->command->need != NEED_TABLES)
        return;

    /* What is wrong with the model is reported when the target is opened. */
    errors_hold(true);
    const model_list *models = models_open();
    const struct model *model = models ? model_named(types->arena, models, name, NULL) : NULL;
    errors_hold(false);
    for (const char *text;
         model && model->pmu && (text = option_next(context, "event", &position));)
        events_core_types(types->arena, text, &types->named);
}

static void add_type(const struct context *context, unsigned cpu, const char *pmu)
{
    struct core_types *types = context->core_types;
    struct target_choice choice = context_choice(context, context->command->need);
    struct target *target = ARENA_NEW(types->arena, struct target, 1);

    choice.cpu = cpu;
    choice.pmu = pmu ? pmu : choice.pmu;
    if (!target_open(types->arena, &choice, target))
        return;
    vec_for_each (known, &types->targets) {
        if (text_equal((*known)->pmu.name, target->pmu.name))
            return;
    }
    if (context_add_tables(context, target))
        vec_push(types->arena, &types->targets, target);
}

/* Each CPU's own run reports what is wrong with it. */
static void open_types(const struct context *context)
{
    struct core_types *types = context->core_types;

    types->opened = true;
    errors_hold(true);
    vec_for_each (name, &types->named)
        add_type(context, context->target.cpu.index, *name);
    if (!types->named.count && types->every_cpu && context->target.cpu.hybrid) {
        for (unsigned cpu = 0; cpu < platform_cpu_count(); cpu++)
            add_type(context, cpu, NULL);
    }
    errors_hold(false);
}

struct filter {
    struct name_filter base;
    struct context *context;
    core_type_has *has;
};

/* An event that names its type is that type's, so a mistake in it is reported only there. */
static bool belongs_to(const struct filter *filter, struct target *target, const char *name)
{
    struct arena *arena = filter->context->arena;
    const char *rest = text_after(name, target->pmu.name);

    if (rest && *rest == '/')
        return true;
    errors_hold(true);
    bool has = filter->has(arena, target, name);
    errors_hold(false);
    return has;
}

static bool skips(const struct name_filter *base, const char *name)
{
    const struct filter *filter = (const struct filter *)base;
    struct context *context = filter->context;
    const char *own = context->target.pmu.name;

    if (belongs_to(filter, &context->target, name))
        return false;
    vec_for_each (other, &context->core_types->targets) {
        if (!belongs_to(filter, *other, name))
            continue;
        EMIT(&skip_view, TEXT("event", name), TEXT("pmu", own),
             NUMBER("cpu", context->target.cpu.index),
             TEXT("reason",
                  format(context->arena, "it is for %s, and this is %s", (*other)->pmu.name, own)));
        context->skipped++;
        return true;
    }
    return false;
}

const struct name_filter *core_type_filter(struct context *context, core_type_has *has)
{
    if (!context->core_types->opened)
        open_types(context);
    if (context->core_types->targets.count < 2)
        return NULL;

    struct filter *filter = ARENA_NEW(context->arena, struct filter, 1);
    *filter = (struct filter){{skips}, context, has};
    return &filter->base;
}

static bool has_event(struct arena *arena, struct target *target, const char *name)
{
    return events_parse(arena, &target->table, &target->pmu, name, &(request_list){0});
}

const struct name_filter *core_type_event_filter(struct context *context)
{
    return core_type_filter(context, has_event);
}
