/* The option -expect of `exec`, which judges a count. */
#pragma once

#include "lib/commands/exec_result.h"
#include "lib/commands/shell/command.h"

struct expected_count {
    const char *event; /* as the output names it */
    struct range range;
};

typedef VEC(struct expected_count) expected_list;

/* Reads every -expect. False if one is wrong, which is reported. */
bool expected_parse(const struct context *context, expected_list *expected);

/*
 * Emits the check, and raises the status. A result that disturbed runs went into proves no failure.
 */
void expected_judge(const struct context *context, const struct expected_count *expected, u64 code,
                    const struct result *result, bool disturbed);
