/* The options of `exec`, which are nanoBench's, other than those that choose events. */
#pragma once

#include "lib/commands/exec_result.h"
#include "lib/commands/shell/command.h"

struct settings {
    struct benchmark code;
    struct sampling sampling; /* with no workload or collector yet */
    u64 timeout_ms;
    enum aggregate aggregate;
    u64 repetitions; /* how many more copies of the code the longer run executes */
};

extern const struct option exec_options[];

/* Reads the code too. Reports what is wrong. */
bool settings_parse(struct context *context, struct settings *settings);
