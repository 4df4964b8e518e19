/* The user's code, and the routine that is generated around it. */
#pragma once

#include "lib/base/platform.h"
#include "lib/hw/arch.h"

#define LIMIT_ROUTINE  (32 * MIB) /* a POWER branch reaches no further */
#define CODE_ALIGNMENT 64
#define AREAS          5
#define AREA_SIZE      MIB

/* In the order in which they run. */
enum part {
    PART_ONE_TIME_INIT,
    PART_INIT,
    PART_LATE_INIT,
    PART_BODY,
    PARTS,
};

struct snippet {
    struct bytes parts[PARTS];
    u64 loop_count; /* 0 for no loop */
    size_t alignment_offset;
    bool drain; /* the front end, before the body */
};

/* What starts and stops the measurement. With neither member, nothing does. */
struct window {
    const struct gate *gate;
    const struct reg *sampled; /* read on both sides, into the harness's readings */
};

struct emitter {
    uint8_t *code; /* NULL when only the size is wanted */
    size_t size;
};

void emit_bytes(struct emitter *out, const void *bytes, size_t size);

/* The low `size` bytes, lowest first. */
void emit_number(struct emitter *out, u64 value, unsigned size);

struct harness;

/* An architecture's pieces of a routine, in order. Their sizes do not depend on where they go. */
struct templates {
    /* Returns NULL, or why these bytes cannot be run. */
    const char *(*check)(struct bytes code);
    size_t instruction_alignment;

    /* Points the convention's registers at the areas, and clears the others. */
    void (*begin)(struct emitter *out, const struct harness *harness);
    /* With `preserve`, it changes no register that init code may have set. */
    void (*open)(struct emitter *out, const struct harness *harness, struct window window,
                 bool preserve);
    void (*drain)(struct emitter *out);
    void (*begin_loop)(struct emitter *out, u64 count);
    void (*end_loop)(struct emitter *out, size_t top);
    /* Closes the window and goes back to the harness, trusting no register. */
    void (*close)(struct emitter *out, const struct harness *harness, struct window window);
};

/* Offsets in the harness's code. */
struct routine {
    size_t entry, end;
    size_t starts[PARTS], sizes[PARTS]; /* the body's size is that of all its copies */
};

/* Enough for any routine with at most so many copies. It may be past the limit. */
u64 routine_capacity(const struct snippet *snippet, u64 copies);

/* These write into the harness, inside a job. */
struct routine routine_build(struct harness *harness, const struct snippet *snippet, size_t copies,
                             struct window window);
struct routine routine_build_one_time(struct harness *harness, const struct snippet *snippet);
