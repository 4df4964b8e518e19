/* SIMD within a register: looking at text a machine word at a time. */
#pragma once

#include "lib/base/base.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a word's first byte is its lowest");

typedef uintptr_t swar_t;
#define SWAR_BYTES sizeof(swar_t)

/* These two need no alignment. */
static inline swar_t swar_load(const void *from)
{
    swar_t word;

    __builtin_memcpy(&word, from, SWAR_BYTES);
    return word;
}

static inline void swar_store(void *to, swar_t word)
{
    __builtin_memcpy(to, &word, SWAR_BYTES);
}

/* The byte in every position. */
static inline swar_t swar_of(uint8_t byte)
{
    return byte * (UINTPTR_MAX / UINT8_MAX);
}

/* Marks the first byte that is below the limit (at most 128), and perhaps later ones. 0 if none. */
static inline swar_t swar_below(swar_t word, uint8_t limit)
{
    return (word - swar_of(limit)) & ~word & swar_of(0x80);
}

/* The position of the first marked byte. */
static inline size_t swar_first(swar_t marks)
{
    return lowest_bit(marks) / 8;
}
