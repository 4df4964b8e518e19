/*
 * platform_alloc() and platform_free() for front ends whose firmware hands over a memory map and no
 * allocator. Addresses are used as pointers. Add all RAM, then reserve what is in use.
 */
#pragma once

#include "lib/base/platform.h"

/*
 * Both take bytes from `start` up to `end`, in any alignment. What no pointer reaches is ignored.
 */
void pages_add(u64 start, u64 end);
void pages_reserve(u64 start, u64 end);

/* The lowest free block that is aligned and lies between `low` and `high`, or NULL. */
void *pages_alloc_within(size_t bytes, u64 alignment, u64 low, u64 high);
