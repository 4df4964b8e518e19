/* Sorts instructions into classes by their opcodes in Power ISA 3.1. */
#include "power/classes.h"

/* The first pattern that matches applies. */
struct pattern {
    uint32_t mask, bits;
    struct sort {
        enum class class;
        enum float_format format; /* these two are for CLASS_FLOAT */
        enum float_op op;
    } sort;
};

#define FORMAT_SP        FORMAT_SCALAR_SINGLE
#define FORMAT_DP        FORMAT_SCALAR_DOUBLE
#define FORMAT_QP        FORMAT_EXTENDED
#define FORMAT_VECTOR_SP FORMAT_128_SINGLE
#define FORMAT_VECTOR_DP FORMAT_128_DOUBLE

/* clang-format off */

#define IS(name)          {.class = CLASS_##name}
#define FLOAT(format, op) {CLASS_FLOAT, FORMAT_##format, FLOAT_##op}

/* A primary opcode, and a value in some other bits. */
#define FORM(primary, mask, bits) \
    (uint32_t)(BITS(31, 26) | (mask)), (uint32_t)(primary) << 26 | (bits)
#define D(primary)                FORM(primary, 0, 0)
#define DS(primary, extended)     FORM(primary, BITS(1, 0), extended)
#define A(primary, extended)      FORM(primary, BITS(5, 1), (extended) << 1)
#define X(primary, extended)      FORM(primary, BITS(10, 1), (extended) << 1)
#define VA(extended)              FORM(4, BITS(5, 0), extended)
#define VX(extended)              FORM(4, BITS(10, 0), extended)
#define XX2(extended)             FORM(60, BITS(10, 2), (extended) << 2)
#define XX3(extended)             FORM(60, BITS(10, 3), (extended) << 3)

/* Every opcode that differs from the given one only in the bits of `any`. */
#define D_ANY(primary, any)           (uint32_t)(63 - (any)) << 26, (uint32_t)(primary) << 26
#define X_ANY(primary, extended, any) FORM(primary, (1023 - (any)) << 1, (extended) << 1)
#define VX_ANY(extended, any)         FORM(4, 2047 - (any), extended)
#define XX2_ANY(extended, any)        FORM(60, (511 - (any)) << 2, (extended) << 2)
#define XX3_ANY(extended, any)        FORM(60, (255 - (any)) << 3, (extended) << 3)

#define SYNC(level) FORM(31, BITS(22, 21) | BITS(10, 1), (level) << 21 | 598 << 1)

/* Opcodes 59 and 63 have the same arithmetic. */
#define CLASSIC_ARITHMETIC(primary, format) \
    {A(primary, 18), FLOAT(format, DIV)}, \
    {A(primary, 20), FLOAT(format, SUB)}, \
    {A(primary, 21), FLOAT(format, ADD)}, \
    {A(primary, 22), FLOAT(format, SQRT)}, \
    {A(primary, 25), FLOAT(format, MUL)}, \
    {X_ANY(primary, 24, 0x3e2), FLOAT(format, ESTIMATE)}, \
    {X_ANY(primary, 28, 0x3e3), FLOAT(format, FMA)}

/* VSX has each format's arithmetic at the same offsets from its add. */
#define VSX_ARITHMETIC(add, format) \
    {XX3(add), FLOAT(format, ADD)}, \
    {XX3((add) + 8), FLOAT(format, SUB)}, \
    {XX3((add) + 16), FLOAT(format, MUL)}, \
    {XX3((add) + 24), FLOAT(format, DIV)}, \
    {XX2(2 * (add) + 11), FLOAT(format, SQRT)}, \
    {XX2_ANY(2 * (add) + 10, 16), FLOAT(format, ESTIMATE)}, \
    {XX3_ANY((add) + 1, 128 + 24), FLOAT(format, FMA)}

/* FLOAT_LOGIC is abs, nabs and neg. FLOAT_OTHER converts, rounds, copies or tests. */
static const struct pattern patterns[] = {
    {UINT32_MAX, 0x60000000, IS(NOP)},
    {UINT32_MAX, 0x7c000038, IS(PROBE_NOP)}, /* and 0,0,0 */
    {D(7), IS(MULTIPLY)},
    {D_ANY(16, 2), IS(BRANCH)},
    {X(19, 16), IS(BRANCH)},
    {X_ANY(19, 528, 32), IS(BRANCH)},
    {X(19, 150), IS(ISYNC)},
    {X(19, 0), IS(CONDITION)},
    {A(19, 1), IS(CONDITION)},
    {A(19, 2), IS(FIXED)}, /* addpcis */
    {D(19), IS(SYSTEM)},
    {D(17), IS(SYSTEM)},
    {D_ANY(2, 1), IS(SYSTEM)},

    /* Loads and stores with a displacement */
    {D_ANY(32, 3), IS(LOAD)},
    {D_ANY(40, 3), IS(LOAD)},
    {D(46), IS(LOAD)},
    {D_ANY(56, 2), IS(LOAD)},
    {D_ANY(36, 3), IS(STORE)},
    {D_ANY(44, 3), IS(STORE)},
    {D(62), IS(STORE)},
    {D_ANY(48, 3), IS(FLOAT_LOAD)},
    {D(57), IS(FLOAT_LOAD)},
    {D_ANY(52, 3), IS(FLOAT_STORE)},
    {FORM(61, BITS(2, 0), 1), IS(VECTOR_LOAD)},
    {FORM(61, BITS(2, 0), 5), IS(VECTOR_STORE)},
    {D(61), IS(FLOAT_STORE)},
    {DS(6, 0), IS(PAIR_LOAD)},
    {DS(6, 1), IS(VECTOR_STORE)},

    /* Storage control */
    {X_ANY(31, 20, 96), IS(LARX)},
    {X(31, 276), IS(LARX)},
    {X_ANY(31, 150, 32), IS(STCX)},
    {X_ANY(31, 214, 512), IS(STCX)},
    {X(31, 694), IS(STCX)},
    {X(31, 1014), IS(DCBZ)},
    {X_ANY(31, 22, 32), IS(CACHE)},  /* icbt, dcbst */
    {X(31, 86), IS(CACHE)},
    {X(31, 246), IS(CACHE)},
    {X(31, 278), IS(CACHE)},
    {X(31, 982), IS(CACHE)},
    {SYNC(0), IS(HWSYNC)},
    {SYNC(1), IS(LWSYNC)},
    {SYNC(2), IS(PTESYNC)},
    {X(31, 854), IS(EIEIO)},
    {X(31, 306), IS(TLBIE)},
    {X(31, 274), IS(TLBIEL)},
    {X_ANY(31, 402, 96), IS(SLB)},

    /* Indexed loads and stores. In each family one bit of the opcode makes a store. */
    {X_ANY(31, 21, 0x162), IS(LOAD)},
    {X_ANY(31, 149, 0x162), IS(STORE)},
    {X_ANY(31, 532, 2), IS(LOAD)}, /* byte-reversed */
    {X(31, 790), IS(LOAD)},
    {X_ANY(31, 660, 2), IS(STORE)},
    {X(31, 918), IS(STORE)},
    {X_ANY(31, 533, 0x160), IS(LOAD)}, /* strings, and cache-inhibited */
    {X_ANY(31, 661, 0x160), IS(STORE)},
    {X_ANY(31, 535, 0x160), IS(FLOAT_LOAD)},
    {X_ANY(31, 663, 0x160), IS(FLOAT_STORE)},
    {X_ANY(31, 12, 0x240), IS(FLOAT_LOAD)}, /* lxsiwzx, lxsdx and so on */
    {X_ANY(31, 140, 0x240), IS(FLOAT_STORE)},
    {X_ANY(31, 781, 32), IS(FLOAT_LOAD)},
    {X_ANY(31, 909, 32), IS(FLOAT_STORE)},
    {X(31, 333), IS(PAIR_LOAD)},
    {X_ANY(31, 12, 0x361), IS(VECTOR_LOAD)},
    {X_ANY(31, 140, 0x361), IS(VECTOR_STORE)},
    {X_ANY(31, 7, 0x160), IS(VECTOR_LOAD)}, /* VMX */
    {X_ANY(31, 135, 0x160), IS(VECTOR_STORE)},

    /* The rest of opcode 31 */
    {X_ANY(31, 393, 0x262), IS(DIVIDE)},
    {X_ANY(31, 265, 0x202), IS(DIVIDE)},
    {X_ANY(31, 9, 0x42), IS(MULTIPLY)},
    {X_ANY(31, 233, 0x202), IS(MULTIPLY)},
    {X(31, 19), IS(CONDITION)},
    {X(31, 144), IS(CONDITION)},
    {X_ANY(31, 6, 32), IS(PERMUTE)}, /* lvsl and lvsr load nothing */
    {X(31, 83), IS(SYSTEM)},
    {X_ANY(31, 339, 128), IS(SYSTEM)},
    {X(31, 371), IS(SYSTEM)},
    {X_ANY(31, 19, 0x1e0), IS(MOVE)},
    {X_ANY(31, 787, 192), IS(SLB)},
    {X_ANY(31, 18, 0x3e1), IS(SYSTEM)},
    {X_ANY(31, 4, 64), IS(SYSTEM)},
    {X(31, 566), IS(SYSTEM)}, /* tlbsync */
    {X(31, 177), IS(MATRIX)},

    /* Scalar floating point */
    CLASSIC_ARITHMETIC(59, SP),
    CLASSIC_ARITHMETIC(63, DP),
    {X_ANY(59, 846, 128), FLOAT(SP, OTHER)},
    {X_ANY(59, 2, 0x3e1), IS(DECIMAL)},
    {X_ANY(63, 2, 0x3e1), IS(DECIMAL)},
    {D(59), IS(MATRIX)},
    {A(63, 23), FLOAT(DP, BLEND)},
    {X_ANY(63, 0, 32), FLOAT(DP, COMPARE)},
    {X(63, 40), FLOAT(DP, LOGIC)},
    {X(63, 136), FLOAT(DP, LOGIC)},
    {X(63, 264), FLOAT(DP, LOGIC)},
    {X(63, 64), IS(FPSCR)},
    {X_ANY(63, 6, 0x3e1), IS(FPSCR)},
    {X(63, 4), FLOAT(QP, ADD)},
    {X(63, 516), FLOAT(QP, SUB)},
    {X(63, 36), FLOAT(QP, MUL)},
    {X_ANY(63, 388, 96), FLOAT(QP, FMA)},
    {X(63, 548), FLOAT(QP, DIV)},
    {FORM(63, BITS(20, 16) | BITS(10, 1), 27 << 16 | 804 << 1), FLOAT(QP, SQRT)},
    {FORM(63, BITS(17, 16) | BITS(10, 1), 804 << 1), FLOAT(QP, LOGIC)},
    {X_ANY(63, 132, 512), FLOAT(QP, COMPARE)},
    {X_ANY(63, 676, 64), FLOAT(QP, MIN_MAX)},
    {X_ANY(63, 4, 0x3e1), FLOAT(QP, OTHER)},
    {D(63), FLOAT(DP, OTHER)},

    /* VSX */
    VSX_ARITHMETIC(0, SP),
    VSX_ARITHMETIC(32, DP),
    VSX_ARITHMETIC(64, VECTOR_SP),
    VSX_ARITHMETIC(96, VECTOR_DP),
    {FORM(60, BITS(5, 4), BITS(5, 4)), IS(VECTOR_FIXED)}, /* xxsel */
    {XX3_ANY(130, 56), IS(VECTOR_FIXED)},                 /* logic */
    {XX3_ANY(2, 0x78), IS(PERMUTE)},
    {XX2(475), IS(PERMUTE)},
    {XX2_ANY(458, 16), IS(PERMUTE)},
    {XX3_ANY(3, 56), FLOAT(DP, COMPARE)},
    {XX3_ANY(128, 24), FLOAT(DP, MIN_MAX)},
    {XX3_ANY(160, 8), FLOAT(DP, MIN_MAX)},
    {XX2(329), FLOAT(DP, OTHER)},
    {XX2_ANY(329, 48), FLOAT(DP, LOGIC)},
    {XX3_ANY(67, 128 + 24), FLOAT(VECTOR_SP, COMPARE)},
    {XX3_ANY(192, 8), FLOAT(VECTOR_SP, MIN_MAX)},
    {XX2(393), FLOAT(VECTOR_SP, OTHER)},
    {XX2_ANY(393, 48), FLOAT(VECTOR_SP, LOGIC)},
    {XX3_ANY(99, 128 + 24), FLOAT(VECTOR_DP, COMPARE)},
    {XX3_ANY(224, 8), FLOAT(VECTOR_DP, MIN_MAX)},
    {XX2(457), FLOAT(VECTOR_DP, OTHER)},
    {XX2_ANY(457, 48), FLOAT(VECTOR_DP, LOGIC)},
    {XX3_ANY(0, 128 + 31), FLOAT(SP, OTHER)},
    {XX3_ANY(32, 128 + 31), FLOAT(DP, OTHER)},
    {XX3_ANY(64, 128 + 31), FLOAT(VECTOR_SP, OTHER)},
    {XX3_ANY(96, 128 + 31), FLOAT(VECTOR_DP, OTHER)},

    /* VMX. The low bits of an opcode give its class. */
    {VX_ANY(46, 0x7c1), FLOAT(VECTOR_SP, FMA)},
    {VX(10), FLOAT(VECTOR_SP, ADD)},
    {VX(74), FLOAT(VECTOR_SP, SUB)},
    {VX_ANY(266, 0xc0), FLOAT(VECTOR_SP, ESTIMATE)},
    {VX_ANY(1034, 64), FLOAT(VECTOR_SP, MIN_MAX)},
    {VA(10), FLOAT(VECTOR_SP, OTHER)},
    {VX_ANY(198, 0x700), FLOAT(VECTOR_SP, COMPARE)},
    {VX_ANY(48, 0x7c3), IS(MULTIPLY)}, /* maddld */
    {VA(11), IS(VECTOR_DIVIDE)},
    {VX_ANY(1032, 0xc0), IS(CRYPTO)},
    {VX_ANY(1288, 0xc1), IS(CRYPTO)},
    {VX_ANY(1666, 64), IS(CRYPTO)},
    {VX_ANY(12, 0x7c3), IS(PERMUTE)},
    {VX_ANY(24, 0x7c7), IS(PERMUTE)},
    {VX_ANY(44, 0x7c1), IS(PERMUTE)},
    {VX_ANY(43, 0x7d0), IS(PERMUTE)},
    {VX_ANY(1025, 0x3c0), IS(PERMUTE)}, /* decimal integers go through that pipe */
    {D(4), IS(VECTOR_FIXED)},
};

/* The suffixes that follow a prefix of type 0, which gives their opcodes other meanings. */
static const struct pattern long_accesses[] = {
    {D(41), IS(LOAD)},
    {D_ANY(56, 1), IS(LOAD)},
    {D_ANY(60, 1), IS(STORE)},
    {D_ANY(42, 1), IS(FLOAT_LOAD)},
    {D_ANY(46, 1), IS(FLOAT_STORE)},
    {D_ANY(50, 1), IS(VECTOR_LOAD)},
    {D_ANY(54, 1), IS(VECTOR_STORE)},
    {D(58), IS(PAIR_LOAD)},
    {D(62), IS(VECTOR_STORE)},
};

/* clang-format on */

#define PRIMARY_PREFIX 1
#define PRIMARY_MULLI  7

enum prefix_type {
    PREFIX_LONG_ACCESS,
    PREFIX_LONG_REGISTERS,
    PREFIX_MODIFIED_ACCESS,
    PREFIX_MODIFIED_REGISTERS
};

static struct sort match(const struct pattern *list, size_t count, uint32_t word)
{
    for (size_t i = 0; i < count; i++)
        if ((word & list[i].mask) == list[i].bits)
            return list[i].sort;
    return (struct sort)IS(FIXED);
}

static struct sort sort_of(uint32_t word, uint32_t suffix)
{
    if (word >> 26 != PRIMARY_PREFIX)
        return match(patterns, COUNT(patterns), word);
    switch ((enum prefix_type)(word >> 24 & 3)) {
    case PREFIX_LONG_ACCESS:
        return match(long_accesses, COUNT(long_accesses), suffix);
    case PREFIX_LONG_REGISTERS:
        return (struct sort)IS(PERMUTE);
    case PREFIX_MODIFIED_ACCESS:
        return match(patterns, COUNT(patterns), suffix);
    default:
        return suffix ? (struct sort)IS(MATRIX) : (struct sort)IS(NOP);
    }
}

static enum kind kind_of(enum class class)
{
    if (BIT(class) & SLOW_CLASSES)
        return KIND_SYSTEM;
    switch (class) {
    case CLASS_MULTIPLY:
        return KIND_MULTIPLY;
    case CLASS_BRANCH:
        return KIND_BRANCH;
    case CLASS_NOP:
    case CLASS_PROBE_NOP:
        return KIND_NOP;
    case CLASS_FLOAT:
        return KIND_FLOAT;
    default:
        return BIT(class) & (LOAD_CLASSES | STORE_CLASSES) ? KIND_TRANSFER : KIND_ALU;
    }
}

struct work classify(uint32_t word, uint32_t suffix)
{
    struct sort sort = sort_of(word, suffix);
    struct work work = {
        .kind = kind_of(sort.class),
        .op = sort.op,
        .format = sort.format,
        .loads = BIT(sort.class) & LOAD_CLASSES,
        .stores = BIT(sort.class) & STORE_CLASSES,
        .isa_cells = BIT(sort.class),
    };

    /* Only multiplies wait for one another. */
    if (sort.class == CLASS_MULTIPLY) {
        work.writes = BIT(word >> 21 & 31);
        work.reads =
            BIT(word >> 16 & 31) | (word >> 26 == PRIMARY_MULLI ? 0 : BIT(word >> 11 & 31));
    }
    return work;
}
