/* The fields of an x86 instruction, and the tables that give them meaning. */
#pragma once

#include "x86/isa.h"

/* Opcodes of the maps 0F, 0F 38 and 0F 3A. */
#define TWO_BYTE(opcode) (0x0f00 | (opcode))
#define MAP_38(opcode)   (0x3800 | (opcode))
#define MAP_3A(opcode)   (0x3a00 | (opcode))

#define ANY_REG 0xff

/* In the order of VEX's field. */
enum prefix {
    PREFIX_NONE,
    PREFIX_66,
    PREFIX_F3,
    PREFIX_F2
};

/* Bits in the sets of registers of a struct work. The general ones come first, as encoded. */
#define FLAGS_BIT 16
#define MMX_BIT   24
#define XMM_BIT   32

struct encoding {
    unsigned opcode;
    enum prefix prefix;
    bool locked, wide, extends_base; /* LOCK, REX.W and REX.B */
    bool vex, long_vector;
    unsigned vex_register;

    /* These take the next byte for ModRM, whether or not the opcode has one. */
    unsigned reg, rm; /* with their extensions */
    bool in_memory;
    struct operand operand;
    uint64_t address_registers;
    bool has_three_terms;

    const uint8_t *operands, *end; /* what follows the opcode */
};

/* `size` may fall short of the whole instruction. */
struct encoding encoding_read(const uint8_t *bytes, size_t size);

/* Each fills in `is->work` and returns true if the instruction is of its class. */
bool decode_vector(const struct encoding *code, struct instruction *is);
bool decode_x87(const struct encoding *code, struct instruction *is);

/* Takes any other for a plain operation on no register. */
void decode_integer(const struct encoding *code, struct instruction *is);
