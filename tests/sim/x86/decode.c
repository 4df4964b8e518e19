#include "x86/isa.h"

#include <string.h>

#define TWO_BYTE(opcode) (0x0f00 | (opcode))
#define ANY_REG          0xff

#define PREFIX_LOCK    0xf0
#define PREFIX_REP     0xf3
#define PREFIX_ADDRESS 0x67
#define REX_B          BIT(0)
#define REX_X          BIT(1)

enum form {
    ANY_FORM,
    IN_MEMORY_FORM,
    IN_REGISTER_FORM
};

/* clang-format off */
#define ONE(opcode)      opcode, opcode
#define ESCAPED(opcode)  TWO_BYTE(opcode), TWO_BYTE(opcode)
#define BRANCH(which)    {.branches = true, .kind = BRANCH_##which}
#define BARE(which)      {.branches = true, .kind = BRANCH_##which, .to_itself = true}
#define HINT(operation)  {.use = USE_HINT, .hint = OP_##operation}

/* An opcode is in a row if it lies in the range and its ModRM reg field is in `regs`. */
static const struct {
    uint16_t first, last;
    uint8_t regs, form;
    uint8_t displacement; /* bytes, of a direct branch */
    struct instruction is;
} opcodes[] = {
    {0x70, 0x7f, ANY_REG, ANY_FORM, 1, BRANCH(TAKEN)},
    {0xe0, 0xe3, ANY_REG, ANY_FORM, 1, BRANCH(TAKEN)}, /* LOOP, JRCXZ */
    {TWO_BYTE(0x80), TWO_BYTE(0x8f), ANY_REG, ANY_FORM, 4, BRANCH(TAKEN)},
    {ONE(0xeb), ANY_REG, ANY_FORM, 1, BRANCH(JUMP)},
    {ONE(0xe9), ANY_REG, ANY_FORM, 4, BRANCH(JUMP)},
    {ONE(0xe8), ANY_REG, ANY_FORM, 4, BRANCH(CALL)},
    {ONE(0xc2), ANY_REG, ANY_FORM, 0, BRANCH(RETURN)},
    {ONE(0xc3), ANY_REG, ANY_FORM, 0, BARE(RETURN)},
    {ONE(0xff), BIT(2), ANY_FORM, 0, BRANCH(INDIRECT_CALL)},
    {ONE(0xff), BIT(4), ANY_FORM, 0, BRANCH(INDIRECT_JUMP)},
    {ONE(0xff), BIT(3) | BIT(5), ANY_FORM, 0, BRANCH(FAR)},
    {ONE(0x9a), ANY_REG, ANY_FORM, 0, BRANCH(FAR)}, /* CALL */
    {ONE(0xea), ANY_REG, ANY_FORM, 0, BRANCH(FAR)}, /* JMP */
    {ONE(0xcb), ANY_REG, ANY_FORM, 0, BARE(FAR)},   /* RETF */
    {ONE(0xcf), ANY_REG, ANY_FORM, 0, BARE(FAR)},   /* IRET */
    {0xca, 0xcd, ANY_REG, ANY_FORM, 0, BRANCH(FAR)}, /* RETF n, INT */
    {ESCAPED(0x05), ANY_REG, ANY_FORM, 0, BRANCH(FAR)}, /* SYSCALL */
    {ESCAPED(0x07), ANY_REG, ANY_FORM, 0, BRANCH(FAR)}, /* SYSRET */
    {TWO_BYTE(0x34), TWO_BYTE(0x35), ANY_REG, ANY_FORM, 0, BRANCH(FAR)}, /* SYSENTER, SYSEXIT */

    {ESCAPED(0xa2), ANY_REG, ANY_FORM, 0, {.trap = X86_CPUID}},
    {ESCAPED(0x30), ANY_REG, ANY_FORM, 0, {.trap = X86_WRMSR}},
    {ESCAPED(0x32), ANY_REG, ANY_FORM, 0, {.trap = X86_RDMSR}},
    {ESCAPED(0x33), ANY_REG, ANY_FORM, 0, {.trap = X86_RDPMC}},
    {ESCAPED(0x22), BIT(3) | BIT(4), ANY_FORM, 0, {.trap = X86_FLUSH_TLB}}, /* MOV to CR3, CR4 */
    {ESCAPED(0x01), BIT(7), IN_MEMORY_FORM, 0, {.trap = X86_FLUSH_TLB}},    /* INVLPG */
    {TWO_BYTE(0x08), TWO_BYTE(0x09), ANY_REG, ANY_FORM, 0, {.trap = X86_FLUSH_CACHES}}, /* WBINVD */
    {ESCAPED(0xae), BIT(5) | BIT(6), IN_REGISTER_FORM, 0, {.trap = X86_FENCE}}, /* LFENCE, MFENCE */
    {ONE(0xed), ANY_REG, ANY_FORM, 0, {.trap = X86_IN}},
    {ONE(0xef), ANY_REG, ANY_FORM, 0, {.trap = X86_OUT}},

    {ESCAPED(0x18), BIT(0), IN_MEMORY_FORM, 0, HINT(PREFETCH_ONCE)},
    {ESCAPED(0x18), BIT(1), IN_MEMORY_FORM, 0, HINT(PREFETCH_L1)},
    {ESCAPED(0x18), BIT(2) | BIT(3), IN_MEMORY_FORM, 0, HINT(PREFETCH_L2)},
    {ESCAPED(0x0d), BIT(0), IN_MEMORY_FORM, 0, HINT(PREFETCH_L1)},
    {ESCAPED(0x0d), BIT(1), IN_MEMORY_FORM, 0, HINT(PREFETCH_WRITE)},
    {ESCAPED(0xae), BIT(7), IN_MEMORY_FORM, 0, HINT(FLUSH)},            /* CLFLUSH, CLFLUSHOPT */
    {ESCAPED(0xc3), ANY_REG, IN_MEMORY_FORM, 0, {.use = USE_STREAM}},   /* MOVNTI */
    {ESCAPED(0x2b), ANY_REG, IN_MEMORY_FORM, 0, {.use = USE_STREAM}},   /* MOVNTPS */
    {ESCAPED(0xe7), ANY_REG, IN_MEMORY_FORM, 0, {.use = USE_STREAM}},   /* MOVNTDQ */
    {0x86, 0x87, ANY_REG, IN_MEMORY_FORM, 0, {.use = USE_LOCK}},        /* XCHG */

    {ONE(0x90), ANY_REG, ANY_FORM, 0, {.nop = true}},
    {ESCAPED(0x1f), ANY_REG, ANY_FORM, 0, {.nop = true}},

    /* ADD, AND, SUB, CMP, TEST, INC and DEC */
    {0x00, 0x03, ANY_REG, IN_REGISTER_FORM, 0, {.fuses = true}},
    {0x20, 0x23, ANY_REG, IN_REGISTER_FORM, 0, {.fuses = true}},
    {0x28, 0x2b, ANY_REG, IN_REGISTER_FORM, 0, {.fuses = true}},
    {0x38, 0x3d, ANY_REG, ANY_FORM, 0, {.fuses = true}},
    {0x40, 0x4f, ANY_REG, ANY_FORM, 0, {.fuses = true}},
    {0x80, 0x83, BIT(0) | BIT(4) | BIT(5) | BIT(7), IN_REGISTER_FORM, 0, {.fuses = true}},
    {0x84, 0x85, ANY_REG, ANY_FORM, 0, {.fuses = true}},
    {0xa8, 0xa9, ANY_REG, ANY_FORM, 0, {.fuses = true}},
    {0xf6, 0xf7, BIT(0), IN_REGISTER_FORM, 0, {.fuses = true}},
    {0xfe, 0xff, BIT(0) | BIT(1), IN_REGISTER_FORM, 0, {.fuses = true}},
};
/* clang-format on */

/* An instruction whose prefixes and opcode have been read. */
struct encoding {
    const uint8_t *at, *end;
    unsigned opcode, rex;
    bool long_mode, locked, repeated, short_address;
};

/* 0 past the end. */
static unsigned next_byte(struct encoding *code)
{
    return code->at < code->end ? *code->at++ : 0;
}

static struct encoding read_opcode(const uint8_t *bytes, size_t size)
{
    static const uint8_t legacy[] = {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65,
                                     0x66, 0x67, 0xf0, 0xf2, 0xf3};
    struct encoding code = {bytes, bytes + size, .long_mode = x86_long_mode()};
    unsigned byte = next_byte(&code);

    for (; memchr(legacy, (int)byte, sizeof(legacy)); byte = next_byte(&code)) {
        code.locked |= byte == PREFIX_LOCK;
        code.repeated |= byte == PREFIX_REP;
        code.short_address |= byte == PREFIX_ADDRESS;
    }
    for (; code.long_mode && (byte & 0xf0) == 0x40; byte = next_byte(&code))
        code.rex = byte;
    code.opcode = byte == 0x0f ? TWO_BYTE(next_byte(&code)) : byte;
    return code;
}

static int8_t register_number(unsigned field, bool extended)
{
    static const int8_t first_eight[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX,
                                         REG_RSP, REG_RBP, REG_RSI, REG_RDI};

    return (int8_t)(extended ? REG_R8 + (int)(field & 7) : first_eight[field & 7]);
}

/* Segments are taken to be flat, and addresses to have 32 or 64 bits. */
static struct operand read_operand(struct encoding *code)
{
    struct operand operand = {.index = NO_REGISTER,
                              .narrow = !code->long_mode || code->short_address};
    unsigned modrm = next_byte(code), mod = modrm >> 6, base = modrm & 7;
    bool has_sib = base == 4;

    if (has_sib) {
        unsigned sib = next_byte(code);

        operand.index = register_number(sib >> 3, code->rex & REX_X);
        if (operand.index == REG_RSP)
            operand.index = NO_REGISTER;
        operand.index_shift = (uint8_t)(sib >> 6);
        base = sib & 7;
    }
    operand.base = register_number(base, code->rex & REX_B);
    if (mod == 0 && base == 5) {
        operand.base = NO_REGISTER;
        operand.relative = code->long_mode && !has_sib;
    }
    if (mod == 1)
        operand.displacement = (int)(next_byte(code) ^ 0x80) - 0x80;
    else if (code->end - code->at >= 4)
        memcpy(&operand.displacement, code->at, 4);
    return operand;
}

static bool branches_to_itself(const uint8_t *end, unsigned displacement, size_t size)
{
    int32_t back = -(int32_t)size;

    return displacement && memcmp(end - displacement, &back, displacement) == 0;
}

struct instruction x86_decode(const uint8_t *bytes, size_t size)
{
    struct encoding code = read_opcode(bytes, size);
    unsigned modrm = code.at < code.end ? *code.at : 0;
    enum form form = modrm >= 0xc0 ? IN_REGISTER_FORM : IN_MEMORY_FORM;

    if (code.locked)
        return (struct instruction){.use = USE_LOCK};
    for (size_t i = 0; i < COUNT(opcodes); i++) {
        if (code.opcode < opcodes[i].first || code.opcode > opcodes[i].last ||
            !(opcodes[i].regs & BIT(modrm >> 3 & 7)) ||
            (opcodes[i].form != ANY_FORM && opcodes[i].form != form) ||
            code.end - code.at < opcodes[i].displacement)
            continue;

        struct instruction is = opcodes[i].is;

        is.to_itself |= branches_to_itself(code.end, opcodes[i].displacement, size);
        /* With these prefixes, 0x90 is PAUSE or XCHG. */
        is.nop &= code.opcode != 0x90 || !(code.repeated || (code.rex & REX_B));
        if (is.use == USE_HINT)
            is.operand = read_operand(&code);
        return is;
    }
    return (struct instruction){0};
}
