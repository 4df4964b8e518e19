#include "lib/measure/survey.h"

#include "lib/base/record.h"

/* The passes in which some event claims one of these quantities. */
static struct schedule passes_claiming(struct arena *arena, const struct schedule *all,
                                       quantity_set quantities)
{
    struct schedule some = *all;

    some.passes = ARENA_NEW(arena, struct pass, all->count);
    some.count = 0;
    for (const struct pass *pass = all->passes; pass < all->passes + all->count; pass++) {
        quantity_set claimed = 0;

        for (size_t i = 0; i < pass->count; i++)
            claimed |= pass->slots[i].demand->request->event.claim;
        if (claimed & quantities)
            some.passes[some.count++] = *pass;
    }
    return some;
}

bool survey_run(struct meter *meter, struct arena *arena, const request_list *requests,
                struct survey *survey)
{
    const struct target *target = meter->target;
    struct schedule schedule;

    if (!schedule_build(arena, &target->table, &target->pmu, requests, SMI_ALWAYS, &schedule))
        return false;
    survey->workloads = ARENA_NEW(arena, struct workload, benchmark_count);
    survey->slopes = ARENA_NEW(arena, struct slope, requests->count * benchmark_count);

    say("Measuring %llu event%s in %llu pass%s ", (u64)requests->count, plural(requests->count),
        (u64)schedule.count, schedule.count == 1 ? "" : "es");
    bool good = true;
    for (size_t i = 0; good && i < benchmark_count; i++) {
        struct workload *workload = &survey->workloads[i];
        struct arena memory = {0};
        quantity_set only_for = benchmarks[i].only_for;
        struct schedule wanted = only_for ? passes_claiming(arena, &schedule, only_for) : schedule;

        if (!wanted.count || benchmarks[i].layout->socket_wide) {
            workload_leave_out(workload, &benchmarks[i]);
            continue;
        }
        good = meter_load(meter, &memory, &benchmarks[i], 0, workload) &&
               (workload->skip ||
                meter_measure(meter, &wanted, workload, survey->slopes + i, benchmark_count));
        arena_release(&memory);
        if (!workload->absent)
            show_progress();
    }
    say("\n");
    return good;
}
