/* Building text in an arena. */
#pragma once

#include "lib/base/arena.h"

/* Start with `arena` set. `text` and `capacity` may give room to use before the arena is. */
struct buffer {
    struct arena *arena;
    char *text;
    size_t length, capacity;
};

/* Where up to this many more characters may be written. buffer_end_at() then takes them in. */
static inline char *buffer_room(struct buffer *buffer, size_t length)
{
    if (__builtin_expect(buffer->length + length >= buffer->capacity, false))
        buffer->text = vec_grow(buffer->arena, buffer->text, buffer->length + length + 1,
                                &buffer->capacity, 1);
    return buffer->text + buffer->length;
}

static inline void buffer_end_at(struct buffer *buffer, char *end)
{
    buffer->length = (size_t)(end - buffer->text);
    *end = '\0';
}

void buffer_add(struct buffer *buffer, const char *text, size_t length);
void buffer_printf(struct buffer *buffer, const char *pattern, ...) PRINTF(2);
void buffer_vprintf(struct buffer *buffer, const char *pattern, va_list arguments);
void buffer_add_utf8(struct buffer *buffer, uint32_t code_point);

/* Inline, so that a literal's length is known. */
static inline void buffer_puts(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, text, __builtin_strlen(text));
}

/* Adds an item to a list, with the separator before it unless it is the first. */
void buffer_item(struct buffer *buffer, const char *separator, const char *item);

/* The text so far, terminated, and never NULL. */
char *buffer_text(struct buffer *buffer);

char *format(struct arena *arena, const char *pattern, ...) PRINTF(2);

/* "%lld" and "0x%llx", at a fraction of their cost. Each returns the end, and adds no NUL. */
#define LONGEST_NUMBER 20
char *put_decimal(char *to, s64 number);
char *put_hex(char *to, u64 number);

/* With no arena. What does not fit is cut off. */
void format_into(char *text, size_t size, const char *pattern, va_list arguments);

/* With at most `decimals` places (up to 6), and no trailing zeros. */
const char *format_rate(struct arena *arena, rate_t rate, unsigned decimals);
const char *format_set(struct arena *arena, u64 set);    /* "0-3,6" */
const char *format_size(struct arena *arena, u64 bytes); /* "32 KiB" */

/* Rising numbers, written as a set is. */
const char *format_ranges(struct arena *arena, const unsigned *numbers, size_t count);

static inline const char *plural(u64 count)
{
    return count == 1 ? "" : "s";
}
