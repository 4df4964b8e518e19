/* The plugin's arguments, and the report through which it answers scripts/boot. */
#pragma once

#include "model/util.h"

struct options {
    const char *machine;
    const char *kit; /* its file, by which it is recognised in memory; "" for any x86 program */
    uint64_t seed;
    unsigned cpus, sockets; /* as QEMU is told */
    uint64_t far_memory;    /* where the second socket's starts, or 0 */
};

/*
 * Reads machine=, kit=, seed=, cpus=, sockets=, far-memory=, report= and each defect=, which it
 * plants. Dies on a bad one. The strings last only as long as `argv`.
 */
struct options options_parse(int argc, char **argv);

/*
 * Adds the line "KIND TEXT" to the report. The kinds are "started", "changed" (a control register
 * is not as the kit found it), "violation" (the run must fail), "unmodelled", "refused" (the number
 * of an MSR or a counter whose access faulted), "work" and "ended".
 */
__attribute__((format(printf, 2, 3))) void report(const char *kind, const char *format, ...);

/* Reports, once, a code that a running counter selects and that the simulator does not know. */
__attribute__((format(printf, 1, 2))) void report_unmodelled(const char *format, ...);
