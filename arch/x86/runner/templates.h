/* The way into an x86 routine and out, for both word sizes. A Linux process uses it too. */
#pragma once

#include "arch/x86/privileged.h"
#include "lib/bench/port.h"

/* A routine comes back from ring 3 by an INT of this vector. */
#define VECTOR_LEAVE_USER 0x80
#define INT_SIZE          2

_Static_assert(sizeof(struct run_registers) == 4 * sizeof(uintptr_t), "call.S reads it");

/* Jumps to a routine's entry, and returns with the registers and flags that C relies on. */
ASM void x86_routine_call(uintptr_t entry, struct run_registers *registers);

/* The caller's stack pointer while a routine runs, and otherwise 0. */
extern volatile uintptr_t x86_routine_caller;

/*
 * Where a routine, or a handler that ends one, jumps to. They need no register and no stack. The
 * second clears PKRU first, in case that forbids the kit's own memory.
 */
extern const uint8_t x86_routine_return[], x86_routine_return_pkru[];

/* The one that routines are built with. */
extern uintptr_t x86_routine_exit;

/*
 * The stack of the interrupts that end a routine. The frame at its top also serves the IRET that
 * enters ring 3, for which the routine fills in `flags` and `sp`.
 */
extern struct stop_stack {
    _Alignas(16) uintptr_t room[27];
    volatile struct {
        uintptr_t ip, cs, flags, sp, ss;
    } frame;
} x86_stop_stack;
_Static_assert(sizeof(struct stop_stack) == 32 * sizeof(uintptr_t), "the frame is at the top");
