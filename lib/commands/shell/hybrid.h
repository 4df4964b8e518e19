/* A command that runs on several core types skips, on each, what only the others have. */
#pragma once

#include "lib/commands/shell/command.h"
#include "lib/tables/syntax.h"

/* Shared by all the runs of one command. Start with `arena` and `every_cpu`. */
struct core_types {
    struct arena *arena;
    bool every_cpu;  /* they are this machine's */
    word_list named; /* or else those of --model that the events name */
    bool opened;
    VEC(struct target *) targets;
};

/* Fills in `named`, for a command that encodes for a hybrid model and has no --pmu. */
void core_types_name(const struct context *context, struct core_types *types);

/* Whether a core type has the event, pattern or metric of that name. Errors are held meanwhile. */
typedef bool core_type_has(struct arena *arena, struct target *target, const char *name);

/*
 * A filter that emits a `skip` record for each name that this core type lacks and another has, and
 * counts it in `context->skipped`. NULL if the command meets only one type.
 */
const struct name_filter *core_type_filter(struct context *context, core_type_has *has);

/* That for events. */
const struct name_filter *core_type_event_filter(struct context *context);
