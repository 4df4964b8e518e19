/*
 * What a POWER routine and the port agree on. A routine ends with a system call, and leaves problem
 * state by another. At both it has the cursor in r5; at the end, the two readings in r6 and r7, and
 * what the gate's register held in r8.
 */
#pragma once

#include "lib/bench/port.h"

#define INSTRUCTION_SIZE 4

/* A routine's scratch registers. The port sets the last. */
enum {
    SPRG_R0 = 272,
    SPRG_STOP_VALUE,
    SPRG_FIRST_READING,
    SPRG_USER_ENTRY,
};
