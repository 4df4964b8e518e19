/* Kernels: the assembly loops of the benchmarks. Each architecture has its own set. */
#pragma once

#include "lib/bench/limits.h"
#include "lib/tables/quantity.h"

enum kernel_id {
    KERNEL_EMPTY, /* returns at once */
    KERNEL_LOOP,
    KERNEL_CHASE,   /* loads the cursor from where it points */
    KERNEL_SCATTER, /* follows a ring of struct scatter_node, and stores to each target */
    KERNEL_TAKEN,
    KERNEL_NOT_TAKEN,
    KERNEL_JUMP,
    KERNEL_CALL,
    KERNEL_CALL_ONLY, /* never returns from its calls, which tells calls from returns */
    KERNEL_INDIRECT_JUMP,
    KERNEL_INDIRECT_CALL,
    KERNEL_RETURN_ASTRAY, /* returns to somewhere other than after the call */

    /* The cursor walks a pattern of bytes, 0 or 1, that choose the direction or the target. */
    KERNEL_PATTERN_BRANCH, /* taken on 1 */
    KERNEL_PATTERN_JUMP,
    KERNEL_PATTERN_CALL,

    KERNEL_SELF_MODIFYING, /* runs from a copy at the cursor, and stores to an instruction of it */

    /* The cursor steps by 64 bytes. */
    KERNEL_STREAM_READ,
    KERNEL_STREAM_WRITE, /* fills each line with stores that bypass the caches */
    KERNEL_FLUSH,        /* takes each line out of every cache */

    /* For `probe`, which needs no counts of them. */
    KERNEL_TIMER, /* leaves at least the low 32 bits of the time in the cursor */
    KERNEL_CHAIN, /* CHAIN_LENGTH additions, each of which needs the last */
    /* The cursor is a count: of taken jumps, 16 or 8 bytes apart, or of nested calls. */
    KERNEL_SPARSE_JUMPS,
    KERNEL_DENSE_JUMPS,
    KERNEL_NEST,

    KERNELS,
};

/* The most that a kernel takes up if it runs from a copy. */
#define COPIED_KERNEL_SIZE 64

struct scatter_node {
    struct scatter_node *next;
    void *target;
};

struct gate;

/* Assembly reads this and updates the cursor. */
struct kernel_call {
    const void *code;
    uintptr_t iterations; /* at least 1 */
    void *cursor;
    /* For code that has the gate built in: it stands in for arch_run(). */
    unsigned (*run)(const struct gate *gate, struct kernel_call *call);
};

struct kernel {
    const void *code; /* NULL if this architecture has no such kernel */
    /* What one iteration does, loop control included. */
    uint8_t counts[ARCHITECTURAL_QUANTITIES];
    /* What a pattern byte of 1 adds to that. */
    int8_t on_one[ARCHITECTURAL_QUANTITIES];
    /* For KERNEL_CHAIN: the latency of one addition. */
    uint8_t cycles;
    /* What the architecture leaves open, such as whether a return is a load. */
    quantity_set unstated;
};

extern const struct kernel kernels[KERNELS];
