#pragma once

#include "monitor.h"

/* The list ends with a null name. */
extern const struct operation {
    const char *name;
    void (*run)(uint64_t *values);
} operations[];

/* Runs the job with interrupts off, and notes a #GP. */
void job_run(struct job *job);
