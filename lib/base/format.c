#include "lib/base/format.h"

#define STB_SPRINTF_IMPLEMENTATION
#define STB_SPRINTF_NOFLOAT
#define STB_SPRINTF_NOUNALIGNED
#include <stb_sprintf.h>

void buffer_add(struct buffer *buffer, const char *text, size_t length)
{
    buffer->text =
        vec_reserve(buffer->arena, buffer->text, buffer->length + length + 1, &buffer->capacity, 1);
    memcpy(buffer->text + buffer->length, text, length);
    buffer->length += length;
    buffer->text[buffer->length] = '\0';
}

void buffer_puts(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, text, strlen(text));
}

static char *take_piece(const char *piece, void *buffer, int length)
{
    buffer_add(buffer, piece, (size_t)length);
    return (char *)piece;
}

void buffer_vprintf(struct buffer *buffer, const char *pattern, va_list arguments)
{
    char piece[STB_SPRINTF_MIN];

    stbsp_vsprintfcb(take_piece, buffer, piece, pattern, arguments);
}

void buffer_printf(struct buffer *buffer, const char *pattern, ...)
{
    va_list arguments;

    va_start(arguments, pattern);
    buffer_vprintf(buffer, pattern, arguments);
    va_end(arguments);
}

void buffer_add_utf8(struct buffer *buffer, uint32_t code_point)
{
    static const uint8_t lead[] = {0x00, 0xc0, 0xe0, 0xf0};
    unsigned more = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    char bytes[4];

    for (unsigned i = more; i > 0; i--, code_point >>= 6)
        bytes[i] = (char)(0x80 | (code_point & 0x3f));
    bytes[0] = (char)(lead[more] | code_point);
    buffer_add(buffer, bytes, more + 1);
}

void buffer_item(struct buffer *buffer, const char *separator, const char *item)
{
    if (buffer->length)
        buffer_puts(buffer, separator);
    buffer_puts(buffer, item);
}

char *buffer_text(struct buffer *buffer)
{
    buffer_add(buffer, "", 0);
    return buffer->text;
}

char *format(struct arena *arena, const char *pattern, ...)
{
    struct buffer buffer = {.arena = arena};
    va_list arguments;

    va_start(arguments, pattern);
    buffer_vprintf(&buffer, pattern, arguments);
    va_end(arguments);
    return buffer_text(&buffer);
}

void format_into(char *text, size_t size, const char *pattern, va_list arguments)
{
    stbsp_vsnprintf(text, (int)size, pattern, arguments);
}

const char *format_rate(struct arena *arena, rate_t rate, unsigned decimals)
{
    rate_t step = RATE_ONE;

    for (unsigned i = 0; i < decimals; i++)
        step /= 10;

    rate_t rounded = (magnitude(rate) + step / 2) / step * step;

    if (rounded % RATE_ONE == 0)
        return rounded ? format(arena, "%lld", (rate < 0 ? -rounded : rounded) / RATE_ONE) : "0";

    char *text =
        format(arena, "%s%lld.%06lld", rate < 0 ? "-" : "", rounded / RATE_ONE, rounded % RATE_ONE);
    size_t end = strlen(text);

    while (text[end - 1] == '0')
        end--;
    text[end] = '\0';
    return text;
}

const char *format_set(struct arena *arena, u64 set)
{
    struct buffer text = {.arena = arena};

    while (set) {
        unsigned first = lowest_bit(set), last = first;

        while (last < 63 && (set & BIT(last + 1)))
            last++;
        buffer_printf(&text, "%s%u", text.length ? "," : "", first);
        if (last > first)
            buffer_printf(&text, "-%u", last);
        set &= ~BITS(last, first);
    }
    return buffer_text(&text);
}

const char *format_size(struct arena *arena, u64 bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB"};
    size_t unit = 0;

    for (; bytes && bytes % KIB == 0 && unit + 1 < ARRAY_SIZE(units); unit++)
        bytes /= KIB;
    return format(arena, "%llu %s", bytes, units[unit]);
}
