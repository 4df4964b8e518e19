/* What an instruction asks of the pipeline, in no vendor's terms. */
#pragma once

#include "model/util.h"

/* A set of the cells of one group of tallies. */
__extension__ typedef unsigned __int128 cell_set;

#define GROUP_CELLS 128
#define CELL(n)     ((cell_set)1 << (n))

/* Each instruction is of one kind. */
enum kind {
    KIND_ALU,
    KIND_MOVE,         /* from one register to another */
    KIND_TRANSFER,     /* a load or a store of a general register, and no more */
    KIND_ZERO,         /* a register less itself, or the like */
    KIND_SHIFT,        /* also what uses the flags: add with carry, conditional moves */
    KIND_ADDRESS,      /* LEA */
    KIND_SLOW_ADDRESS, /* with a base, an index and a displacement */
    KIND_MULTIPLY,
    KIND_WIDE_MULTIPLY, /* into two registers */
    KIND_BIT_COUNT,
    KIND_DIVIDE, /* of 32 bits or fewer */
    KIND_WIDE_DIVIDE,
    KIND_BRANCH,
    KIND_FAR_BRANCH,
    KIND_NOP,
    KIND_PAUSE,
    KIND_LOAD_FENCE,
    KIND_STORE_FENCE,
    KIND_FULL_FENCE,
    KIND_LOCKED,
    KIND_PREFETCH,
    KIND_FLUSH,
    KIND_STRING,
    KIND_IDENTIFY,   /* CPUID */
    KIND_READ_CLOCK, /* RDTSC and RDTSCP */
    KIND_SYSTEM,     /* any other that runs from microcode */
    KIND_FLOAT,      /* with an enum float_op and an enum float_format */
    KIND_VECTOR,     /* of integers, with an enum vector_op and an enum vector_format */
    KIND_COUNT
};

enum float_op {
    FLOAT_ADD, /* horizontal and alternating ones too */
    FLOAT_SUB,
    FLOAT_MUL,
    FLOAT_FMA,
    FLOAT_DIV,
    FLOAT_SQRT,
    FLOAT_MIN_MAX,
    FLOAT_ESTIMATE, /* of a reciprocal, or of a root's */
    FLOAT_DOT,
    FLOAT_COMPARE,
    FLOAT_CONVERT, /* rounding too */
    FLOAT_BLEND,
    FLOAT_SHUFFLE,
    FLOAT_LOGIC,
    FLOAT_MOVE, /* loads and stores too */
    FLOAT_OTHER,
    FLOAT_OP_COUNT
};

enum float_format {
    FORMAT_SCALAR_SINGLE,
    FORMAT_SCALAR_DOUBLE,
    FORMAT_128_SINGLE,
    FORMAT_128_DOUBLE,
    FORMAT_256_SINGLE,
    FORMAT_256_DOUBLE,
    FORMAT_EXTENDED, /* x87, or POWER's quad precision */
    FORMAT_COUNT
};

enum vector_op {
    VECTOR_ADD,
    VECTOR_SUB,
    VECTOR_MUL,
    VECTOR_MAC,
    VECTOR_AES,
    VECTOR_SHA,
    VECTOR_CARRYLESS,
    VECTOR_COMPARE, /* minima and maxima too */
    VECTOR_SHIFT,
    VECTOR_MOVE, /* loads and stores too */
    VECTOR_SHUFFLE,
    VECTOR_PACK,
    VECTOR_LOGIC,
    VECTOR_OTHER,
    VECTOR_OP_COUNT
};

enum vector_format {
    VECTOR_64, /* MMX */
    VECTOR_128,
    VECTOR_256,
    VECTOR_FORMAT_COUNT
};

struct work {
    enum kind kind;
    uint8_t op, format;
    bool loads, stores;
    bool crosses_lanes; /* it moves data between the halves of a wide register */
    bool fuses;         /* with a conditional branch that follows it */
    bool conditional;   /* it is such a branch */

    /* A bit for each register, numbered as the architecture likes. */
    uint64_t reads, writes, address_reads;

    cell_set isa_cells; /* it adds one to each of these cells of GROUP_ISA */
};

static inline unsigned float_elements(enum float_format format)
{
    static const uint8_t elements[FORMAT_COUNT] = {1, 1, 4, 2, 8, 4, 1};

    return elements[format];
}
