/* The C library functions of base.h, for images that have no C library. */
#include "lib/base/base.h"

void *memcpy(void *restrict to, const void *restrict from, size_t bytes)
{
    uint8_t *out = to;
    const uint8_t *in = from;

    for (; bytes >= sizeof(uintptr_t); bytes -= sizeof(uintptr_t)) {
        __builtin_memcpy(out, in, sizeof(uintptr_t));
        out += sizeof(uintptr_t);
        in += sizeof(uintptr_t);
    }
    while (bytes--)
        *out++ = *in++;
    return to;
}

void *memmove(void *to, const void *from, size_t bytes)
{
    uint8_t *out = to;
    const uint8_t *in = from;

    if ((uintptr_t)out < (uintptr_t)in) {
        for (size_t i = 0; i < bytes; i++)
            out[i] = in[i];
    } else {
        while (bytes--)
            out[bytes] = in[bytes];
    }
    return to;
}

void *memset(void *to, int byte, size_t bytes)
{
    uint8_t *out = to;
    uintptr_t word = (uint8_t)byte * (UINTPTR_MAX / UINT8_MAX);

    for (; bytes >= sizeof(word); bytes -= sizeof(word), out += sizeof(word))
        __builtin_memcpy(out, &word, sizeof(word));
    while (bytes--)
        *out++ = (uint8_t)byte;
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

size_t strlen(const char *text)
{
    size_t length = 0;

    while (text[length])
        length++;
    return length;
}

char *strchr(const char *text, int character)
{
    for (; *text != (char)character; text++) {
        if (!*text)
            return NULL;
    }
    return (char *)text;
}
