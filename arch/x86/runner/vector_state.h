/* The x87, SSE, AVX and AVX-512 registers: a runner's own, and those of whatever called it. */
#pragma once

#include "lib/base/arena.h"

struct vector_state {
    void *found, *own, *initial;
    u64 components; /* bits of XCR0, or 0 to use FXSAVE */
};

/* Those of cpuid_vector_components() that are enabled now. */
u64 vector_state_enabled(void);

/* The runner's registers start cleared, with exceptions masked. */
void vector_state_init(struct arena *arena, struct vector_state *state, u64 components);

/* Both need the components to be enabled. */
void vector_state_enter(const struct vector_state *state);
void vector_state_leave(const struct vector_state *state);

/* Clears the registers, empties the x87 stack and masks every exception. It saves nothing. */
void vector_state_reset(const struct vector_state *state);
