/*
 * The C library functions of base.h, for images that have no C library. They work on words, since
 * on a simulated core every instruction costs ten microseconds.
 */
#include "lib/base/base.h"
#include "lib/base/swar.h"

#define BLOCK (16 * SWAR_BYTES) /* what one turn of an unrolled loop handles */

/* Of fewer bytes than a word has. It reads them all first, so the two may overlap. */
static inline void move_few(uint8_t *to, const uint8_t *from, size_t bytes)
{
    if (bytes >= sizeof(uint32_t)) {
        uint32_t first, last;

        __builtin_memcpy(&first, from, sizeof(first));
        __builtin_memcpy(&last, from + bytes - sizeof(last), sizeof(last));
        __builtin_memcpy(to, &first, sizeof(first));
        __builtin_memcpy(to + bytes - sizeof(last), &last, sizeof(last));
    } else if (bytes) {
        uint8_t first = from[0], middle = from[bytes / 2], last = from[bytes - 1];

        to[0] = first;
        to[bytes / 2] = middle;
        to[bytes - 1] = last;
    }
}

static inline void move_words(uint8_t **to, const uint8_t **from, size_t bytes)
{
    for (size_t i = 0; i < bytes; i += SWAR_BYTES)
        swar_store(*to + i, swar_load(*from + i));
    *to += bytes;
    *from += bytes;
}

/* Right unless `to` lies inside the source. The last word may overlap the one before it. */
static inline __attribute__((always_inline)) void move_forward(uint8_t *to, const uint8_t *from,
                                                               size_t bytes)
{
    if (bytes < SWAR_BYTES) {
        move_few(to, from, bytes);
        return;
    }

    swar_t last = swar_load(from + bytes - SWAR_BYTES);
    uint8_t *last_to = to + bytes - SWAR_BYTES;

#pragma nounroll
    for (bytes--; bytes >= BLOCK; bytes -= BLOCK)
        move_words(&to, &from, BLOCK);
    for (size_t part = BLOCK / 2; part >= SWAR_BYTES; part /= 2) {
        if (bytes & part)
            move_words(&to, &from, part);
    }
    swar_store(last_to, last);
}

void *memcpy(void *restrict to, const void *restrict from, size_t bytes)
{
    move_forward(to, from, bytes);
    return to;
}

void *memmove(void *to, const void *from, size_t bytes)
{
    uint8_t *out = to;
    const uint8_t *in = from;

    if ((uintptr_t)out - (uintptr_t)in >= bytes) {
        move_forward(out, in, bytes);
        return to;
    }
#pragma nounroll
    for (; bytes >= SWAR_BYTES; bytes -= SWAR_BYTES)
        swar_store(out + bytes - SWAR_BYTES, swar_load(in + bytes - SWAR_BYTES));
    move_few(out, in, bytes);
    return to;
}

static inline uint8_t *fill_words(uint8_t *to, swar_t word, size_t bytes)
{
    for (size_t i = 0; i < bytes; i += SWAR_BYTES)
        swar_store(to + i, word);
    return to + bytes;
}

void *memset(void *to, int byte, size_t bytes)
{
    uint8_t *out = to;
    swar_t word = swar_of((uint8_t)byte);

    if (bytes < SWAR_BYTES) {
        move_few(out, (const uint8_t *)&word, bytes);
        return to;
    }
    swar_store(out + bytes - SWAR_BYTES, word);
#pragma nounroll
    for (bytes--; bytes >= BLOCK; bytes -= BLOCK)
        out = fill_words(out, word, BLOCK);
    for (size_t part = BLOCK / 2; part >= SWAR_BYTES; part /= 2) {
        if (bytes & part)
            out = fill_words(out, word, part);
    }
    return to;
}

int memcmp(const void *a, const void *b, size_t bytes)
{
    const uint8_t *left = a, *right = b;

    for (size_t i = 0; i < bytes; i++) {
        if (left[i] != right[i])
            return left[i] - right[i];
    }
    return 0;
}

void *memchr(const void *memory, int byte, size_t bytes)
{
    const uint8_t *at = memory, *end = at + bytes;
    swar_t wanted = swar_of((uint8_t)byte);

    for (size_t words = bytes / SWAR_BYTES; words; words--, at += SWAR_BYTES) {
        swar_t marks = swar_below(swar_load(at) ^ wanted, 1);

        if (marks)
            return (void *)(at + swar_first(marks));
    }
    for (; at < end; at++) {
        if (*at == (uint8_t)byte)
            return (void *)at;
    }
    return NULL;
}

/*
 * The first NUL or `byte`. It reads the whole of each aligned word that the text touches, which
 * cannot reach into another page.
 */
static inline const char *find_or_end(const char *text, uint8_t byte)
{
    size_t skipped = (uintptr_t)text % SWAR_BYTES;
    const char *at = text - skipped;
    swar_t wanted = swar_of(byte), before = ~(~(swar_t)0 << 8 * skipped), word = swar_load(at);
    swar_t marks = swar_below(word | before, 1) | swar_below((word ^ wanted) | before, 1);

    while (!marks) {
        at += SWAR_BYTES;
        word = swar_load(at);
        marks = swar_below(word, 1) | swar_below(word ^ wanted, 1);
    }
    return at + swar_first(marks);
}

size_t strlen(const char *text)
{
    return (size_t)(find_or_end(text, 0) - text);
}

char *strchr(const char *text, int character)
{
    const char *found = find_or_end(text, (uint8_t)character);

    return *found == (char)character ? (char *)found : NULL;
}
