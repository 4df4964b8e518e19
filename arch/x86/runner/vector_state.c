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
    uint8_t *areas = ARENA_NEW(arena, uint8_t, 3 * AREA_BYTES + AREA_ALIGNMENT);

    areas += -(uintptr_t)areas % AREA_ALIGNMENT;
    *state = (struct vector_state){areas, areas + AREA_BYTES, areas + 2 * (size_t)AREA_BYTES,
                                   components};
    *(struct legacy_area *)state->own = *(struct legacy_area *)state->initial =
        (struct legacy_area){.fcw = 0x37f, .mxcsr = 0x1f80};
}

static void save(const struct vector_state *state, void *area)
{
    if (state->components)
        __asm__ volatile("xsave" WIDE " (%0)" ::"r"(area), "a"((uint32_t)state->components), "d"(0)
                         : "memory");
    else
        __asm__ volatile("fxsave" WIDE " (%0)" ::"r"(area) : "memory");
}

static void load(const struct vector_state *state, const void *area)
{
    if (state->components)
        __asm__ volatile("xrstor" WIDE " (%0)" ::"r"(area), "a"((uint32_t)state->components), "d"(0)
                         : "memory");
    else
        __asm__ volatile("fxrstor" WIDE " (%0)" ::"r"(area) : "memory");
}

void vector_state_enter(const struct vector_state *state)
{
    save(state, state->found);
    load(state, state->own);
}

void vector_state_leave(const struct vector_state *state)
{
    save(state, state->own);
    load(state, state->found);
}

void vector_state_reset(const struct vector_state *state)
{
    load(state, state->initial);
}
