#include "lib/measure/sampler.h"

#include "lib/base/status.h"
#include "lib/bench/stop.h"

/* A run that is longer than the time between SMIs is hit however often it is retaken. */
#define ATTEMPTS 8

struct trial {
    struct kernel_call call; /* first, so that it leads back here */
    struct sampler *sampler;
    const struct reg *sampled;
    struct executor executor;
    struct series *series;
    struct routine routine;
    struct stop stop;
    const char *obstacle;
};

static bool run_routine(struct trial *trial)
{
    trial->stop = exec_port.run(trial->sampler->harness, &trial->routine);
    return trial->stop.kind == STOP_RETURNED;
}

/* The routine was built with this gate in it. */
static fault_t run_for_executor(const struct gate *gate, struct kernel_call *call)
{
    (void)gate;
    return !run_routine((struct trial *)call);
}

static void build(struct trial *trial, enum length length)
{
    const struct experiment *experiment = trial->sampler->experiment;
    const struct gate *gate = &trial->executor.gate;

    trial->routine =
        routine_build(trial->sampler->harness, &experiment->snippet, experiment->copies[length],
                      (struct window){gate->start_count ? gate : NULL, trial->sampled});
}

static bool warm_up(struct trial *trial, u64 runs)
{
    while (runs--) {
        if (!executor_sample(&trial->executor, &trial->call))
            return false;
    }
    return true;
}

static bool take_sample(struct trial *trial)
{
    for (unsigned attempt = 1; executor_sample(&trial->executor, &trial->call); attempt++) {
        if (!trial->executor.smi || attempt == ATTEMPTS) {
            trial->sampler->disturbed += trial->executor.smi;
            return true;
        }
        trial->sampler->retaken++;
    }
    return false;
}

static bool measure(struct trial *trial, enum length length)
{
    const struct experiment *experiment = trial->sampler->experiment;
    const u64 *readings = trial->sampler->harness->readings;

    build(trial, length);
    if (!warm_up(trial, experiment->warm_ups))
        return false;
    for (size_t sample = 0; sample < experiment->measurements; sample++) {
        if (!take_sample(trial))
            return false;
        for (size_t i = 0; i < trial->executor.program->reads.count; i++)
            trial->series[i].counts[length][sample] =
                (s64)(trial->sampled ? readings[1] - readings[0] : trial->executor.counts[i]);
    }
    return true;
}

static bool initialise(struct trial *trial)
{
    struct sampler *sampler = trial->sampler;
    const struct experiment *experiment = sampler->experiment;

    sampler->initialised = true;
    if (experiment->snippet.parts[PART_ONE_TIME_INIT].size) {
        trial->routine = routine_build_one_time(sampler->harness, &experiment->snippet);
        if (!run_routine(trial))
            return false;
    }
    if (experiment->initial_warm_ups)
        build(trial, LONGER);
    return warm_up(trial, experiment->initial_warm_ups);
}

static void run_trial(void *argument)
{
    struct trial *trial = argument;

    if (executor_open(&trial->executor) && (trial->sampler->initialised || initialise(trial)) &&
        measure(trial, SHORTER))
        measure(trial, LONGER);
    executor_close(&trial->executor);
}

static void enter(void *argument)
{
    struct trial *trial = argument;

    trial->obstacle = exec_port.enter(trial->sampler->harness, run_trial, trial);
}

struct series *sampler_run(struct sampler *sampler, struct arena *arena,
                           const struct program *program, const struct reg *sampled)
{
    struct trial trial = {.call.run = run_for_executor,
                          .sampler = sampler,
                          .sampled = sampled,
                          .series = ARENA_NEW(arena, struct series, program->reads.count + 1)};

    for (size_t i = 0; i < program->reads.count; i++) {
        for (enum length length = 0; length < LENGTHS; length++)
            trial.series[i].counts[length] =
                ARENA_NEW(arena, s64, sampler->experiment->measurements);
    }
    executor_init(arena, &trial.executor, program);
    if (!job_run(sampler->cpu, NULL, enter, &trial))
        return NULL;
    if (trial.obstacle)
        cannot_measure("cannot run the code: %s", trial.obstacle);
    else if (trial.stop.kind != STOP_RETURNED)
        stop_report(&trial.stop, sampler->harness, &sampler->experiment->snippet, &trial.routine);
    else if (executor_report(arena, &trial.executor))
        return trial.series;
    return NULL;
}
