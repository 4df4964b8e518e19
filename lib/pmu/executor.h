/*
 * The one executor: it applies any register program, checks it, and puts everything back. A front
 * end that cannot write registers links its own in place of executor.c.
 */
#pragma once

#include "lib/hw/job.h"
#include "lib/pmu/program.h"

/* The first thing that went wrong. A job cannot print, so it is kept for executor_report(). */
struct mishap {
    enum {
        MISHAP_NONE,
        MISHAP_READ,
        MISHAP_WRITE,
        MISHAP_MISMATCH,
        MISHAP_KERNEL,
    } kind;
    struct reg_write write;
    u64 found;
    fault_t fault;
};

/* What spoils a sample, for messages: "SMIs". */
extern const char executor_intruders[];

struct executor {
    const struct program *program;
    u64 *saved;     /* what each set-up write found */
    size_t changed; /* how many set-up writes are in force */
    struct gate_write *gate_writes[PHASES];
    struct gate gate;
    u64 *counts;   /* of the last sample: one for each of the program's reads */
    bool smi;      /* an SMI, or another intruder, hit the last sample */
    bool watchful; /* it can tell */
    struct mishap mishap;
    struct substitute *substitute; /* the state of a front end's own executor */
};

/* Before the job. */
void executor_init(struct arena *arena, struct executor *executor, const struct program *program);

/* Inside the job. Always close, even if opening failed. After a mishap the others do nothing. */
bool executor_open(struct executor *executor);
bool executor_sample(struct executor *executor, struct kernel_call *call);
void executor_close(struct executor *executor);

/* A sample with the counters left stopped: a warm-up, or proof that they stay still. */
bool executor_idle(struct executor *executor, struct kernel_call *call);

/* Loads a counter with `*value`, and leaves there what it then reads. */
bool executor_preset(struct executor *executor, const struct reg_read *read, u64 *value);

/* After the job: reports any mishap, and returns whether there was none. */
bool executor_report(struct arena *arena, const struct executor *executor);
