/*
 * Running a plan. PCI boxes, and the MSR boxes of the measuring CPU's socket, join the core's
 * program. Another socket's MSRs answer only to its own CPUs, and firmware runs one job at a time,
 * so those boxes get runs of their own, and are left counting from one job to the next.
 */
#include "lib/base/keyboard.h"
#include "lib/pmu/executor.h"
#include "lib/pmu/plan.h"

struct relay {
    struct meter *meter;
    struct workload *workload;
    unsigned far_cpu;
    struct executor far;  /* the boxes */
    struct executor near; /* what the method changes on the measuring CPU */
    size_t iterations;
};

static void open_far(void *argument)
{
    executor_open(&((struct relay *)argument)->far);
}

static void close_far(void *argument)
{
    executor_close(&((struct relay *)argument)->far);
}

/* Replaces each count by how far its counter is ahead of it. From 0, two calls give the gain. */
static void read_far(void *argument)
{
    struct executor *far = &((struct relay *)argument)->far;
    u64 *count = far->counts, value;

    vec_for_each (read, &far->program->reads) {
        fault_t fault = reg_read(read->reg, &value);

        if (fault)
            far->mishap =
                (struct mishap){MISHAP_READ, {"a counter", .reg = read->reg}, .fault = fault};
        *count = (value - *count) & low_bits(read->bits);
        count++;
    }
}

static void ready_near(void *argument)
{
    struct relay *relay = argument;

    workload_next(relay->workload, relay->iterations);
}

static void run_near(void *argument)
{
    struct relay *relay = argument;

    if (executor_open(&relay->near))
        executor_idle(&relay->near, &relay->workload->call);
    executor_close(&relay->near);
}

static bool relay_run(struct relay *relay, size_t iterations)
{
    unsigned cpu = relay->meter->target->cpu.index;
    const struct region *region = &relay->workload->region;

    relay->iterations = iterations;
    memset(relay->far.counts, 0, relay->far.program->reads.count * sizeof(*relay->far.counts));
    return job_run(cpu, region, ready_near, relay) &&
           job_run(relay->far_cpu, NULL, read_far, relay) &&
           job_run(cpu, region, run_near, relay) && job_run(relay->far_cpu, NULL, read_far, relay);
}

static bool measure_far(struct relay *relay, struct arena *arena, const struct program *program,
                        struct slope *slopes)
{
    const struct method *method = &relay->meter->method;
    struct program settings = meter_program(relay->meter, arena);
    struct round(*rounds)[MAX_ROUNDS] = arena_alloc(arena, program->reads.count, sizeof(*rounds));

    executor_init(arena, &relay->far, program);
    executor_init(arena, &relay->near, &settings);

    bool good = job_run(relay->far_cpu, NULL, open_far, relay) &&
                relay->far.mishap.kind == MISHAP_NONE &&
                relay_run(relay, MAX(relay->workload->warm_up, method->iterations));
    for (unsigned run = 0; good && run < method->rounds * POINTS; run++) {
        good = relay_run(relay, method->iterations << run % POINTS);
        for (size_t i = 0; i < program->reads.count; i++)
            rounds[i][run / POINTS].counts[run % POINTS] = relay->far.counts[i];
    }
    if (!job_run(relay->far_cpu, NULL, close_far, relay) || !executor_report(arena, &relay->far) ||
        !executor_report(arena, &relay->near) || !good)
        return false;

    for (size_t i = 0; i < program->reads.count; i++) {
        const struct reg_read *read = &program->reads.at[i];

        slopes[read->request] = slope_fit(rounds[i], method->rounds, method->iterations);
        slopes[read->request].counter = read->counter;
    }
    return true;
}

/* The socket from which a part must be programmed. */
static unsigned seat_of(const struct plan *plan, const struct plan_part *part)
{
    return part->box && part->box->type->layout.space == SPACE_MSR ? part->box->socket
                                                                   : plan->topology->home;
}

/* A pass with no core event can still see SMIs, where that takes no counter. */
static void watch_for_smis(const struct pmu *pmu, struct program *program)
{
    struct program bare = {.arena = program->arena};

    vec_for_each (read, &program->reads) {
        if (read->request == SMI_WATCH)
            return;
    }
    pmu->backend->encode(pmu, &(struct pass){0}, &bare);
    vec_for_each (read, &bare.reads)
        program_read(program, *read);
}

static bool measure_seat(const struct plan *plan, size_t pass, unsigned seat, struct relay *relay,
                         struct slope *slopes)
{
    bool near = seat == plan->topology->home, good = true;
    struct arena scratch = {0};
    struct program program =
        near ? meter_program(relay->meter, &scratch) : (struct program){.arena = &scratch};

    vec_for_each (part, &plan->parts) {
        if (seat_of(plan, part) == seat)
            plan_encode(part, pass, &program);
    }
    if (program.reads.count && near) {
        watch_for_smis(&plan->target->pmu, &program);
        good = meter_run(relay->meter, &program, relay->workload, slopes, 1);
    } else if (program.reads.count) {
        relay->far_cpu = topology_cpu(plan->topology, seat);
        good = measure_far(relay, &scratch, &program, slopes);
    }
    arena_release(&scratch);
    return good;
}

bool plan_measure(const struct plan *plan, struct meter *meter, struct workload *workload,
                  struct slope *slopes)
{
    struct relay relay = {meter, .workload = workload};

    if (!plan->topology)
        return meter_measure(meter, &plan->parts.at[0].schedule, workload, slopes, 1);
    for (size_t pass = 0; pass < plan->passes; pass++) {
        if (keyboard_interrupted())
            return cannot_measure("stopped by a key; the registers are as they were found");
        for_each_bit (seat, plan->topology->sockets | BIT(plan->topology->home)) {
            if (!measure_seat(plan, pass, (unsigned)seat, &relay, slopes))
                return false;
        }
    }
    return true;
}
