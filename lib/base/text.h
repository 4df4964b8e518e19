/* Comparing and parsing text. Every comparison ignores letter case. */
#pragma once

#include "lib/base/arena.h"

extern const uint8_t text_lower_case[256];

static inline char text_lower(char c)
{
    return (char)text_lower_case[(uint8_t)c];
}

static inline char text_upper(char c)
{
    return (char)(c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c);
}

/* Below, at or above 0, as `a` sorts before, with or after `b`. */
int text_compare(const char *a, const char *b);

/* Most comparisons are with the names of a list, and are settled by the first letter. */
static inline bool text_equal(const char *a, const char *b)
{
    return !((*a ^ *b) & ~('a' ^ 'A')) && !text_compare(a, b);
}

/* What follows the prefix, or NULL if the text does not start with it. */
static inline const char *text_after(const char *text, const char *prefix)
{
    for (; *prefix; text++, prefix++) {
        if (text_lower(*text) != text_lower(*prefix))
            return NULL;
    }
    return text;
}

/* `*` matches any run of characters and `?` any one. */
bool text_matches(const char *glob, const char *text);
bool text_is_glob(const char *text);

/* The first character that is true in the table, as NUL must be. */
static inline char *text_find(const char *text, const bool table[256])
{
    for (;; text += 8) {
        for (size_t i = 0; i < 8; i++) {
            if (table[(uint8_t)text[i]])
                return (char *)text + i;
        }
    }
}

uint32_t text_hash(const char *text);

char *text_copy(struct arena *arena, const char *text);
char *text_slice(struct arena *arena, const char *text, size_t length);

/* Cuts `*rest` at its first separator, and returns the start. `*rest` is NULL after the last. */
static inline char *text_split(char **rest, char separator)
{
    char *start = *rest;
    char *end = strchr(start, separator);

    if (end)
        *end++ = '\0';
    *rest = end;
    return start;
}

/* Cuts the spaces off both ends. */
char *text_trim(char *text);

/* These accept the whole text or nothing, and refuse a value that does not fit. */
bool parse_hex(const char *digits, u64 *value);
bool parse_number(const char *text, u64 *value);  /* decimal or 0x hex */
bool parse_size(const char *text, u64 *value);    /* a number, then K, M or G if wanted */
bool parse_rate(const char *text, rate_t *value); /* such as 0.25 */

/* "0-3,6" into a bitmap of `bits` bits, which the caller has cleared. */
bool parse_set(const char *text, u64 *bitmap, unsigned bits);

/* Finds the known name nearest to a mistyped one: set `typed`, then offer every candidate. */
struct suggestion {
    const char *typed;
    const char *best;
    unsigned distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);

/* "; did you mean 'NAME'?", or `otherwise` when nothing came near. */
const char *suggestion_text(struct arena *arena, const struct suggestion *suggestion,
                            const char *otherwise);
