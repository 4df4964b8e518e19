/*
 * lib/pmu/executor.h for a process, in place of lib/pmu/executor.c. It has no registers to write,
 * so it opens the program's pass as one group of perf events. They count in user mode and run
 * throughout: a sample is the difference of two readings, whose fixed cost a slope cancels.
 */
#include "lib/pmu/executor.h"

#include <errno.h>

#include "arch/linux/intrusion.h"
#include "arch/linux/perf.h"
#include "lib/base/status.h"

const char executor_intruders[] = "interrupts";

struct substitute {
    unsigned type;
    struct perf_group group;
    struct perf_reading before, after;
    int error;
    const char *culprit; /* the event that could not be opened */
};

void executor_init(struct arena *arena, struct executor *executor, const struct program *program)
{
    *executor = (struct executor){
        .program = program,
        .counts = ARENA_NEW(arena, u64, program->reads.count),
        .watchful = intrusion_sees_interrupts(),
        .substitute = ARENA_NEW(arena, struct substitute, 1),
    };
    if (program->pmu)
        executor->substitute->type = perf_type(program->pmu->name);
}

static bool healthy(const struct executor *executor)
{
    return !executor->substitute->error && executor->mishap.kind == MISHAP_NONE;
}

static void add_event(struct substitute *perf, const struct pass *pass, const struct reg_read *read)
{
    for (const struct slot *slot = pass->slots; slot < pass->slots + pass->count; slot++) {
        const struct request *request = slot->demand->request;

        if (slot->counter != read->counter)
            continue;
        perf->error =
            perf_add(&perf->group, perf->type,
                     (struct perf_event){perf_config(slot->counter, slot->variant->config),
                                         request->event.config1, request->rings == RING_KERNEL});
        perf->culprit = perf->error ? request->label : NULL;
    }
}

bool executor_open(struct executor *executor)
{
    const struct program *program = executor->program;
    struct substitute *perf = executor->substitute;

    vec_for_each (read, &program->reads) {
        if (program->pass && !perf->error)
            add_event(perf, program->pass, read);
    }
    if (!perf->error && perf->group.count != program->reads.count)
        perf->error = EOPNOTSUPP;
    if (!perf->error && perf->group.count)
        perf->error = perf_start(&perf->group);
    return healthy(executor);
}

void executor_close(struct executor *executor)
{
    perf_close(&executor->substitute->group);
}

static bool run(struct executor *executor, struct kernel_call *call)
{
    fault_t fault = call_run(NULL, call);

    if (fault)
        executor->mishap = (struct mishap){MISHAP_KERNEL, .fault = fault};
    return !fault;
}

static bool take_reading(struct substitute *perf, struct perf_reading *reading)
{
    if (perf->group.count)
        perf->error = perf_read(&perf->group, reading);
    return !perf->error;
}

bool executor_sample(struct executor *executor, struct kernel_call *call)
{
    struct substitute *perf = executor->substitute;
    const struct perf_reading *before = &perf->before, *after = &perf->after;

    if (!healthy(executor))
        return false;

    u64 watch = intrusion_watch();
    if (!take_reading(perf, &perf->before) || !run(executor, call) ||
        !take_reading(perf, &perf->after))
        return false;
    executor->smi = intrusion_since(watch) ||
                    after->enabled - before->enabled != after->running - before->running;
    for (size_t i = 0; i < perf->group.count; i++)
        executor->counts[i] = after->values[i] - before->values[i];
    return true;
}

bool executor_idle(struct executor *executor, struct kernel_call *call)
{
    memset(executor->counts, 0, executor->program->reads.count * sizeof(*executor->counts));
    executor->smi = false;
    return healthy(executor) && run(executor, call);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is executor.h's */
bool executor_preset(struct executor *executor, const struct reg_read *read, u64 *value)
{
    (void)read;
    (void)value;
    executor->substitute->error = EOPNOTSUPP;
    return false;
}

bool executor_report(struct arena *arena, const struct executor *executor)
{
    const struct substitute *perf = executor->substitute;

    (void)arena;
    if (executor->mishap.kind == MISHAP_KERNEL)
        return check_failed("the benchmark raised %s", arch_fault_name(executor->mishap.fault));
    if (perf->culprit)
        return cannot_measure("cannot count '%s': %s", perf->culprit, perf_explain(perf->error));
    return !perf->error || cannot_measure("cannot count: %s", perf_explain(perf->error));
}
