#include "lib/judge/scan/trial.h"

#include "lib/base/record.h"
#include "lib/base/sort.h"
#include "lib/tables/terms.h"

#define STILL          PERCENT(1)
#define APART          PERCENT(2) /* of one count, and of the slope, between slopes that differ */
#define MOST_OMISSIONS 16         /* reasons that are told apart */
#define LINE_WIDTH     78

static const struct view trying_view = {.type = "trying"};
static const struct view stage_view = {.type = "stage"};

void stage_begin(struct scan *scan, const char *name, const char *title)
{
    scan->stage.name = name;
    scan->stage.passes = scan->meter.passes;
    scan->stage.slots = 0;
    scan->column = (unsigned)strlen(title);
    say("%s", title);
}

void stage_end(struct scan *scan)
{
    u64 passes = scan->meter.passes - scan->stage.passes;

    if (scan->column)
        say(" (%llu pass%s)\n", passes, passes == 1 ? "" : "es");
    EMIT(&stage_view, TEXT("stage", scan->stage.name), NUMBER("passes", passes),
         NUMBER("slopes", scan->stage.slots), NUMBER("cpu", scan->target.cpu.index));
}

static void omit(struct scan *scan, u64 code, const char *reason)
{
    if (scan->omissions.count >= MOST_OMISSIONS)
        reason = "other reasons";
    vec_for_each (omission, &scan->omissions) {
        if (text_equal(omission->reason, reason)) {
            omission->codes++;
            return;
        }
    }
    vec_push(scan->arena, &scan->omissions,
             (struct omission){text_copy(scan->arena, reason), 1, code});
}

void trial_request(struct scan *scan, struct arena *arena, request_list *requests, u64 code,
                   u64 counters)
{
    const struct target *target = &scan->target;
    struct request request = request_for(format(arena, "r%llx", code), raw_event(code));
    const char *obstacle = event_obstacle(arena, &target->pmu, &request.event);
    struct demand demand;

    request.event.literal = true;
    request.event.claim = scan->order.claim;
    request.only = counters;
    if (!obstacle && table_rule(&target->table, RULE_EXTRA, code))
        obstacle = "what it counts is chosen in another register";
    if (!obstacle)
        obstacle = demand_build(arena, &target->table, &target->pmu, &request, &demand);
    if (obstacle)
        omit(scan, code, obstacle);
    else
        vec_push(arena, requests, request);
}

static bool code_before(const void *a, const void *b)
{
    return *(const u64 *)a < *(const u64 *)b;
}

static event_list events_of(const struct scan *scan, struct arena *arena,
                            const request_list *requests)
{
    event_list events = {0};
    size_t kept = 0;

    vec_for_each (request, requests) {
        u64 event = request->event.config & scan->space->select;

        if (!events.count || events.at[events.count - 1] != event)
            vec_push(arena, &events, event);
    }
    sort(events.at, events.count, sizeof(u64), code_before);
    vec_for_each (event, &events) {
        if (!kept || events.at[kept - 1] != *event)
            events.at[kept++] = *event;
    }
    events.count = kept;
    return events;
}

const char *scan_resume(const struct scan *scan, struct arena *arena, const event_list *without)
{
    const event_list *all = &scan->order.events;
    size_t live = scan->live.count, skipped = 0;
    event_list rest = {0};

    /* The live events are among those swept, so this goes through both in rising order. */
    for (size_t i = 0; i < live + all->count - scan->swept; i++) {
        u64 event = i < live ? scan->live.at[i].event : all->at[scan->swept + i - live];

        while (skipped < without->count && without->at[skipped] < event)
            skipped++;
        if (skipped == without->count || without->at[skipped] != event)
            vec_push(arena, &rest, event);
    }
    return rest.count ? format(arena, "%s --range %s", scan->order.command,
                               events_text(arena, &scan->target.pmu, &rest))
                      : NULL;
}

/* A single span is shown, so that the screen of a hung machine names it too. */
static void show_range(struct scan *scan, const char *range, bool in_file)
{
    const char *mark = in_file && !strchr(range, ',') ? range : ".";
    unsigned width = (unsigned)strlen(mark) + 1;

    /* With no file the record itself is on the console, or there is no hang to fear. */
    if (!in_file) {
        show_progress();
        return;
    }
    if (scan->column + width > LINE_WIDTH) {
        say("\n ");
        scan->column = 1;
    }
    say(" %s", mark);
    scan->column += width;
}

void trial_announce(struct scan *scan, const request_list *requests)
{
    struct arena arena = {0};
    event_list events = events_of(scan, &arena, requests);
    const char *range = events_text(&arena, &scan->target.pmu, &events);

    EMIT(&trying_view, TEXT("stage", scan->stage.name), TEXT("range", range),
         NUMBER("codes", requests->count), NUMBER("passes", scan->meter.passes),
         TEXT("resume", scan_resume(scan, &arena, &events)), NUMBER("cpu", scan->target.cpu.index));

    bool in_file = records_flush();
    if (scan->column)
        show_range(scan, range, in_file);
    arena_release(&arena);
}

bool trial_load(struct scan *scan, unsigned step)
{
    const struct workload *plan = &scan->route.plans[scan->route.steps[step].benchmark];

    if (scan->loaded.benchmark == plan->benchmark)
        return true;
    arena_release(&scan->memory);
    return meter_load(&scan->meter, &scan->memory, plan->benchmark, plan->size, &scan->loaded);
}

const struct slope *trial_measure(struct scan *scan, struct arena *arena, unsigned step,
                                  const request_list *requests)
{
    const struct target *target = &scan->target;
    struct slope *slopes = ARENA_NEW(arena, struct slope, requests->count);
    struct schedule schedule;

    if (!requests->count)
        return slopes;
    if (!trial_load(scan, step) ||
        !schedule_build(arena, &target->table, &target->pmu, requests, SMI_IF_ROOM, &schedule))
        return NULL;
    /* Slopes with no samples rule nothing out. */
    if (scan->loaded.skip)
        return slopes;
    trial_announce(scan, requests);
    scan->stage.slots += requests->count;

    /* No counter is spared to watch for SMIs: one can only widen a slope's spread, and keep a code
     * in. */
    bool unwatched = scan->meter.disturbance.unwatched;
    bool good = meter_measure(&scan->meter, &schedule, &scan->loaded, slopes, 1);
    scan->meter.disturbance.unwatched = unwatched;
    return good ? slopes : NULL;
}

bool trial_step(struct scan *scan, unsigned step, const contender_list *contenders)
{
    struct arena arena = {0};
    request_list requests = {0};

    /* Each of these was admitted on these counters before, so none is left out now. */
    vec_for_each (contender, contenders)
        trial_request(scan, &arena, &requests, (*contender)->code, scan->counters);

    const struct slope *slopes = trial_measure(scan, &arena, step, &requests);
    for (size_t i = 0; slopes && i < contenders->count; i++)
        contender_mark(scan, contenders->at[i], step, &slopes[i]);
    arena_release(&arena);
    return slopes;
}

static struct range spread(const struct slope *slope)
{
    struct range range = {slope->value, slope->value};

    for (unsigned i = 0; i < slope->count; i++)
        range =
            (struct range){MIN(range.low, slope->samples[i]), MAX(range.high, slope->samples[i])};
    return range;
}

/* How far apart two ranges lie; 0 or less if they meet. */
static rate_t gap(struct range a, struct range b)
{
    return MAX(a.low - b.high, b.low - a.high);
}

bool slope_misses(const struct slope *slope, struct range allowed)
{
    return slope->count > 1 && gap(spread(slope), allowed) > 0;
}

bool slope_moves(const struct slope *slope)
{
    return !slope->count || slope->value > STILL;
}

bool slopes_differ(const struct slope *a, const struct slope *b)
{
    return a->count && b->count &&
           gap(spread(a), spread(b)) > APART + magnitude(a->value) / (RATE_ONE / APART);
}

void contender_mark(const struct scan *scan, struct contender *contender, unsigned step,
                    const struct slope *slope)
{
    struct range allowed = scan->route.steps[step].bounds.allowed;

    if (slope_misses(slope, allowed)) {
        contender->failed |= 1U << step;
        contender->distance += gap((struct range){slope->value, slope->value}, allowed);
    } else {
        contender->passed |= 1U << step;
    }
}
