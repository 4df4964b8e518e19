/*
 * The floating-point events. They count instructions. IBM rates a divide or a square root at four
 * flops for each element, a multiply-add at two, and the rest of the arithmetic at one.
 */
#include "power/events.h"

/* clang-format off */

#define MATH     (FP(ADD) | FP(SUB) | FP(MUL) | FP(ESTIMATE))
#define NON_MATH (FP(COMPARE) | FP(MIN_MAX) | FP(BLEND) | FP(LOGIC))
#define SIMPLE   (MATH | NON_MATH)
#define LONG     (FP(DIV) | FP(SQRT))
#define ANY_FLOP (SIMPLE | FP(FMA) | LONG)

#define SCALAR     (SCALARS | FORMAT(EXTENDED))
#define VECTOR_DP  FORMAT(128_DOUBLE)
#define VECTOR_SP  FORMAT(128_SINGLE)
#define SINGLES    (FORMAT(SCALAR_SINGLE) | VECTOR_SP)
#define ANY_FORMAT (SCALAR | PACKED_128)

/* POWER8 has an event for each of its two pipes. The later parts have one in all. */
#define PIPES(code, when, ops, formats) \
    HALVES_WHEN(P8, code, (code) + 2, when, GROUP_FLOAT, (ops) * (formats))
#define FLOPS(n, when, ops, formats) \
    PIPES(POWER8_FLOPS_##n, when, ops, formats), \
    WHEN(P9 | P10, FLOPS_##n, when, FLOATS(ops, formats))

#define POWER8_FLOPS_1 0x0a080
#define POWER8_FLOPS_2 0x0a098
#define POWER8_FLOPS_4 0x0a09c
#define POWER8_FLOPS_8 0x0a0a0
#define FLOPS_1        0x45050
#define FLOPS_2        0x4d052
#define FLOPS_4        0x45052
#define FLOPS_8        0x4d054

const struct event float_events[] = {
    FLOPS(1, ALWAYS, SIMPLE, SCALAR),
    FLOPS(2, ALWAYS, SIMPLE, VECTOR_DP),
    FLOPS(4, ALWAYS, SIMPLE, VECTOR_SP),
    FLOPS(2, IF_FMA_TWICE, FP(FMA), SCALAR),
    FLOPS(4, IF_FMA_TWICE, FP(FMA), VECTOR_DP),
    FLOPS(8, IF_FMA_TWICE, FP(FMA), VECTOR_SP),
    FLOPS(1, IF_FMA_ONCE, FP(FMA), SCALAR),
    FLOPS(2, IF_FMA_ONCE, FP(FMA), VECTOR_DP),
    FLOPS(4, IF_FMA_ONCE, FP(FMA), VECTOR_SP),
    FLOPS(4, ALWAYS, LONG, SCALAR),
    FLOPS(8, ALWAYS, LONG, VECTOR_DP),
    PIPES(0x0a0a4, ALWAYS, LONG, VECTOR_SP),
    EVENT(P9 | P10, FLOPS_8, FLOATS(LONG, VECTOR_SP)), /* they have no event for 16 */

    PIPES(0x0a084, ALWAYS, FP(FMA), SCALAR),
    PIPES(0x0a088, ALWAYS, LONG, SCALAR),
    PIPES(0x0a08c, ALWAYS, SIMPLE, VECTOR_DP),
    PIPES(0x0a090, ALWAYS, FP(FMA), VECTOR_DP),
    PIPES(0x0a094, ALWAYS, LONG, VECTOR_DP),
    PIPES(0x0a0a8, ALWAYS, ANY_FP, SINGLES),
    PIPES(0x0b080, ALWAYS, ANY_FP, VECTOR_DP), /* issued */
    PIPES(0x0b084, ALWAYS, ANY_FP, VECTOR_SP),
    PIPES(0x0b088, ALWAYS, ANY_FP, FORMAT(SCALAR_DOUBLE)),

    EVENT(ALL, 0x100f4, FLOATS(ANY_FLOP, ANY_FORMAT)),
    EVENT(P9, 0x4505e, FLOATS(ANY_FLOP, ANY_FORMAT)),
    EVENT(P9 | P10, 0x45056, FLOATS(ANY_FLOP, SCALAR)),
    EVENT(P9 | P10, 0x4d058, FLOATS(ANY_FLOP, PACKED_128)),
    EVENT(P9 | P10, 0x4505a, FLOATS(ANY_FLOP, SINGLES)),
    EVENT(P9 | P10, 0x4d05c, FLOATS(ANY_FLOP, ANY_FORMAT & ~SINGLES)),
    EVENT(P9 | P10, 0x45054, FLOATS(FP(FMA), SCALAR)),
    EVENT(P9 | P10, 0x4d056, FLOATS(SIMPLE | LONG, ANY_FORMAT)),
    EVENT(P9 | P10, 0x4505c, FLOATS(ANY_FLOP & ~NON_MATH, ANY_FORMAT)),
    EVENT(P9 | P10, 0x4d05a, FLOATS(NON_MATH, ANY_FORMAT)),
    EVENT(P9, 0x4d04e, FLOATS(LONG, SCALAR)),
    EVENT(P9, 0x3d058, FLOATS(LONG, VECTOR_DP)),
    EVENT(P9, 0x4d050, CLASSES(VSU_CLASSES)), /* the VSU's other instructions */
    LESS(P9, 0x4d050, FLOATS(ANY_FLOP, ANY_FORMAT)),
    {0},
};

/* clang-format on */
