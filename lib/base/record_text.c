/* Records as text for people, following their view's layout. */
#include "lib/base/record.h"
#include "lib/base/swar.h"
#include "lib/base/text.h"

#define ENDS_KEY(c)     ((c) == '<' || (c) == '>' || (c) == '}')
#define ENDS_LITERAL(c) (!(c) || (c) == '{' || (c) == '[' || (c) == ']')
/* A value may come from a user's file: it must not steer the terminal or fake a line. */
#define SHOWN_AS(c) ((c) < ' ' || (c) == 0x7f ? '?' : (c))

static const bool ends_key[] = BYTE_TABLE(ENDS_KEY), ends_literal[] = BYTE_TABLE(ENDS_LITERAL);
static const uint8_t shown_as[] = BYTE_TABLE(SHOWN_AS);

/* A parsed {key<width}. */
struct slot {
    const struct field *field; /* NULL if the record has none of that key */
    const char *key, *key_end, *end;
    size_t width;
};

static inline struct slot parse_slot(const struct record *record, const char *brace)
{
    struct slot slot = {.key = brace + 1};
    const char *next = slot.key;

    for (const struct field *field = record->fields, *end = field + record->count; field < end;
         field++) {
        const char *key = field->key;

        if (*key != *slot.key)
            continue;
        for (next = slot.key; *++key == *++next;)
            continue;
        if (!*key && ends_key[(uint8_t)*next]) {
            slot.field = field;
            break;
        }
    }
    while (!ends_key[(uint8_t)*next])
        next++;
    slot.key_end = next;
    for (next += *next != '}'; *next != '}'; next++)
        slot.width = slot.width * 10 + (size_t)(*next - '0');
    slot.end = next + 1;
    return slot;
}

/* An empty list has no value. */
static const char *list_text(struct arena *arena, const struct field *field)
{
    struct buffer list = {.arena = arena};

    for (s64 i = 0; i < field->number; i++)
        buffer_item(&list, ", ", field->texts[i]);
    return field->number ? buffer_text(&list) : NULL;
}

/* NULL when it has no value. A whole number is written in `digits`. */
static inline const char *field_text(struct arena *arena, const struct field *field,
                                     char digits[LONGEST_NUMBER + 1])
{
    if (!field || field->kind <= FIELD_TEXT)
        return field ? field->text : NULL;
    switch (field->kind) {
    case FIELD_NUMBER:
        *put_decimal(digits, field->number) = '\0';
        return digits;
    case FIELD_HEX:
        *put_hex(digits, (u64)field->number) = '\0';
        return digits;
    case FIELD_FLAG:
        return field->number ? "yes" : "no";
    case FIELD_RATE:
        return format_rate(arena, field->number, 3);
    case FIELD_REAL:
        return format_real(arena, real_scaled(field->number, field->exponent), 4);
    case FIELD_TEXTS:
        return list_text(arena, field);
    default:
        return NULL;
    }
}

static const char *title_of(struct arena *arena, const char *key, const char *end)
{
    char *title = text_slice(arena, key, (size_t)(end - key));

    for (char *c = title; *c; c++)
        *c = (char)(*c == '_' ? ' ' : text_upper(*c));
    return title;
}

static inline char *put_spaces(char *to, size_t count)
{
    for (size_t i = 0; i < count; i += SWAR_BYTES)
        swar_store(to + i, swar_of(' '));
    return to + count;
}

/* `*excess` is how far earlier values overran their columns; later padding wins it back. */
static inline void add_padded(struct buffer *out, const char *text, const struct slot *slot,
                              size_t *excess)
{
    size_t length = strlen(text), used = length + *excess;
    size_t padding = used < slot->width ? slot->width - used : 0;
    char *to = buffer_room(out, length + padding + SWAR_BYTES);

    if (slot->width)
        *excess = used + padding - slot->width;
    if (*slot->key_end == '>')
        to = put_spaces(to, padding);
    while (*text)
        *to++ = (char)shown_as[(uint8_t)*text++];
    buffer_end_at(out, *slot->key_end == '>' ? to : put_spaces(to, padding));
}

static void render(struct buffer *out, const struct record *record, bool heading)
{
    const char *next = record->view->layout;
    size_t literals = strlen(next), excess = 0;
    char digits[LONGEST_NUMBER + 1];

    for (;;) {
        char *to = buffer_room(out, literals);

        while (!ends_literal[(uint8_t)*next])
            *to++ = *next++;
        buffer_end_at(out, to);
        if (!*next)
            break;
        if (*next == ']') {
            next++;
            continue;
        }

        bool optional = *next == '[';
        struct slot slot = parse_slot(record, optional ? strchr(next, '{') : next);
        const char *text = heading ? NULL : field_text(out->arena, slot.field, digits);

        if (optional) {
            next = (text ? next : strchr(slot.end, ']')) + 1;
            continue;
        }
        if (!text)
            text = heading ? title_of(out->arena, slot.key, slot.key_end) : "-";
        add_padded(out, text, &slot, &excess);
        next = slot.end;
    }

    char *end = buffer_room(out, 1);
    while (end > out->text && end[-1] == ' ')
        end--;
    *end++ = '\n';
    buffer_end_at(out, end);
}

void render_text(struct buffer *out, const struct record *record)
{
    render(out, record, false);
}

void render_heading(struct buffer *out, const struct record *record)
{
    render(out, record, true);
}
