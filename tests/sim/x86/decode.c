/* Branches, traps and what instructions do with memory. decode-*.c say what work they are. */
#include "x86/encoding.h"

#include <string.h>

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
    {ONE(0xca), ANY_REG, ANY_FORM, 0, BRANCH(FAR)}, /* RETF n */
    {0xcc, 0xcd, ANY_REG, ANY_FORM, 0, {.branches = true, .kind = BRANCH_FAR, .interrupts = true}},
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
};
/* clang-format on */

static bool branches_to_itself(const uint8_t *end, unsigned displacement, size_t size)
{
    int32_t back = -(int32_t)size;

    return displacement && memcmp(end - displacement, &back, displacement) == 0;
}

static struct instruction decode_control(const struct encoding *code, size_t size)
{
    enum form form = code->in_memory ? IN_MEMORY_FORM : IN_REGISTER_FORM;

    if (code->locked)
        return (struct instruction){.use = USE_LOCK};
    for (size_t i = 0; i < COUNT(opcodes); i++) {
        if (code->opcode < opcodes[i].first || code->opcode > opcodes[i].last ||
            !(opcodes[i].regs & BIT(code->reg % 8)) ||
            (opcodes[i].form != ANY_FORM && opcodes[i].form != form) ||
            code->end - code->operands < opcodes[i].displacement)
            continue;

        struct instruction is = opcodes[i].is;

        is.to_itself |= branches_to_itself(code->end, opcodes[i].displacement, size);
        return is;
    }
    return (struct instruction){0};
}

struct instruction x86_decode(const uint8_t *bytes, size_t size)
{
    struct encoding code = encoding_read(bytes, size);
    struct instruction is = decode_control(&code, size);

    is.operand = code.operand;
    if (!decode_vector(&code, &is) && !decode_x87(&code, &is))
        decode_integer(&code, &is);
    if (is.branches) {
        is.work.kind = is.kind == BRANCH_FAR ? KIND_FAR_BRANCH : KIND_BRANCH;
        is.work.conditional = is.kind == BRANCH_TAKEN;
    } else if (is.use == USE_LOCK) {
        is.work.kind = KIND_LOCKED;
    } else if (is.use == USE_HINT) {
        is.work.kind = is.hint == OP_FLUSH ? KIND_FLUSH : KIND_PREFETCH;
        is.work.loads = is.hint != OP_FLUSH;
    }
    return is;
}
