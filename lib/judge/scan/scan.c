/* Setting a scan up, and its stages in order. */
#include "lib/base/record.h"
#include "lib/base/text.h"
#include "lib/judge/scan/trial.h"

/* Enough to rule a code out, and unlike the confirmation's in length and in its random orders. */
#define SEARCH_METHOD ((struct method){.iterations = 192, .rounds = 3})
#define SEARCH_SEED   0x5ca9

static const struct view route_view = {
    "route", .layout = "Looking for {phrase} in events {range}, first on {benchmarks}."};

/* A benchmark that can be planned may still not fit in memory. Then another must lead. */
static bool choose_route(struct scan *scan)
{
    struct route *route = &scan->route;
    const char *skipped = "";

    route_plan(scan->arena, &scan->meter, route);
    while (route_choose(route)) {
        if (!trial_load(scan, LEAD))
            return false;
        if (!scan->loaded.skip)
            return true;
        skipped = format(scan->arena, "; %s was skipped: %s", scan->loaded.benchmark->name,
                         scan->loaded.skip);
        route->plans[route->steps[LEAD].benchmark].skip = text_copy(scan->arena, scan->loaded.skip);
    }
    return cannot_measure("none found: no benchmark can force %s on this CPU%s",
                          quantity_phrase(scan->arena, route->claim), skipped);
}

/* A dead counter would silently hide its share of the codes. */
static bool drop_dead_counters(struct scan *scan)
{
    struct pmu *pmu = &scan->target.pmu;
    request_list requests = {0};

    for_each_bit (counter, pmu_usable(pmu) & GENERAL_COUNTERS)
        trial_request(scan, scan->arena, &requests,
                      pmu->backend->test_event((unsigned)counter).code, BIT(counter));

    const struct slope *slopes = trial_measure(scan, scan->arena, LEAD, &requests);
    if (!slopes)
        return false;
    for (size_t i = 0; i < requests.count; i++) {
        if (slope_moves(&slopes[i]))
            continue;
        warn("%s does not count, so the scan does without it; see 'selftest'",
             pmu->backend->counter_name(scan->arena, lowest_bit(requests.at[i].only)));
        pmu->counters &= ~requests.at[i].only;
    }
    return true;
}

static bool choose_counters(struct scan *scan)
{
    u64 sure = scan->space->sure_counters;

    stage_begin(scan, "counters", "");

    /* An operating system chooses the counters itself, so none can be singled out. */
    bool good = scan->target.pmu.lent || drop_dead_counters(scan);
    stage_end(scan);
    scan->counters = pmu_usable(&scan->target.pmu);
    if (!scan->target.model && sure && (scan->counters & sure))
        scan->counters &= sure | ~GENERAL_COUNTERS;
    return good && (scan->counters & GENERAL_COUNTERS ||
                    cannot_measure("no general counter is both free and working"));
}

static void announce(const struct scan *scan)
{
    text_list names = {0};

    for (unsigned i = 0; i < scan->route.count; i++)
        vec_push(scan->arena, &names, benchmarks[scan->route.steps[i].benchmark].name);
    EMIT(&route_view, TEXT("claim", quantity_name(scan->arena, scan->order.claim)),
         TEXT("phrase", quantity_phrase(scan->arena, scan->order.claim)),
         TEXT("range", events_text(scan->arena, &scan->target.pmu, &scan->order.events)),
         TEXTS("benchmarks", names.at, names.count), NUMBER("cpu", scan->target.cpu.index));
}

void scan_run(struct scan *scan, struct arena *arena, const struct target *target,
              const struct scan_order *order)
{
    scan->arena = arena;
    scan->order = *order;
    scan->target = *target;
    /* An erratum excuses a wrong count, which is for a table to say and not for a measurement. */
    scan->target.table.errata.count = 0;
    scan->space = space_of(&target->pmu);
    scan->names = names_build(arena, &target->table, order->claim, order->asked);
    scan->meter = (struct meter){&scan->target, SEARCH_METHOD, .seed = order->seed ^ SEARCH_SEED};
    scan->meter.method.prefetchers_off = can_stop_prefetchers(&target->pmu);
    scan->route.claim = order->claim;

    if (choose_route(scan)) {
        announce(scan);
        if (choose_counters(scan))
            scan_report(scan, scan_search(scan) && scan_confirm(scan) && scan_near_misses(scan));
    }
    arena_release(&scan->memory);
}
