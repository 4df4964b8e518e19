/* Types, bit helpers and the few C library functions that every file may assume. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b)         ((a) < (b) ? (a) : (b))
#define MAX(a, b)         ((a) > (b) ? (a) : (b))
#define PRINTF(at)        __attribute__((format(printf, at, (at) + 1)))

/* Keeps a rare path out of line, so that the common one need not save registers for it. */
#define COLD __attribute__((cold, noinline))

/* The initialiser of a table that has `entry(c)` for each value c of a byte. */
#define FOR_4_BYTES(f, c) f(c), f((c) + 1), f((c) + 2), f((c) + 3)
#define FOR_16_BYTES(f, c)                                                                         \
    FOR_4_BYTES(f, c), FOR_4_BYTES(f, (c) + 4), FOR_4_BYTES(f, (c) + 8), FOR_4_BYTES(f, (c) + 12)
#define FOR_64_BYTES(f, c)                                                                         \
    FOR_16_BYTES(f, c), FOR_16_BYTES(f, (c) + 16), FOR_16_BYTES(f, (c) + 32),                      \
        FOR_16_BYTES(f, (c) + 48)
#define BYTE_TABLE(entry)                                                                          \
    {                                                                                              \
        FOR_64_BYTES(entry, 0), FOR_64_BYTES(entry, 64), FOR_64_BYTES(entry, 128),                 \
            FOR_64_BYTES(entry, 192)                                                               \
    }

#define KIB (1ULL << 10)
#define MIB (1ULL << 20)
#define GIB (1ULL << 30)

#define BIT(n)       (1ULL << (n))
#define BITS(hi, lo) ((~0ULL >> (63 - (hi))) & (~0ULL << (lo)))

/* The same on every target, so that "%llx" always fits and 32-bit code keeps whole registers. */
typedef unsigned long long u64;
typedef long long s64;

/* A count for each iteration, in millionths. The firmware uses no floating point. */
typedef s64 rate_t;
#define RATE_ONE   1000000LL
#define PERCENT(n) ((n) * (RATE_ONE / 100))

#define for_each_bit(bit, set)                                                                     \
    for (u64 rest_##bit = (set), bit; rest_##bit && (bit = lowest_bit(rest_##bit), true);          \
         rest_##bit &= rest_##bit - 1)

static inline unsigned lowest_bit(u64 set)
{
    return (unsigned)__builtin_ctzll(set);
}

static inline unsigned bit_count(u64 set)
{
    return (unsigned)__builtin_popcountll(set);
}

/* The number of bits up to and including the highest one that is set. */
static inline unsigned bit_length(u64 value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

static inline u64 low_bits(unsigned count)
{
    return count >= 64 ? ~0ULL : BIT(count) - 1;
}

/* A field is defined once, as a mask of adjacent bits. */
static inline u64 field_get(u64 mask, u64 word)
{
    return (word & mask) >> lowest_bit(mask);
}

static inline u64 field_put(u64 mask, u64 value)
{
    return (value << lowest_bit(mask)) & mask;
}

static inline u64 align_up(u64 value, u64 power_of_two)
{
    return (value + power_of_two - 1) & ~(power_of_two - 1);
}

static inline s64 magnitude(s64 value)
{
    return value < 0 ? -value : value;
}

/* The product of two rates, of which the second is at most a few thousand. */
static inline rate_t rate_times(rate_t rate, rate_t factor)
{
    return factor == RATE_ONE ? rate
                              : rate / RATE_ONE * factor + rate % RATE_ONE * factor / RATE_ONE;
}

/* From the C library on Linux, and from lib/base/freestanding elsewhere. */
void *memcpy(void *restrict to, const void *restrict from, size_t bytes);
void *memmove(void *to, const void *from, size_t bytes);
void *memset(void *to, int byte, size_t bytes);
int memcmp(const void *a, const void *b, size_t bytes);
void *memchr(const void *memory, int byte, size_t bytes);
size_t strlen(const char *text);
char *strchr(const char *text, int character);
