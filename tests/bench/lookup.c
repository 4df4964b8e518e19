/* Times the way from an event's name to its register value, in pmukit and in libpfm4. */
#include <perfmon/pfmlib.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "lib/base/format.h"
#include "lib/pmu/schedule.h"
#include "lib/pmu/target.h"
#include "lib/tables/syntax.h"

#define ROUNDS 200

static struct target target;

/* As in a command, the names of one round share an arena. Releasing it is timed too. */
static struct arena scratch;

/* Everything that `encode` does short of printing: the name, a counter, and all the writes. */
static bool whole_program(const char *name)
{
    struct program program = {.arena = &scratch};
    request_list requests = {0};
    struct schedule schedule;
    bool good =
        events_parse(&scratch, &target.table, &target.pmu, name, &requests) &&
        schedule_build(&scratch, &target.table, &target.pmu, &requests, SMI_IF_ROOM, &schedule);

    if (good)
        schedule_encode(&schedule, 0, &program);
    return good;
}

/* What libpfm4 does: the name and its modifiers, checked, as a code. */
static bool code_only(const char *name)
{
    request_list requests = {0};

    return events_parse(&scratch, &target.table, &target.pmu, name, &requests);
}

static bool libpfm(const char *name)
{
    uint64_t codes[4];
    pfm_pmu_encode_arg_t argument = {
        .codes = codes, .count = ARRAY_SIZE(codes), .size = sizeof(argument)};

    return pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_NONE, &argument) ==
           PFM_SUCCESS;
}

static double nanoseconds_each(bool (*encode)(const char *), char *const *names, size_t count)
{
    double best = 0;

    for (unsigned round = 0; round < ROUNDS; round++) {
        struct timespec start, end;

        clock_gettime(CLOCK_MONOTONIC, &start);
        for (size_t i = 0; i < count; i++) {
            if (!encode(names[i]))
                abort();
        }
        arena_release(&scratch);
        clock_gettime(CLOCK_MONOTONIC, &end);

        double each =
            ((double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec)) /
            (double)count;
        best = round && best < each ? best : each;
    }
    return best;
}

int main(void)
{
    struct arena arena = {0};
    VEC(char *) names = {0};

    /* With one PMU forced, libpfm4 searches no other's table. */
    setenv("LIBPFM_FORCE_PMU", "skl", 1);
    if (pfm_initialize() != PFM_SUCCESS ||
        !target_open(&arena, &(struct target_choice){platform_boot_cpu(), .model = "skylake"},
                     &target))
        return 1;
    target_settle(&target);

    vec_for_each (event, &target.table.events) {
        if (!event->target && !event->unsupported && libpfm(event->name))
            vec_push(&arena, &names, (char *)event->name);
    }
    printf("%zu %.0f %.0f %.0f\n", names.count, nanoseconds_each(libpfm, names.at, names.count),
           nanoseconds_each(code_only, names.at, names.count),
           nanoseconds_each(whole_program, names.at, names.count));
    arena_release(&arena);
    return 0;
}
