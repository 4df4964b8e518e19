/* x87 instructions. The stack's registers make no chains. */
#include "x86/encoding.h"

#define FIRST_ESCAPE 0xd8

/* By ModRM's reg field, for the escapes D8, DA, DC and DE. */
static const uint8_t arithmetic[] = {FLOAT_ADD, FLOAT_MUL, FLOAT_COMPARE, FLOAT_COMPARE,
                                     FLOAT_SUB, FLOAT_SUB, FLOAT_DIV,     FLOAT_DIV};

static enum float_op memory_op(unsigned escape, unsigned reg)
{
    if (escape % 2 == 0)
        return arithmetic[reg];
    if (escape == 0xdf || (escape == 0xdb && reg < 4))
        return FLOAT_CONVERT;
    return reg < 4 || escape == 0xdb ? FLOAT_MOVE : FLOAT_OTHER;
}

static enum float_op register_op(unsigned escape, unsigned reg, unsigned rm)
{
    switch (escape) {
    case 0xd9:
        if (reg == 7 && rm == 2)
            return FLOAT_SQRT;
        return reg < 2 || reg == 5 ? FLOAT_MOVE : FLOAT_OTHER;
    case 0xda:
    case 0xdb:
    case 0xdf:
        return reg < 4 ? FLOAT_MOVE : reg == 4 ? FLOAT_OTHER : FLOAT_COMPARE;
    case 0xdd:
        return reg == 0 ? FLOAT_OTHER : reg < 4 ? FLOAT_MOVE : FLOAT_COMPARE;
    default:
        return arithmetic[reg];
    }
}

bool decode_x87(const struct encoding *code, struct instruction *is)
{
    unsigned escape = code->opcode, reg = code->reg % 8;

    if (escape / 8 != FIRST_ESCAPE / 8)
        return false;

    bool stores = code->in_memory && escape % 2 && (BIT(reg) & (BITS(3, 1) | BITS(7, 6)));

    is->work = (struct work){
        .kind = KIND_FLOAT,
        .op = code->in_memory ? memory_op(escape, reg) : register_op(escape, reg, code->rm % 8),
        .format = FORMAT_EXTENDED,
        .loads = code->in_memory && !stores,
        .stores = stores,
        .address_reads = code->address_registers,
    };
    is->may_assist = is->work.op <= FLOAT_SQRT;
    is->right_input = code->in_memory || is->work.op == FLOAT_SQRT ? 0 : code->rm % 8;
    return true;
}
