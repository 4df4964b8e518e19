#include "lib/base/text.h"

const char *text_after(const char *text, const char *prefix)
{
    for (; *prefix; text++, prefix++) {
        if (text_lower(*text) != text_lower(*prefix))
            return NULL;
    }
    return text;
}

bool text_equal(const char *a, const char *b)
{
    const char *rest = text_after(a, b);

    return rest && !*rest;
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

uint32_t text_hash(const char *text)
{
    uint32_t hash = 2166136261U; /* FNV-1a */

    for (; *text; text++)
        hash = (hash ^ (uint8_t)text_lower(*text)) * 16777619U;
    return hash;
}

char *text_slice(struct arena *arena, const char *text, size_t length)
{
    return memcpy(arena_alloc(arena, length + 1, 1), text, length);
}

char *text_copy(struct arena *arena, const char *text)
{
    return text_slice(arena, text, strlen(text));
}

char *text_split(char **rest, char separator)
{
    char *start = *rest;
    char *end = strchr(start, separator);

    if (end)
        *end++ = '\0';
    *rest = end;
    return start;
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

static unsigned digit_value(char c)
{
    c = text_lower(c);
    if (c >= '0' && c <= '9')
        return (unsigned)(c - '0');
    return c >= 'a' && c <= 'f' ? (unsigned)(c - 'a' + 10) : UINT8_MAX;
}

/* The scanners return the first character that they did not use, or NULL. */
static const char *scan_digits(const char *text, unsigned base, u64 *value)
{
    const char *next = text;

    for (*value = 0; digit_value(*next) < base; next++) {
        if (__builtin_mul_overflow(*value, (u64)base, value) ||
            __builtin_add_overflow(*value, (u64)digit_value(*next), value))
            return NULL;
    }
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
