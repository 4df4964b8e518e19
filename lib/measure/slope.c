#include "lib/measure/slope.h"

#include "lib/base/format.h"
#include "lib/base/keyboard.h"
#include "lib/base/sort.h"
#include "lib/pmu/executor.h"

#define ATTEMPTS 12 /* at one run, before its round is given up */

/* No event gains 2^16 in one iteration of a benchmark, so 2^(width - 16) of them cannot wrap. */
#define HEADROOM_BITS 16
#define NARROW_BITS   32
#define PIECE_GRAIN   8 /* patterns state their share of ones in eighths */

struct trial {
    struct meter *meter;
    struct workload *workload;
    struct executor executor;
    struct round (*rounds)[MAX_ROUNDS]; /* for each read of the program */
    unsigned clean_rounds;
    size_t pieces;                  /* that every run is cut into */
    const struct reg_read *overrun; /* a narrow counter that came near to wrapping all the same */
};

static bool warm_up(struct trial *trial, size_t iterations)
{
    return executor_idle(&trial->executor, workload_next(trial->workload, iterations));
}

/* Long and short runs have the same number of pieces, so that their overhead still cancels. */
static size_t count_pieces(const struct program *program, size_t iterations)
{
    u64 longest = LONGEST_FACTOR * (u64)iterations, pieces = 1;

    vec_for_each (read, &program->reads) {
        if (read->request != SMI_WATCH && read->bits >= NARROW_BITS)
            pieces = MAX(pieces, ((longest - 1) >> (read->bits - HEADROOM_BITS)) + 1);
    }
    return (size_t)pieces;
}

/* Adds up the pieces of one run. It stops early if an SMI hits one. */
static bool take_run(struct trial *trial, unsigned point)
{
    struct executor *executor = &trial->executor;
    size_t left = trial->meter->method.iterations << point;

    for (size_t piece = 0; piece < trial->pieces; piece++) {
        size_t to_come = trial->pieces - piece;
        size_t length = to_come == 1 ? left : left / to_come / PIECE_GRAIN * PIECE_GRAIN;

        if (!executor_sample(executor, workload_next(trial->workload, length)))
            return false;
        if (executor->smi)
            break;
        left -= length;
        for (size_t i = 0; i < executor->program->reads.count; i++) {
            const struct reg_read *read = &executor->program->reads.at[i];
            u64 *total = &trial->rounds[i][trial->clean_rounds].counts[point];

            *total = (piece ? *total : 0) + executor->counts[i];
            if (read->bits <= NARROW_BITS && executor->counts[i] >> (read->bits - 1))
                trial->overrun = read;
        }
    }
    return true;
}

static bool take_point(struct trial *trial, unsigned point)
{
    struct executor *executor = &trial->executor;
    struct meter *meter = trial->meter;

    for (unsigned attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (!take_run(trial, point))
            return false;
        meter->disturbance.runs++;
        if (!executor->smi)
            return true;
        meter->disturbance.dropped++;
        /* The handler has evicted some of the working set. */
        warm_up(trial, meter->method.iterations);
    }
    return false;
}

static void run_trial(void *argument)
{
    struct trial *trial = argument;
    const struct method *method = &trial->meter->method;

    if (executor_open(&trial->executor) &&
        warm_up(trial, MAX(trial->workload->warm_up, method->iterations))) {
        /* This brings the gate's own code and data into the caches. */
        executor_sample(&trial->executor, workload_next(trial->workload, method->iterations));
        for (unsigned round = 0; round < method->rounds; round++) {
            unsigned point = 0;

            while (point < POINTS && take_point(trial, point))
                point++;
            trial->clean_rounds += point == POINTS;
        }
    }
    executor_close(&trial->executor);
}

static rate_t rate_between(u64 from, u64 to, size_t iterations)
{
    /* Only a counter full of junk reaches the limit, which keeps the product within 64 bits. */
    s64 limit = (s64)BIT(42), rise = (s64)(to - from);

    return MAX(MIN(rise, limit), -limit) * RATE_ONE / (s64)iterations;
}

struct slope slope_fit(const struct round *rounds, unsigned count, size_t n)
{
    struct slope slope = {.count = count, .straight = true};
    rate_t whole[MAX_ROUNDS], lower[MAX_ROUNDS], upper[MAX_ROUNDS];

    for (unsigned i = 0; i < count; i++) {
        const u64 *at = rounds[i].counts;

        slope.samples[i] = whole[i] = rate_between(at[0], at[2], 3 * n);
        lower[i] = rate_between(at[0], at[1], n);
        upper[i] = rate_between(at[1], at[2], 2 * n);
        slope.straight &= 2 * (at[1] - at[0]) == at[2] - at[1];
    }
    if (count) {
        slope.value = median(whole, count);
        slope.lower = median(lower, count);
        slope.upper = median(upper, count);
    }
    return slope;
}

bool can_stop_prefetchers(const struct pmu *pmu)
{
    return pmu->features & pmu->backend->prefetch_feature;
}

struct program meter_program(const struct meter *meter, struct arena *arena)
{
    const struct backend *backend = meter->target->pmu.backend;
    struct program program = {.arena = arena};

    if (meter->method.prefetchers_off)
        program_write(&program, PHASE_SETUP,
                      (struct reg_write){"prefetcher control", backend->prefetch_control,
                                         backend->prefetch_off, .keep = ~backend->prefetch_off,
                                         .verify = backend->prefetch_off});
    return program;
}

bool meter_run(struct meter *meter, const struct program *program, struct workload *workload,
               struct slope *slopes, size_t stride)
{
    const struct backend *backend = meter->target->pmu.backend;
    struct arena *arena = program->arena;
    struct trial trial = {.meter = meter, .workload = workload};

    executor_init(arena, &trial.executor, program);
    trial.pieces = count_pieces(program, meter->method.iterations);
    trial.rounds = arena_alloc(arena, program->reads.count, sizeof(*trial.rounds));
    if (!job_run(meter->target->cpu.index, &workload->region, run_trial, &trial) ||
        !executor_report(arena, &trial.executor))
        return false;
    if (trial.overrun)
        return cannot_measure(
            "%s ran through over half of its %u bits in one short run of %s, so it "
            "may have wrapped",
            backend->counter_name(arena, trial.overrun->counter), trial.overrun->bits,
            workload->benchmark->name);

    for (size_t i = 0; i < program->reads.count; i++) {
        const struct reg_read *read = &program->reads.at[i];

        if (read->request == SMI_WATCH)
            continue;

        struct slope *slope = &slopes[read->request * stride];
        *slope = slope_fit(trial.rounds[i], trial.clean_rounds, meter->method.iterations);
        slope->counter = read->counter;
    }
    meter->disturbance.unwatched |= !trial.executor.watchful && !backend->no_smis;
    meter->passes++;
    return true;
}

bool meter_measure(struct meter *meter, const struct schedule *schedule, struct workload *workload,
                   struct slope *slopes, size_t stride)
{
    bool good = true;

    for (size_t pass = 0; good && pass < schedule->count; pass++) {
        struct arena scratch = {0};
        struct program program = meter_program(meter, &scratch);

        schedule_encode(schedule, pass, &program);
        good = keyboard_interrupted()
                   ? cannot_measure("stopped by a key; the registers are as they were found")
                   : meter_run(meter, &program, workload, slopes, stride);
        arena_release(&scratch);
    }
    return good;
}

bool meter_load(struct meter *meter, struct arena *arena, const struct benchmark *benchmark,
                u64 size, struct workload *workload)
{
    *workload = (struct workload){benchmark, meter->seed, size,
                                  .prefetchers_off = meter->method.prefetchers_off};
    workload_plan(workload, &meter->target->cpu);
    return workload_load(arena, workload, meter->target->cpu.index,
                         MAX(LONGEST_FACTOR * meter->method.iterations, workload->warm_up));
}

void meter_report(const struct meter *meter, struct arena *arena)
{
    const struct pmu *pmu = &meter->target->pmu;
    const struct disturbance *disturbance = &meter->disturbance;

    if (pmu->held)
        note("%s is using %s, which pmukit left alone", pmu_holder(pmu),
             counter_names(arena, pmu->backend, pmu->held));
    if (disturbance->dropped)
        note("%s hit %llu of %llu runs, which were dropped and repeated", executor_intruders,
             disturbance->dropped, disturbance->runs);
    if (disturbance->unwatched)
        note("%s could not be seen here, so no run was dropped for one", executor_intruders);
}
