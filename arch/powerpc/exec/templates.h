/* The POWER pieces of a routine. One ends with a system call, which is its last instruction. */
#pragma once

#include "lib/bench/harness.h"

#define INSTRUCTION_SIZE 4

extern const struct templates power_templates;
