/* Building text in an arena. */
#pragma once

#include "lib/base/arena.h"

/* Start with only `arena` set. */
struct buffer {
    struct arena *arena;
    char *text;
    size_t length, capacity;
};

void buffer_add(struct buffer *buffer, const char *text, size_t length);
void buffer_puts(struct buffer *buffer, const char *text);
void buffer_printf(struct buffer *buffer, const char *pattern, ...) PRINTF(2);
void buffer_vprintf(struct buffer *buffer, const char *pattern, va_list arguments);
void buffer_add_utf8(struct buffer *buffer, uint32_t code_point);

/* Adds an item to a list, with the separator before it unless it is the first. */
void buffer_item(struct buffer *buffer, const char *separator, const char *item);

/* The text so far, terminated, and never NULL. */
char *buffer_text(struct buffer *buffer);

char *format(struct arena *arena, const char *pattern, ...) PRINTF(2);

/* With no arena. What does not fit is cut off. */
void format_into(char *text, size_t size, const char *pattern, va_list arguments);

/* With at most `decimals` places (up to 6), and no trailing zeros. */
const char *format_rate(struct arena *arena, rate_t rate, unsigned decimals);
const char *format_set(struct arena *arena, u64 set);    /* "0-3,6" */
const char *format_size(struct arena *arena, u64 bytes); /* "32 KiB" */

static inline const char *plural(u64 count)
{
    return count == 1 ? "" : "s";
}
