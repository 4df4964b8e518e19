/* MMX, SSE, AVX, AVX2 and FMA instructions. QEMU runs no others. */
#include "x86/encoding.h"

/* Which registers an instruction reads and writes. */
enum flow {
    BINARY,       /* reg, from r/m and from reg or VEX's register */
    UNARY,        /* reg, from r/m */
    TERNARY,      /* reg, from all three */
    OUTWARD,      /* r/m, from reg */
    IN_PLACE,     /* r/m or VEX's register, from r/m */
    FROM_GENERAL, /* as BINARY, but r/m is a general register */
    TO_GENERAL,   /* a general reg, from r/m */
    EXTRACTS,     /* a general r/m, from reg */
    TO_FLAGS,
    NO_OPERANDS
};

enum shape {
    INTEGERS,
    BY_PREFIX, /* none, 66, F3 and F2 make PS, PD, SS and SD */
    PS,
    PD,
    SS,
    SD,
    PACKED_BY_PREFIX,
    SCALAR_BY_PREFIX,
    BY_WIDTH_BIT,   /* VEX.W makes it double */
    FUSED_MULTIPLY, /* the same, and odd opcodes from x9 on are scalar */
};

/* clang-format off */
#define ANY_PREFIX 0xf
#define P(name)    BIT(PREFIX_##name)

#define F(first, last, prefixes, op, shape, flow) {first, last, prefixes, FLOAT_##op, shape, flow}
#define F1(first, last, op, shape, flow) F(TWO_BYTE(first), TWO_BYTE(last), ANY_PREFIX, op, shape, flow)
#define F2(first, last, op, shape, flow) F(MAP_38(first), MAP_38(last), ANY_PREFIX, op, shape, flow)
#define F3(first, last, op, shape, flow) F(MAP_3A(first), MAP_3A(last), ANY_PREFIX, op, shape, flow)

#define I(first, last, prefixes, op, flow) {first, last, prefixes, VECTOR_##op, INTEGERS, flow}
#define I1(first, last, op, flow) I(TWO_BYTE(first), TWO_BYTE(last), ANY_PREFIX, op, flow)
#define I2(first, last, op, flow) I(MAP_38(first), MAP_38(last), ANY_PREFIX, op, flow)
#define I3(first, last, op, flow) I(MAP_3A(first), MAP_3A(last), ANY_PREFIX, op, flow)

/* The first row that holds the opcode and the prefix applies. */
static const struct row {
    uint16_t first, last;
    uint8_t prefixes, op;
    enum shape shape;
    enum flow flow;
} rows[] = {
    F1(0x10, 0x10, MOVE, BY_PREFIX, UNARY),
    F1(0x11, 0x11, MOVE, BY_PREFIX, OUTWARD),
    F1(0x13, 0x13, MOVE, PACKED_BY_PREFIX, OUTWARD),
    F1(0x17, 0x17, MOVE, PACKED_BY_PREFIX, OUTWARD),
    F1(0x12, 0x16, SHUFFLE, PACKED_BY_PREFIX, BINARY),
    F1(0x28, 0x28, MOVE, BY_PREFIX, UNARY),
    F1(0x29, 0x29, MOVE, BY_PREFIX, OUTWARD),
    F1(0x2a, 0x2a, CONVERT, BY_PREFIX, FROM_GENERAL),
    F1(0x2b, 0x2b, MOVE, BY_PREFIX, OUTWARD),
    F1(0x2c, 0x2d, CONVERT, BY_PREFIX, TO_GENERAL),
    F1(0x2e, 0x2f, COMPARE, SCALAR_BY_PREFIX, TO_FLAGS),
    F1(0x50, 0x50, OTHER, BY_PREFIX, TO_GENERAL),
    F1(0x51, 0x51, SQRT, BY_PREFIX, UNARY),
    F1(0x52, 0x53, ESTIMATE, BY_PREFIX, UNARY),
    F1(0x54, 0x57, LOGIC, BY_PREFIX, BINARY),
    F1(0x58, 0x58, ADD, BY_PREFIX, BINARY),
    F1(0x59, 0x59, MUL, BY_PREFIX, BINARY),
    F1(0x5a, 0x5a, CONVERT, BY_PREFIX, UNARY),
    F1(0x5b, 0x5b, CONVERT, PS, UNARY),
    F1(0x5c, 0x5c, SUB, BY_PREFIX, BINARY),
    F1(0x5e, 0x5e, DIV, BY_PREFIX, BINARY),
    F1(0x5d, 0x5f, MIN_MAX, BY_PREFIX, BINARY),
    F1(0x7c, 0x7c, ADD, PACKED_BY_PREFIX, BINARY),
    F1(0x7d, 0x7d, SUB, PACKED_BY_PREFIX, BINARY),
    F1(0xc2, 0xc2, COMPARE, BY_PREFIX, BINARY),
    F1(0xc6, 0xc6, SHUFFLE, BY_PREFIX, BINARY),
    F1(0xd0, 0xd0, ADD, PACKED_BY_PREFIX, BINARY),
    F1(0xe6, 0xe6, CONVERT, PD, UNARY),

    I1(0x63, 0x63, PACK, BINARY),
    I1(0x64, 0x66, COMPARE, BINARY),
    I1(0x67, 0x67, PACK, BINARY),
    I1(0x6b, 0x6b, PACK, BINARY),
    I1(0x60, 0x6d, SHUFFLE, BINARY),
    I1(0x6e, 0x6e, MOVE, FROM_GENERAL),
    I1(0x6f, 0x6f, MOVE, UNARY),
    I1(0x70, 0x70, SHUFFLE, UNARY),
    I1(0x71, 0x73, SHIFT, IN_PLACE),
    I1(0x74, 0x76, COMPARE, BINARY),
    I1(0x77, 0x77, OTHER, NO_OPERANDS), /* EMMS, VZEROUPPER */
    I(TWO_BYTE(0x7e), TWO_BYTE(0x7e), P(F3), MOVE, UNARY),
    I1(0x7e, 0x7e, MOVE, EXTRACTS),
    I1(0x7f, 0x7f, MOVE, OUTWARD),
    I1(0xc4, 0xc4, SHUFFLE, FROM_GENERAL),
    I1(0xc5, 0xc5, SHUFFLE, TO_GENERAL),
    I1(0xd1, 0xd3, SHIFT, BINARY),
    I1(0xd4, 0xd4, ADD, BINARY),
    I1(0xd5, 0xd5, MUL, BINARY),
    I1(0xd6, 0xd6, MOVE, OUTWARD),
    I1(0xd7, 0xd7, OTHER, TO_GENERAL),
    I1(0xd8, 0xd9, SUB, BINARY),
    I1(0xdb, 0xdb, LOGIC, BINARY),
    I1(0xdc, 0xdd, ADD, BINARY),
    I1(0xda, 0xde, COMPARE, BINARY),
    I1(0xdf, 0xdf, LOGIC, BINARY),
    I1(0xe1, 0xe2, SHIFT, BINARY),
    I1(0xe0, 0xe3, OTHER, BINARY), /* averages */
    I1(0xe4, 0xe5, MUL, BINARY),
    I1(0xe7, 0xe7, MOVE, OUTWARD),
    I1(0xe8, 0xe9, SUB, BINARY),
    I1(0xeb, 0xeb, LOGIC, BINARY),
    I1(0xec, 0xed, ADD, BINARY),
    I1(0xea, 0xee, COMPARE, BINARY),
    I1(0xef, 0xef, LOGIC, BINARY),
    I1(0xf0, 0xf0, MOVE, UNARY),
    I1(0xf1, 0xf3, SHIFT, BINARY),
    I1(0xf4, 0xf4, MUL, BINARY),
    I1(0xf5, 0xf5, MAC, BINARY),
    I1(0xf6, 0xf7, OTHER, BINARY),
    I1(0xf8, 0xfb, SUB, BINARY),
    I1(0xfc, 0xfe, ADD, BINARY),

    F2(0x0c, 0x0c, SHUFFLE, PS, BINARY),
    F2(0x0d, 0x0d, SHUFFLE, PD, BINARY),
    F2(0x0e, 0x0f, LOGIC, PS, TO_FLAGS),
    F2(0x13, 0x13, CONVERT, PS, UNARY),
    F2(0x14, 0x14, BLEND, PS, BINARY),
    F2(0x15, 0x15, BLEND, PD, BINARY),
    F2(0x16, 0x16, SHUFFLE, PS, BINARY),
    F2(0x18, 0x1a, MOVE, PS, UNARY), /* broadcasts */
    F2(0x2c, 0x2d, MOVE, PS, BINARY),
    F2(0x2e, 0x2f, MOVE, PS, OUTWARD),
    F2(0x92, 0x93, OTHER, BY_WIDTH_BIT, TERNARY), /* gathers */
    F2(0x96, 0x9f, FMA, FUSED_MULTIPLY, TERNARY),
    F2(0xa6, 0xaf, FMA, FUSED_MULTIPLY, TERNARY),
    F2(0xb6, 0xbf, FMA, FUSED_MULTIPLY, TERNARY),

    I2(0x00, 0x00, SHUFFLE, BINARY),
    I2(0x01, 0x03, ADD, BINARY),
    I2(0x04, 0x04, MAC, BINARY),
    I2(0x05, 0x07, SUB, BINARY),
    I2(0x0b, 0x0b, MUL, BINARY),
    I2(0x17, 0x17, LOGIC, TO_FLAGS),
    I2(0x28, 0x28, MUL, BINARY),
    I2(0x29, 0x29, COMPARE, BINARY),
    I2(0x2a, 0x2a, MOVE, UNARY),
    I2(0x2b, 0x2b, PACK, BINARY),
    I2(0x20, 0x35, SHUFFLE, UNARY), /* extensions */
    I2(0x36, 0x36, SHUFFLE, BINARY),
    I2(0x37, 0x3f, COMPARE, BINARY),
    I2(0x40, 0x40, MUL, BINARY),
    I2(0x45, 0x47, SHIFT, BINARY),
    I2(0x58, 0x79, MOVE, UNARY), /* broadcasts */
    I2(0x8c, 0x8c, MOVE, BINARY),
    I2(0x8e, 0x8e, MOVE, OUTWARD),
    I2(0xc8, 0xcd, SHA, BINARY),
    I2(0xdb, 0xdf, AES, BINARY),
    I2(0x00, 0xef, OTHER, BINARY),

    F3(0x01, 0x01, SHUFFLE, PD, UNARY),
    F3(0x04, 0x04, SHUFFLE, PS, UNARY),
    F3(0x05, 0x05, SHUFFLE, PD, UNARY),
    F3(0x06, 0x06, SHUFFLE, PD, BINARY),
    F3(0x08, 0x08, CONVERT, PS, UNARY), /* rounding */
    F3(0x09, 0x09, CONVERT, PD, UNARY),
    F3(0x0a, 0x0a, CONVERT, SS, UNARY),
    F3(0x0b, 0x0b, CONVERT, SD, UNARY),
    F3(0x0c, 0x0c, BLEND, PS, BINARY),
    F3(0x0d, 0x0d, BLEND, PD, BINARY),
    F3(0x17, 0x17, SHUFFLE, PS, EXTRACTS),
    F3(0x18, 0x18, SHUFFLE, PS, BINARY),
    F3(0x19, 0x19, SHUFFLE, PS, OUTWARD),
    F3(0x1d, 0x1d, CONVERT, PS, OUTWARD),
    F3(0x21, 0x21, SHUFFLE, PS, BINARY),
    F3(0x40, 0x40, DOT, PS, BINARY),
    F3(0x41, 0x41, DOT, PD, BINARY),
    F3(0x4a, 0x4a, BLEND, PS, BINARY),
    F3(0x4b, 0x4b, BLEND, PD, BINARY),

    I3(0x00, 0x00, SHUFFLE, UNARY),
    I3(0x0f, 0x0f, SHUFFLE, BINARY),
    I3(0x14, 0x16, SHUFFLE, EXTRACTS),
    I3(0x20, 0x22, SHUFFLE, FROM_GENERAL),
    I3(0x38, 0x38, SHUFFLE, BINARY),
    I3(0x39, 0x39, SHUFFLE, OUTWARD),
    I3(0x44, 0x44, CARRYLESS, BINARY),
    I3(0x46, 0x46, SHUFFLE, BINARY),
    I3(0x60, 0x63, COMPARE, TO_FLAGS),
    I3(0xcc, 0xcc, SHA, BINARY),
    I3(0xdf, 0xdf, AES, UNARY),
    I3(0x00, 0xef, OTHER, BINARY),
};
/* clang-format on */

static enum float_format float_format(const struct encoding *code, enum shape shape)
{
    bool doubles = shape == PD || shape == SD, scalar = shape == SS || shape == SD;

    if (shape == BY_PREFIX) {
        doubles = code->prefix == PREFIX_66 || code->prefix == PREFIX_F2;
        scalar = code->prefix >= PREFIX_F3;
    } else if (shape == PACKED_BY_PREFIX || shape == SCALAR_BY_PREFIX) {
        doubles = code->prefix == PREFIX_66;
        scalar = shape == SCALAR_BY_PREFIX;
    } else if (shape == BY_WIDTH_BIT || shape == FUSED_MULTIPLY) {
        doubles = code->wide;
        scalar = shape == FUSED_MULTIPLY && (code->opcode & 9) == 9;
    }

    enum float_format single = scalar              ? FORMAT_SCALAR_SINGLE
                               : code->long_vector ? FORMAT_256_SINGLE
                                                   : FORMAT_128_SINGLE;

    return single + doubles;
}

/* Permutations of lanes or across them, insertions, extractions, broadcasts and extensions. */
static bool crosses_lanes(const struct encoding *code)
{
    static const uint16_t ranges[][2] = {
        {MAP_38(0x16), MAP_38(0x16)}, {MAP_38(0x18), MAP_38(0x1a)}, {MAP_38(0x20), MAP_38(0x25)},
        {MAP_38(0x30), MAP_38(0x36)}, {MAP_38(0x58), MAP_38(0x79)}, {MAP_3A(0x00), MAP_3A(0x01)},
        {MAP_3A(0x06), MAP_3A(0x06)}, {MAP_3A(0x18), MAP_3A(0x19)}, {MAP_3A(0x38), MAP_3A(0x39)},
        {MAP_3A(0x46), MAP_3A(0x46)},
    };

    for (size_t i = 0; code->long_vector && i < COUNT(ranges); i++)
        if (code->opcode >= ranges[i][0] && code->opcode <= ranges[i][1])
            return true;
    return false;
}

static void add_registers(const struct encoding *code, enum flow flow, unsigned file,
                          struct work *work)
{
    uint64_t reg = BIT(file + code->reg), rm = code->in_memory ? 0 : BIT(file + code->rm);
    uint64_t other = BIT(file + code->vex_register), first = code->vex ? other : reg;
    const struct {
        uint64_t reads, writes;
    } flows[] = {
        [BINARY] = {first | rm, reg},
        [UNARY] = {rm, reg},
        [TERNARY] = {reg | other | rm, reg},
        [OUTWARD] = {reg, rm},
        [IN_PLACE] = {rm, code->vex ? other : rm},
        [FROM_GENERAL] = {rm >> file, reg},
        [TO_GENERAL] = {rm, reg >> file},
        [EXTRACTS] = {reg, rm >> file},
        [TO_FLAGS] = {reg | rm, BIT(FLAGS_BIT)},
        [NO_OPERANDS] = {0, 0},
    };
    bool clears = (code->opcode == TWO_BYTE(0x57) || code->opcode == TWO_BYTE(0xef)) && first == rm;

    work->reads = clears ? 0 : flows[flow].reads;
    work->writes = flows[flow].writes;
    if (!code->in_memory || flow == NO_OPERANDS)
        return;
    work->stores = flow == OUTWARD || flow == EXTRACTS;
    work->loads = !work->stores;
    work->address_reads = code->address_registers;
}

bool decode_vector(const struct encoding *code, struct instruction *is)
{
    const unsigned assisted = BIT(FLOAT_MUL) | BIT(FLOAT_FMA) | BIT(FLOAT_DIV) | BIT(FLOAT_SQRT);
    const struct row *row = rows;
    struct work *work = &is->work;

    while (code->opcode < row->first || code->opcode > row->last ||
           !(row->prefixes & BIT(code->prefix)))
        if (++row == rows + COUNT(rows))
            return false;

    bool floats = row->shape != INTEGERS;
    bool mmx = !floats && !code->prefix && !code->vex && row->op != VECTOR_SHA;

    work->kind = floats ? KIND_FLOAT : KIND_VECTOR;
    work->op = row->op;
    work->crosses_lanes = crosses_lanes(code);
    if (floats)
        work->format = float_format(code, row->shape);
    else
        work->format = mmx ? VECTOR_64 : code->long_vector ? VECTOR_256 : VECTOR_128;
    add_registers(code, row->flow, mmx ? MMX_BIT : XMM_BIT, work);
    is->may_assist = floats && (BIT(row->op) & assisted);
    is->left_input = (uint8_t)(code->vex ? code->vex_register : code->reg);
    is->right_input = (uint8_t)code->rm;
    return true;
}
