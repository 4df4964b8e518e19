#include "arch/x86/runner/vector_state.h"

#include "arch/x86/cpuid.h"

#define CPUID_OSXSAVE BIT(27)

/* The standard format, up to the end of AVX-512's registers. */
#define AREA_BYTES     2688
#define AREA_ALIGNMENT 64

#ifdef __x86_64__
#define WIDE "64"
#else
#define WIDE ""
#endif

/* The start of a save area. */
struct legacy_area {
    uint16_t fcw, unused[11];
    uint32_t mxcsr;
};

u64 vector_state_enabled(void)
{
    uint32_t xcr0 = 0;

    if (cpuid(1, 0).ecx & CPUID_OSXSAVE)
        __asm__ volatile("xgetbv" : "=a"(xcr0) : "c"(0) : "edx");
    return xcr0 & cpuid_vector_components();
}

void vector_state_init(struct arena *arena, struct vector_state *state, u64 components)
{
    uint8_t *areas = ARENA_NEW(arena, uint8_t, 2 * AREA_BYTES + AREA_ALIGNMENT);

    areas += -(uintptr_t)areas % AREA_ALIGNMENT;
    *state = (struct vector_state){areas, areas + AREA_BYTES, components};
    *(struct legacy_area *)state->own = (struct legacy_area){.fcw = 0x37f, .mxcsr = 0x1f80};
}

static void swap(const struct vector_state *state, void *save, const void *load)
{
    if (state->components)
        __asm__ volatile("xsave" WIDE " (%0); xrstor" WIDE " (%1)" ::"r"(save), "r"(load),
                         "a"((uint32_t)state->components), "d"(0)
                         : "memory");
    else
        __asm__ volatile("fxsave" WIDE " (%0); fxrstor" WIDE " (%1)" ::"r"(save), "r"(load)
                         : "memory");
}

void vector_state_enter(const struct vector_state *state)
{
    swap(state, state->found, state->own);
}

void vector_state_leave(const struct vector_state *state)
{
    swap(state, state->own, state->found);
}
