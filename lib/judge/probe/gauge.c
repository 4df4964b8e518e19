#include "lib/judge/probe/gauge.h"

#include "lib/measure/sampler.h"

const char *gauge_open(struct gauge *gauge)
{
    static const char *const names[KERNELS] = {
        [KERNEL_CHAIN] = "kit-chain",
        [KERNEL_CHASE] = "kit-chase",
        [KERNEL_PATTERN] = "kit-pattern",
        [KERNEL_SPARSE_JUMPS] = "kit-sparse-jumps",
        [KERNEL_DENSE_JUMPS] = "kit-dense-jumps",
        [KERNEL_NEST] = "kit-nest",
    };
    static const struct snippet empty;
    struct runner *runner = &gauge->runner;

    gauge->scratch = arena_try_pages(gauge->arena, GAUGE_SCRATCH, PLATFORM_PAGE);
    if (!gauge->scratch)
        return "there is not enough free memory";
    *runner = (struct runner){gauge->arena, .scratch = {gauge->scratch, GAUGE_SCRATCH}};
    for (enum kernel kernel = 0; kernel < KERNELS; kernel++) {
        gauge->kernels[kernel] =
            names[kernel]
                ? &benchmark_find(&gauge->target->table.benchmarks, names[kernel])->snippet
                : &empty;
        runner->slot_sizes[0] =
            MAX(runner->slot_sizes[0], (size_t)routine_size(gauge->kernels[kernel], 1));
    }
    return runner_open(runner);
}

static void use_program(struct gauge *gauge)
{
    gauge->trial =
        trial_new(gauge->target, &gauge->program, &gauge->runner, gauge->target->cpu.index);
    gauge->routine.snippet = NULL;
}

bool gauge_use_counter(struct gauge *gauge)
{
    const struct target *target = gauge->target;
    const struct event *named = target->no_pmu ? NULL : table_find(&target->table, "cycles");
    request_list *requests = ARENA_NEW(gauge->arena, request_list, 1);
    struct plan plan = {gauge->arena, target, .requests = requests};
    struct event cycles;

    if (!named || !table_resolve(&target->table, named, &cycles))
        return false;
    vec_push(gauge->arena, requests, request_for("cycles", cycles));
    errors_hold(true);
    gauge->counted = plan_build(&plan);
    errors_hold(false);
    if (!gauge->counted)
        return false;

    gauge->crowded = target->pmu.borrowed;
    gauge->prefetchers_off = can_stop_prefetchers(&target->pmu);
    gauge->program = (struct program){.arena = gauge->arena};
    if (gauge->prefetchers_off)
        program_stop_prefetchers(&gauge->program, &target->pmu);
    plan_encode(plan.parts.at, 0, &gauge->program);
    use_program(gauge);
    return true;
}

void gauge_use_timer(struct gauge *gauge)
{
    gauge->counted = gauge->prefetchers_off = false;
    gauge->crowded = true;
    /* With nothing to count, a trial still catches faults and watches for interrupts. */
    gauge->program = (struct program){.arena = gauge->arena};
    use_program(gauge);
}

void gauge_job(struct gauge *gauge, const struct region *region, void (*work)(void *),
               void *argument)
{
    gauge->runner.region = region;
    if (!gauge->failed && !trial_job(gauge->trial, work, argument))
        gauge->failed = true;
    gauge->runner.region = NULL;
}

rate_t gauge_read(struct gauge *gauge, struct kernel_call *call, bool *disturbed)
{
    const struct executor *executor = &gauge->trial->executor;
    struct run_registers registers = {call->iterations, .cursor = call->cursor};

    if (gauge->routine.snippet != gauge->kernels[call->kernel]) {
        gauge->routine =
            (struct routine){gauge->kernels[call->kernel], 1, .window.timed = !gauge->counted};
        trial_build(gauge->trial, 0, &gauge->routine, true);
    }
    gauge->failed |= !trial_run(gauge->trial, &gauge->routine, &registers);
    call->cursor = registers.cursor;
    *disturbed = executor->disturbed;

    u64 reading = gauge->runner.readings[1] - gauge->runner.readings[0];
    for (size_t i = 0; i < gauge->program.reads.count; i++) {
        if (gauge->program.reads.at[i].request != SMI_WATCH)
            reading = executor->counts[i];
    }
    return (rate_t)MIN(reading, UINT32_MAX) * gauge->tick - gauge->overhead;
}
