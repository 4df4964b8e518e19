/* Whether anything else ran on this thread's CPU during a sample. */
#pragma once

#include "lib/base/base.h"

/* Begins a watch. Pass what it returns to interrupted_since(). */
u64 interrupts_watch(void);

/* True after a context switch, a page fault or, where they can be seen, an interrupt. */
bool interrupted_since(u64 watch);

/* Found by trial, once. */
bool interrupts_visible(void);
