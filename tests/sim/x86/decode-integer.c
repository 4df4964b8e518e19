/* The kind and the registers of each instruction that is neither SIMD nor x87. */
#include "x86/encoding.h"

/* Operands that are read (R) and written (W). E is ModRM's r/m, G its reg, O in the opcode. */
enum {
    E_R = 1 << 0,
    E_W = 1 << 1,
    G_R = 1 << 2,
    G_W = 1 << 3,
    O_R = 1 << 4,
    O_W = 1 << 5,
    RAX_R = 1 << 6,
    RAX_W = 1 << 7,
    RDX_R = 1 << 8,
    RDX_W = 1 << 9,
    FLAGS_R = 1 << 10,
    FLAGS_W = 1 << 11,
    PUSHES = 1 << 12, /* the stack pointer makes no chain */
    POPS = 1 << 13,
    FUSES = 1 << 14,   /* unless it writes memory */
    CANCELS = 1 << 15, /* on one register, it gives 0 */

    E_RW = E_R | E_W,
    G_RW = G_R | G_W,
    O_RW = O_R | O_W,
    RAX_RW = RAX_R | RAX_W,
};

/* clang-format off */
#define ONE(opcode)          opcode, opcode
#define ESCAPED(first, last) TWO_BYTE(first), TWO_BYTE(last)

/* The six forms of a classic operation, and those with an immediate. */
#define CLASSIC(number, kind, writes, more) \
    {8 * (number), 8 * (number) + 1, ANY_REG, kind, E_R | G_R | (writes) * E_W | FLAGS_W | (more)}, \
    {8 * (number) + 2, 8 * (number) + 3, ANY_REG, kind, E_R | G_R | (writes) * G_W | FLAGS_W | (more)}, \
    {8 * (number) + 4, 8 * (number) + 5, ANY_REG, kind, RAX_R | (writes) * RAX_W | FLAGS_W | (more)}, \
    {0x80, 0x83, BIT(number), kind, E_R | (writes) * E_W | FLAGS_W | (more)}

/* The first row applies whose range holds the opcode, and whose `regs` ModRM's reg field. */
static const struct row {
    uint16_t first, last;
    uint8_t regs;
    enum kind kind;
    unsigned operands;
} rows[] = {
    CLASSIC(0, KIND_ALU, 1, FUSES),           /* ADD */
    CLASSIC(1, KIND_ALU, 1, 0),               /* OR */
    CLASSIC(2, KIND_SHIFT, 1, FLAGS_R),       /* ADC */
    CLASSIC(3, KIND_SHIFT, 1, FLAGS_R),       /* SBB */
    CLASSIC(4, KIND_ALU, 1, FUSES),           /* AND */
    CLASSIC(5, KIND_ALU, 1, FUSES | CANCELS), /* SUB */
    CLASSIC(6, KIND_ALU, 1, CANCELS),         /* XOR */
    CLASSIC(7, KIND_ALU, 0, FUSES),           /* CMP */
    {0x40, 0x4f, ANY_REG, KIND_ALU, O_RW | FLAGS_W | FUSES}, /* INC and DEC, outside long mode */
    {0x50, 0x57, ANY_REG, KIND_TRANSFER, O_R | PUSHES},
    {0x58, 0x5f, ANY_REG, KIND_TRANSFER, O_W | POPS},
    {ONE(0x63), ANY_REG, KIND_ALU, E_R | G_W}, /* MOVSXD */
    {ONE(0x68), ANY_REG, KIND_TRANSFER, PUSHES},
    {ONE(0x6a), ANY_REG, KIND_TRANSFER, PUSHES},
    {0x69, 0x6b, ANY_REG, KIND_MULTIPLY, E_R | G_W | FLAGS_W},
    {0x6c, 0x6f, ANY_REG, KIND_SYSTEM, 0}, /* INS, OUTS */
    {0x84, 0x85, ANY_REG, KIND_ALU, E_R | G_R | FLAGS_W | FUSES}, /* TEST */
    {0x86, 0x87, ANY_REG, KIND_ALU, E_RW | G_RW}, /* XCHG */
    {0x88, 0x89, ANY_REG, KIND_MOVE, E_W | G_R},
    {0x8a, 0x8b, ANY_REG, KIND_MOVE, E_R | G_W},
    {ONE(0x8d), ANY_REG, KIND_ADDRESS, G_W},
    {ONE(0x8e), ANY_REG, KIND_SYSTEM, E_R}, /* MOV to a segment */
    {ONE(0x8f), ANY_REG, KIND_TRANSFER, E_W | POPS},
    {0x90, 0x97, ANY_REG, KIND_ALU, O_RW | RAX_RW}, /* XCHG */
    {ONE(0x98), ANY_REG, KIND_ALU, RAX_RW},
    {ONE(0x99), ANY_REG, KIND_SHIFT, RAX_R | RDX_W},
    {ONE(0x9c), ANY_REG, KIND_ALU, FLAGS_R | PUSHES},
    {ONE(0x9d), ANY_REG, KIND_SYSTEM, FLAGS_W | POPS},
    {0xa0, 0xa1, ANY_REG, KIND_TRANSFER, RAX_W | POPS},
    {0xa2, 0xa3, ANY_REG, KIND_TRANSFER, RAX_R | PUSHES},
    {0xa8, 0xa9, ANY_REG, KIND_ALU, RAX_R | FLAGS_W | FUSES}, /* TEST */
    {0xa4, 0xaf, ANY_REG, KIND_STRING, 0},
    {0xb0, 0xbf, ANY_REG, KIND_ALU, O_W},
    {0xc0, 0xc1, ANY_REG, KIND_SHIFT, E_RW | FLAGS_W},
    {0xc2, 0xc3, ANY_REG, KIND_BRANCH, POPS},
    {0xc6, 0xc7, ANY_REG, KIND_MOVE, E_W},
    {ONE(0xc8), ANY_REG, KIND_SYSTEM, PUSHES}, /* ENTER */
    {ONE(0xc9), ANY_REG, KIND_ALU, POPS},      /* LEAVE */
    {0xd0, 0xd3, ANY_REG, KIND_SHIFT, E_RW | FLAGS_W},
    {0xe4, 0xe7, ANY_REG, KIND_SYSTEM, 0}, /* IN, OUT */
    {ONE(0xe8), ANY_REG, KIND_BRANCH, PUSHES},
    {0xec, 0xef, ANY_REG, KIND_SYSTEM, 0},
    {ONE(0xf4), ANY_REG, KIND_SYSTEM, 0}, /* HLT */
    {0xf6, 0xf7, BIT(0), KIND_ALU, E_R | FLAGS_W | FUSES}, /* TEST */
    {0xf6, 0xf7, BIT(2) | BIT(3), KIND_ALU, E_RW | FLAGS_W}, /* NOT, NEG */
    {0xf6, 0xf7, BIT(4) | BIT(5), KIND_WIDE_MULTIPLY, E_R | RAX_RW | RDX_W | FLAGS_W},
    {0xf6, 0xf7, BIT(6) | BIT(7), KIND_DIVIDE, E_R | RAX_RW | RDX_R | RDX_W | FLAGS_W},
    {0xfa, 0xfb, ANY_REG, KIND_SYSTEM, 0}, /* CLI, STI */
    {0xfe, 0xff, BIT(0) | BIT(1), KIND_ALU, E_RW | FLAGS_W | FUSES}, /* INC, DEC */
    {ONE(0xff), BIT(2), KIND_BRANCH, E_R | PUSHES},
    {ONE(0xff), BIT(4), KIND_BRANCH, E_R},
    {ONE(0xff), BIT(6), KIND_TRANSFER, E_R | PUSHES},

    {ESCAPED(0x00, 0x09), ANY_REG, KIND_SYSTEM, 0},
    {ESCAPED(0x18, 0x1f), ANY_REG, KIND_NOP, 0},
    {ESCAPED(0x31, 0x31), ANY_REG, KIND_READ_CLOCK, RAX_W | RDX_W},
    {ESCAPED(0x20, 0x33), ANY_REG, KIND_SYSTEM, 0},
    {ESCAPED(0x40, 0x4f), ANY_REG, KIND_SHIFT, E_R | G_RW | FLAGS_R}, /* CMOV */
    {ESCAPED(0x90, 0x9f), ANY_REG, KIND_SHIFT, E_W | FLAGS_R},        /* SET */
    {ESCAPED(0xa2, 0xa2), ANY_REG, KIND_IDENTIFY, RAX_RW | RDX_W},
    {ESCAPED(0xa3, 0xa3), ANY_REG, KIND_SHIFT, E_R | G_R | FLAGS_W},  /* BT */
    {ESCAPED(0xa4, 0xad), ANY_REG, KIND_SHIFT, E_RW | G_R | FLAGS_W}, /* SHLD, BTS, SHRD */
    {ESCAPED(0xae, 0xae), ANY_REG, KIND_SYSTEM, 0},
    {ESCAPED(0xaf, 0xaf), ANY_REG, KIND_MULTIPLY, E_R | G_RW | FLAGS_W},
    {ESCAPED(0xb0, 0xb1), ANY_REG, KIND_ALU, E_RW | G_R | RAX_RW | FLAGS_W}, /* CMPXCHG */
    {ESCAPED(0xb6, 0xb7), ANY_REG, KIND_MOVE, E_R | G_W},
    {ESCAPED(0xb8, 0xb8), ANY_REG, KIND_BIT_COUNT, E_R | G_W | FLAGS_W},
    {ESCAPED(0xba, 0xba), BIT(4), KIND_SHIFT, E_R | FLAGS_W},
    {ESCAPED(0xb3, 0xbb), ANY_REG, KIND_SHIFT, E_RW | FLAGS_W},
    {ESCAPED(0xbc, 0xbd), ANY_REG, KIND_BIT_COUNT, E_R | G_W | FLAGS_W},
    {ESCAPED(0xbe, 0xbf), ANY_REG, KIND_MOVE, E_R | G_W},
    {ESCAPED(0xc0, 0xc1), ANY_REG, KIND_ALU, E_RW | G_RW | FLAGS_W}, /* XADD */
    {ESCAPED(0xc3, 0xc3), ANY_REG, KIND_MOVE, E_W | G_R},
    {ESCAPED(0xc7, 0xc7), BIT(1), KIND_SYSTEM, E_RW}, /* CMPXCHG16B */
    {ESCAPED(0xc7, 0xc7), ANY_REG, KIND_SYSTEM, 0},
    {ESCAPED(0xc8, 0xcf), ANY_REG, KIND_SHIFT, O_RW}, /* BSWAP */
    {MAP_38(0xf0), MAP_38(0xf1), ANY_REG, KIND_BIT_COUNT, E_R | G_RW}, /* CRC32 */
    {MAP_38(0xf2), MAP_38(0xff), ANY_REG, KIND_ALU, E_R | G_W},        /* BMI */
    {MAP_3A(0xf0), MAP_3A(0xf0), ANY_REG, KIND_SHIFT, E_R | G_W},      /* RORX */

    {0, 0xffff, ANY_REG, KIND_ALU, 0},
};
/* clang-format on */

/* Each operand's bit for writing is the one above its bit for reading. */
static uint64_t registers(const struct encoding *code, unsigned operands)
{
    unsigned in_opcode = (code->opcode & 7) | (code->extends_base ? 8 : 0);

    return (operands & E_R && !code->in_memory ? BIT(code->rm) : 0) |
           (operands & G_R ? BIT(code->reg) : 0) | (operands & O_R ? BIT(in_opcode) : 0) |
           (operands & RAX_R ? BIT(0) : 0) | (operands & RDX_R ? BIT(2) : 0) |
           (operands & FLAGS_R ? BIT(FLAGS_BIT) : 0);
}

static void refine(const struct encoding *code, unsigned operands, struct work *work)
{
    static const enum kind fences[] = {KIND_LOAD_FENCE, KIND_FULL_FENCE, KIND_STORE_FENCE};
    const unsigned first_fence = 5, rdtscp = 0xf9;

    if (work->kind == KIND_MOVE && code->in_memory) {
        work->kind = KIND_TRANSFER;
    } else if (work->kind == KIND_MOVE && !work->reads) {
        work->kind = KIND_ALU;
    } else if (work->kind == KIND_ADDRESS) {
        work->reads = code->address_registers;
        work->kind = code->has_three_terms ? KIND_SLOW_ADDRESS : KIND_ADDRESS;
    } else if (work->kind == KIND_DIVIDE && code->wide) {
        work->kind = KIND_WIDE_DIVIDE;
    } else if ((operands & CANCELS) && (operands & G_R) && !code->in_memory &&
               code->reg == code->rm) {
        work->kind = KIND_ZERO;
        work->reads = 0;
    } else if (code->opcode == 0x90 && !code->extends_base) {
        *work = (struct work){.kind = code->prefix == PREFIX_F3 ? KIND_PAUSE : KIND_NOP};
    } else if (code->opcode == TWO_BYTE(0xae) && !code->in_memory && code->reg % 8 >= first_fence) {
        work->kind = fences[code->reg % 8 - first_fence];
    } else if (code->opcode == TWO_BYTE(0x01) && code->operands < code->end &&
               *code->operands == rdtscp) {
        work->kind = KIND_READ_CLOCK;
    }
}

void decode_integer(const struct encoding *code, struct instruction *is)
{
    const struct row *row = rows;

    while (code->opcode < row->first || code->opcode > row->last ||
           !(row->regs & BIT(code->reg % 8)))
        row++;

    unsigned operands = row->operands, in_memory = code->in_memory ? operands & E_RW : 0;

    is->work = (struct work){
        .kind = row->kind,
        .loads = (in_memory & E_R) || (operands & POPS),
        .stores = (in_memory & E_W) || (operands & PUSHES),
        .fuses = (operands & FUSES) && !(in_memory & E_W) && !(in_memory && !(operands & G_R)),
        .reads = registers(code, operands),
        .writes = registers(code, operands >> 1),
        .address_reads = in_memory ? code->address_registers : 0,
    };
    refine(code, operands, &is->work);
}
