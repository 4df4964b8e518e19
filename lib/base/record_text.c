/* Records as text for people, following their view's layout. */
#include "lib/base/record.h"
#include "lib/base/text.h"

/* A parsed {key<width}. */
struct slot {
    const char *key;
    size_t width;
    bool flush_right;
    const char *end;
};

static struct slot parse_slot(struct arena *arena, const char *brace)
{
    const char *next = brace + 1;

    while (!strchr("<>}", *next))
        next++;

    struct slot slot = {.key = text_slice(arena, brace + 1, (size_t)(next - brace - 1)),
                        .flush_right = *next == '>'};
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

static const char *field_text(struct arena *arena, const struct field *field)
{
    switch (field->kind) {
    case FIELD_NUMBER:
        return format(arena, "%lld", field->number);
    case FIELD_HEX:
        return format(arena, "0x%llx", (u64)field->number);
    case FIELD_FLAG:
        return field->number ? "yes" : "no";
    case FIELD_RATE:
        return format_rate(arena, field->number, 3);
    case FIELD_REAL:
        return format_real(arena, real_scaled(field->number, field->exponent), 4);
    case FIELD_TEXTS:
        return list_text(arena, field);
    default:
        return field->text;
    }
}

/* NULL when the record has no value for the key. */
static const char *value_of(struct arena *arena, const struct record *record, const char *key)
{
    for (size_t i = 0; i < record->count; i++) {
        if (text_equal(record->fields[i].key, key))
            return field_text(arena, &record->fields[i]);
    }
    return NULL;
}

static const char *title_of(struct arena *arena, const char *key)
{
    char *title = text_copy(arena, key);

    for (char *c = title; *c; c++)
        *c = (char)(*c == '_' ? ' ' : text_upper(*c));
    return title;
}

/* `*excess` is how far earlier values overran their columns; later padding wins it back. */
static void add_padded(struct buffer *out, const char *text, const struct slot *slot,
                       size_t *excess)
{
    size_t used = strlen(text) + *excess;
    int padding = used < slot->width ? (int)(slot->width - used) : 0;

    if (slot->width)
        *excess = used > slot->width ? used - slot->width : 0;
    buffer_printf(out, "%*s", slot->flush_right ? padding : 0, "");
    /* A value may come from a user's file: it must not steer the terminal or fake a line. */
    for (; *text; text++)
        buffer_add(out, (uint8_t)*text < ' ' || *text == 0x7f ? "?" : text, 1);
    buffer_printf(out, "%*s", slot->flush_right ? 0 : padding, "");
}

static void render(struct buffer *out, const struct record *record, bool heading)
{
    struct arena *arena = out->arena;
    size_t excess = 0;

    for (const char *next = record->view->layout; *next;) {
        if (*next == '[') {
            bool shown =
                !heading && value_of(arena, record, parse_slot(arena, strchr(next, '{')).key);

            next = (shown ? next : strchr(next, ']')) + 1;
        } else if (*next == '{') {
            struct slot slot = parse_slot(arena, next);
            const char *text =
                heading ? title_of(arena, slot.key) : value_of(arena, record, slot.key);

            add_padded(out, text ? text : "-", &slot, &excess);
            next = slot.end;
        } else {
            buffer_add(out, next, *next != ']');
            next++;
        }
    }
    while (out->length && out->text[out->length - 1] == ' ')
        out->length--;
    buffer_puts(out, "\n");
}

void render_text(struct buffer *out, const struct record *record)
{
    render(out, record, false);
}

void render_heading(struct buffer *out, const struct record *record)
{
    render(out, record, true);
}
