/* What bare-metal x86 code needs from its front end, beyond lib/base/platform.h. Memory is mapped
 * 1:1.
 */
#pragma once

#include "lib/base/base.h"

/*
 * Allocates `bytes` inside an aligned frame of `frame_size` that is RAM throughout, is not the
 * first frame, and that `acceptable` agrees to. Free it with platform_free(). NULL if there is
 * none.
 */
void *frontend_alloc_in_frame(size_t bytes, u64 frame_size,
                              bool (*acceptable)(u64 start, u64 size));
