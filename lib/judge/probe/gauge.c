#include "lib/judge/probe/gauge.h"

#include "lib/base/keyboard.h"
#include "lib/measure/slope.h"

bool gauge_use_counter(struct gauge *gauge)
{
    const struct target *target = gauge->target;
    const struct event *named = target->no_pmu ? NULL : table_find(&target->table, "cycles");
    struct schedule *schedule = ARENA_NEW(gauge->arena, struct schedule, 1);
    request_list requests = {0};
    struct event cycles;

    if (!named || !table_resolve(&target->table, named, &cycles))
        return false;
    vec_push(gauge->arena, &requests, request_for("cycles", cycles));
    errors_hold(true);
    gauge->counted = schedule_build(gauge->arena, &target->table, &target->pmu, &requests,
                                    SMI_IF_ROOM, schedule);
    errors_hold(false);
    if (!gauge->counted)
        return false;

    gauge->crowded = target->pmu.lent;
    gauge->prefetchers_off = can_stop_prefetchers(&target->pmu);
    gauge->program = meter_program(
        &(struct meter){target, .method.prefetchers_off = gauge->prefetchers_off}, gauge->arena);
    schedule_encode(schedule, 0, &gauge->program);
    executor_init(gauge->arena, &gauge->executor, &gauge->program);
    return true;
}

void gauge_use_timer(struct gauge *gauge)
{
    gauge->counted = gauge->prefetchers_off = false;
    gauge->crowded = true;
    /* With nothing to count, an executor still catches faults and watches for intruders. */
    gauge->program = (struct program){.arena = gauge->arena};
    executor_init(gauge->arena, &gauge->executor, &gauge->program);
}

struct errand {
    struct executor *executor;
    void (*work)(void *);
    void *argument;
};

static void run_errand(void *argument)
{
    const struct errand *errand = argument;

    if (executor_open(errand->executor))
        errand->work(errand->argument);
    executor_close(errand->executor);
}

void gauge_job(struct gauge *gauge, const struct region *region, void (*work)(void *),
               void *argument)
{
    struct errand errand = {&gauge->executor, work, argument};

    if (gauge->failed)
        return;
    if (keyboard_interrupted())
        gauge->failed = !cannot_measure("stopped by a key; the registers are as they were found");
    else
        gauge->failed = !job_run(gauge->target->cpu.index, region, run_errand, &errand) ||
                        !executor_report(gauge->arena, &gauge->executor);
}

struct timed_call {
    struct kernel_call call;
    uint32_t ticks;
};

static uintptr_t timer_now(void)
{
    struct kernel_call call = {kernels[KERNEL_TIMER].code, .iterations = 1};

    arch_run(NULL, &call);
    return (uintptr_t)call.cursor;
}

static fault_t run_timed(const struct gate *gate, struct kernel_call *call)
{
    uintptr_t start = timer_now();
    fault_t fault = arch_run(gate, call);

    ((struct timed_call *)call)->ticks = (uint32_t)(timer_now() - start);
    return fault;
}

rate_t gauge_read(struct gauge *gauge, struct kernel_call *call, bool *spoilt)
{
    struct executor *executor = &gauge->executor;
    struct timed_call timed = {.call = *call};

    timed.call.run = gauge->counted ? NULL : run_timed;
    gauge->failed |= !executor_sample(executor, &timed.call);
    call->cursor = timed.call.cursor;
    *spoilt = executor->smi;

    u64 reading = timed.ticks;
    for (size_t i = 0; i < gauge->program.reads.count; i++) {
        if (gauge->program.reads.at[i].request != SMI_WATCH)
            reading = MIN(executor->counts[i], UINT32_MAX);
    }
    return (rate_t)reading * gauge->tick - gauge->overhead;
}
