#include "lib/base/text.h"

#define LOWER_CASE(c) ((c) >= 'A' && (c) <= 'Z' ? (c) | ('a' ^ 'A') : (c))

const uint8_t text_lower_case[] = BYTE_TABLE(LOWER_CASE);

int text_compare(const char *a, const char *b)
{
    for (;; a += 4, b += 4) {
        for (size_t i = 0; i < 4; i++) {
            /* Names are nearly always spelled alike, which is quicker to see. */
            if (__builtin_expect(a[i] != b[i], false) && text_lower(a[i]) != text_lower(b[i]))
                return (uint8_t)text_lower(a[i]) - (uint8_t)text_lower(b[i]);
            if (!a[i])
                return 0;
        }
    }
}

bool text_matches(const char *glob, const char *text)
{
    const char *after_star = NULL, *retry = NULL;

    while (*text) {
        if (*glob == '*') {
            after_star = ++glob;
            retry = text;
        } else if (*glob == '?' || text_lower(*glob) == text_lower(*text)) {
            glob++;
            text++;
        } else if (after_star) {
            glob = after_star;
            text = ++retry;
        } else {
            return false;
        }
    }
    while (*glob == '*')
        glob++;
    return !*glob;
}

bool text_is_glob(const char *text)
{
    return strchr(text, '*') || strchr(text, '?');
}

/* Eight bytes at a time. Setting the bit of lower case also merges a few rare signs. */
uint32_t text_hash(const char *text)
{
    const u64 lower = 0x2020202020202020, golden = 0x9e3779b97f4a7c15;
    size_t length = strlen(text);
    u64 hash = length, piece = 0;

    if (length < sizeof(piece)) {
        while (*text)
            piece = piece << 8 | (uint8_t)*text++;
    } else {
        const char *last = text + length - sizeof(piece);

#pragma nounroll
        for (; text < last; text += sizeof(piece)) {
            __builtin_memcpy(&piece, text, sizeof(piece));
            hash = (hash ^ (piece | lower)) * golden;
            hash ^= hash >> 32;
        }
        __builtin_memcpy(&piece, last, sizeof(piece));
    }
    hash = (hash ^ (piece | lower)) * golden;
    return (uint32_t)((hash ^ hash >> 32) * golden >> 32);
}

char *text_slice(struct arena *arena, const char *text, size_t length)
{
    char *slice = arena_take(arena, length + 1);

    slice[length] = '\0';
    return memcpy(slice, text, length);
}

char *text_copy(struct arena *arena, const char *text)
{
    return text_slice(arena, text, strlen(text));
}

char *text_trim(char *text)
{
    size_t length = strlen(text);

    while (length && text[length - 1] == ' ')
        text[--length] = '\0';
    while (*text == ' ')
        text++;
    return text;
}

#define DIGIT_VALUE(c)                                                                             \
    ((c) >= '0' && (c) <= '9'                       ? (c)&0xf                                      \
     : LOWER_CASE(c) >= 'a' && LOWER_CASE(c) <= 'f' ? ((c)&0xf) + 9                                \
                                                    : UINT8_MAX)

static unsigned digit_value(char c)
{
    static const uint8_t values[] = BYTE_TABLE(DIGIT_VALUE);

    return values[(uint8_t)c];
}

/* The scanners return the first character that they did not use, or NULL. */
static const char *scan_digits(const char *text, unsigned base, u64 *value)
{
    const char *next = text;
    u64 number = 0;

    for (unsigned digit; (digit = digit_value(*next)) < base; next++) {
        if (__builtin_mul_overflow(number, (u64)base, &number) ||
            __builtin_add_overflow(number, (u64)digit, &number))
            return NULL;
    }
    *value = number;
    return next == text ? NULL : next;
}

static const char *scan_number(const char *text, u64 *value)
{
    const char *hex = text_after(text, "0x");

    return hex ? scan_digits(hex, 16, value) : scan_digits(text, 10, value);
}

bool parse_hex(const char *digits, u64 *value)
{
    const char *end = scan_digits(digits, 16, value);

    return end && !*end;
}

bool parse_number(const char *text, u64 *value)
{
    const char *end = scan_number(text, value);

    return end && !*end;
}

bool parse_size(const char *text, u64 *value)
{
    static const struct {
        const char *suffix;
        u64 factor;
    } units[] = {{"", 1},      {"K", KIB}, {"KiB", KIB}, {"M", MIB},
                 {"MiB", MIB}, {"G", GIB}, {"GiB", GIB}};
    const char *end = scan_number(text, value);

    for (size_t i = 0; end && i < ARRAY_SIZE(units); i++) {
        if (text_equal(end, units[i].suffix))
            return !__builtin_mul_overflow(*value, units[i].factor, value);
    }
    return false;
}

bool parse_rate(const char *text, rate_t *value)
{
    u64 whole;
    const char *next = scan_digits(text, 10, &whole);

    if (!next || whole > UINT32_MAX)
        return false;
    *value = (rate_t)whole * RATE_ONE;
    if (*next == '.') {
        next++;
        for (rate_t weight = RATE_ONE / 10; weight && digit_value(*next) < 10; weight /= 10)
            *value += weight * digit_value(*next++);
    }
    return !*next;
}

bool parse_set(const char *text, u64 *bitmap, unsigned bits)
{
    for (;; text++) {
        u64 first = 0;

        text = scan_number(text, &first);
        u64 last = first;
        if (text && *text == '-')
            text = scan_number(text + 1, &last);
        if (!text || first > last || last >= bits)
            return false;
        for (u64 bit = first; bit <= last; bit++)
            bitmap[bit / 64] |= BIT(bit % 64);
        if (*text != ',')
            return !*text;
    }
}
