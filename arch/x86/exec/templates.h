/* The x86-64 pieces of a routine, and the way into one and out. A Linux process uses them too. */
#pragma once

#include "lib/bench/harness.h"

extern const struct templates x86_templates;

/* Jumps to a routine's entry, and returns with the registers and flags that C relies on. */
__attribute__((sysv_abi)) void x86_routine_call(u64 entry);

/* Where a routine, or a handler that ends one, jumps to. It needs no register and no stack. */
extern const uint8_t x86_routine_return[];
