#include "lib/pmu/executor.h"

#include "lib/base/format.h"
#include "lib/base/status.h"

const char executor_intruders[] = "SMIs";

void executor_init(struct arena *arena, struct executor *executor, const struct program *program)
{
    *executor = (struct executor){
        .program = program,
        .saved = ARENA_NEW(arena, u64, program->writes[PHASE_SETUP].count),
        .counts = ARENA_NEW(arena, u64, program->reads.count),
    };
    for (enum phase phase = PHASE_START; phase <= PHASE_STOP; phase++)
        executor->gate_writes[phase] =
            ARENA_NEW(arena, struct gate_write, program->writes[phase].count);
    vec_for_each (read, &program->reads)
        executor->watchful |= read->request == SMI_WATCH;
}

static bool healthy(const struct executor *executor)
{
    return executor->mishap.kind == MISHAP_NONE;
}

static bool stumble(struct executor *executor, struct mishap mishap)
{
    if (healthy(executor))
        executor->mishap = mishap;
    return false;
}

static bool fetch(struct executor *executor, struct reg_write about, u64 *value)
{
    if (about.read_at)
        about.reg.address = about.read_at;

    fault_t fault = reg_read(about.reg, value);

    return !fault || stumble(executor, (struct mishap){MISHAP_READ, about, .fault = fault});
}

static bool store(struct executor *executor, struct reg_write write)
{
    fault_t fault = reg_write(write.reg, write.value);

    return !fault || stumble(executor, (struct mishap){MISHAP_WRITE, write, .fault = fault});
}

static bool store_and_check(struct executor *executor, struct reg_write write)
{
    u64 found = write.value;

    if (!store(executor, write) || (write.verify && !fetch(executor, write, &found)))
        return false;
    return !((found ^ write.value) & write.verify) ||
           stumble(executor, (struct mishap){MISHAP_MISMATCH, write, .found = found});
}

/* The write with its `keep` bits filled in from what set-up found in that register. */
static struct reg_write resolved(const struct executor *executor, struct reg_write write)
{
    const struct reg_write *setup = executor->program->writes[PHASE_SETUP].at;

    for (size_t i = 0; write.keep && i < executor->changed; i++) {
        if (reg_same(setup[i].reg, write.reg)) {
            write.value = (write.value & ~write.keep) | (executor->saved[i] & write.keep);
            break;
        }
    }
    return write;
}

/* A sample cannot afford to read back, so each start and stop write is tried once beforehand. */
static size_t rehearse(struct executor *executor, enum phase phase)
{
    size_t gates = 0;

    vec_for_each (planned, &executor->program->writes[phase]) {
        struct reg_write write = resolved(executor, *planned);

        store_and_check(executor, write);
        if (write.gate)
            executor->gate_writes[phase][gates++] =
                (struct gate_write){write.reg.address, write.value};
    }
    return gates;
}

bool executor_open(struct executor *executor)
{
    vec_for_each (write, &executor->program->writes[PHASE_SETUP]) {
        if (!fetch(executor, *write, &executor->saved[executor->changed]))
            return false;
        executor->changed++;
        if (!store_and_check(executor, resolved(executor, *write)))
            return false;
    }
    executor->gate.start = executor->gate_writes[PHASE_START];
    executor->gate.start_count = rehearse(executor, PHASE_START);
    executor->gate.stop = executor->gate_writes[PHASE_STOP];
    executor->gate.stop_count = rehearse(executor, PHASE_STOP);
    return healthy(executor);
}

void executor_close(struct executor *executor)
{
    const struct program *program = executor->program;

    /* After a mishap the counters may still be running. */
    if (!healthy(executor) && executor->changed == program->writes[PHASE_SETUP].count)
        rehearse(executor, PHASE_STOP);
    vec_for_each (write, &program->writes[PHASE_TIDY])
        store(executor, *write);

    while (executor->changed) {
        struct reg_write write = program->writes[PHASE_SETUP].at[--executor->changed];

        write.value = executor->saved[executor->changed];
        store_and_check(executor, write);
    }
}

/* Replaces each count by how far its counter is ahead of it. */
static bool read_counters(struct executor *executor)
{
    u64 *count = executor->counts;

    executor->smi = false;
    vec_for_each (read, &executor->program->reads) {
        u64 value;

        if (!fetch(executor, (struct reg_write){"a counter", .reg = read->reg}, &value))
            return false;
        *count = (value - *count) & low_bits(read->bits);
        executor->smi |= read->request == SMI_WATCH && *count;
        count++;
    }
    return true;
}

static void apply_loose(struct executor *executor, enum phase phase)
{
    vec_for_each (write, &executor->program->writes[phase]) {
        if (!write->gate)
            store(executor, resolved(executor, *write));
    }
}

static void trace_gate(const struct executor *executor, enum phase phase)
{
    const struct gate_write *made = executor->gate_writes[phase];

    vec_for_each (write, &executor->program->writes[phase]) {
        if (write->gate)
            trace_write(write->reg, made++->value);
    }
}

static bool run(struct executor *executor, struct kernel_call *call, bool counting)
{
    fault_t fault;

    memset(executor->counts, 0, executor->program->reads.count * sizeof(*executor->counts));
    if (!healthy(executor) || !read_counters(executor))
        return false;
    if (counting) {
        apply_loose(executor, PHASE_START);
        trace_gate(executor, PHASE_START);
        fault = call_run(executor->gate.start_count ? &executor->gate : NULL, call);
        trace_gate(executor, PHASE_STOP);
        apply_loose(executor, PHASE_STOP);
    } else {
        fault = call_run(NULL, call);
    }
    if (fault)
        return stumble(executor, (struct mishap){MISHAP_KERNEL, .fault = fault});
    return read_counters(executor) && healthy(executor);
}

bool executor_sample(struct executor *executor, struct kernel_call *call)
{
    return run(executor, call, true);
}

bool executor_idle(struct executor *executor, struct kernel_call *call)
{
    return run(executor, call, false);
}

bool executor_preset(struct executor *executor, const struct reg_read *read, u64 *value)
{
    struct reg_write write = {"a counter", read->preset,
                              .value = *value & low_bits(read->preset_bits)};

    if (!healthy(executor) || !store(executor, write))
        return false;
    write.reg = read->reg;
    return fetch(executor, write, value);
}

bool executor_report(struct arena *arena, const struct executor *executor)
{
    const struct mishap *mishap = &executor->mishap;
    const struct reg_write *write = &mishap->write;
    const char *where = reg_text(arena, write->reg);

    switch (mishap->kind) {
    case MISHAP_NONE:
        break;
    case MISHAP_READ:
        return check_failed("reading %s (%s) raised %s", where, write->name,
                            arch_fault_name(mishap->fault));
    case MISHAP_WRITE:
        return check_failed("writing 0x%llx to %s (%s) raised %s", write->value, where, write->name,
                            arch_fault_name(mishap->fault));
    case MISHAP_MISMATCH:
        return check_failed("a write was dropped: %s (%s) was given 0x%llx but reads back 0x%llx",
                            where, write->name, write->value, mishap->found);
    case MISHAP_KERNEL:
        return check_failed("the benchmark raised %s", arch_fault_name(mishap->fault));
    }
    return true;
}
