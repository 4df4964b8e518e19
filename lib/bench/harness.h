/* What `exec` needs from the machine: somewhere to run code that may do anything, and a way back.
 */
#pragma once

#include "lib/bench/routine.h"

struct harness {
    struct arena *arena;
    size_t capacity; /* of the code, in whole pages */
    u64 timeout_ms;  /* for one run of a routine */

    /* Set by the port. Where the code is written, and where it runs, which is never writable then.
     */
    uint8_t *code;
    u64 code_address;
    u64 areas[AREAS]; /* the middle of each; they start cleared, and have a gap on both sides */
    struct port_state *state;

    u64 readings[2];       /* of a window's sampled register, before and after */
    bool counter_may_wrap; /* a run took so long that a counter could have gone all the way round */
};

/* How a run ended. */
struct stop {
    enum {
        STOP_RETURNED,
        STOP_FAULT,
        STOP_DEADLINE,
    } kind;
    const char *name; /* of the fault */
    unsigned vector;  /* on Linux, the signal */
    u64 instruction;
    bool has_address;
    u64 address; /* of the access that faulted */
};

/* Functions that return text return NULL, or why they could not. */
struct exec_port {
    const char *absent; /* why this image has no port; nothing else is then set */
    const struct templates *templates;
    u64 longest_timeout_ms;

    /* Where there is an assembler. It reports its own errors. */
    bool (*assemble)(struct arena *arena, const char *source, struct bytes *code);

    /* If `close` is not NULL, it must follow `open`, even one that failed. */
    const char *(*open)(struct harness *harness);
    void (*close)(struct harness *harness);

    /* Inside a job: calls `work` with the machine set up for routines, and then restores it. */
    const char *(*enter)(struct harness *harness, void (*work)(void *), void *argument);

    /* Inside `work`. The first two bracket writing the code, up to `size`; `unlock` may be NULL. */
    void (*unlock)(struct harness *harness);
    void (*publish)(struct harness *harness, size_t size);
    struct stop (*run)(struct harness *harness, const struct routine *routine);
};

/* Each image has one. */
extern const struct exec_port exec_port;
