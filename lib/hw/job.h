/*
 * All work on hardware happens in jobs. A job runs on one CPU with interrupts off and faults
 * caught. It may not print, allocate or call the platform, since firmware forbids that on other
 * CPUs: it gets its memory beforehand and leaves its results there. It restores what it changes, so
 * between jobs the machine is as it was found.
 */
#pragma once

#include "lib/hw/arch.h"
#include "lib/hw/partner.h"

/* False, with an error reported, if the job could not run or faulted. */
bool job_run(unsigned cpu, void (*work)(void *), void *argument);

/* The same, with a partner running beside it unless that is NULL. */
bool job_run_beside(struct partner *partner, unsigned cpu, void (*work)(void *), void *argument);

/* After a job: reports a fault that arch_try() caught in it, and returns whether there was none. */
bool job_check(unsigned cpu, fault_t fault);

/*
 * Register access from inside a job. Unlike arch_read() and arch_write(), these are traced, and
 * split a 64-bit PCI register into its halves: it may be a counter that is running.
 */
fault_t reg_read(struct reg reg, u64 *value);
fault_t reg_write(struct reg reg, u64 value);

/* Notes a write that was made by other means. */
void trace_write(struct reg reg, u64 value);

/* Has each job end by emitting its accesses. NULL ends tracing, before the arena is released. */
void trace_into(struct arena *arena);

/* While paused, accesses are not noted. Returns the previous setting. */
bool trace_pause(bool pause);
