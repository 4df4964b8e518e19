#include "lib/base/keyboard.h"

#include "lib/base/format.h"
#include "lib/base/platform.h"
#include "lib/base/status.h"

#define CONTROL(letter) ((letter) - '@')
#define RUBOUT          0x7f

#define LINE_KEYS    4096
#define HISTORY_SIZE 16

struct line {
    uint16_t keys[LINE_KEYS];
    size_t length;
};

struct editor {
    struct buffer echo;
    struct line *line;
    size_t cursor;
    size_t age; /* how many lines back in the history; 0 is the new one */
    bool overflowed;
};

/* A ring. The line being typed is at `newest`, so that Down brings it back. */
static struct {
    struct line lines[HISTORY_SIZE];
    size_t newest, count;
} history;

static struct {
    int keys[LINE_KEYS];
    size_t first, count;
} typed_ahead;

static bool interrupted;

void keyboard_forget_interruption(void)
{
    interrupted = false;
}

bool keyboard_interrupted(void)
{
    while (!interrupted && typed_ahead.count < LINE_KEYS) {
        int key = platform_read_key(false);

        if (key == KEY_NONE)
            break;
        if (key == KEY_ESCAPE || key == CONTROL('C'))
            interrupted = true;
        else
            typed_ahead.keys[(typed_ahead.first + typed_ahead.count++) % LINE_KEYS] = key;
    }
    return interrupted;
}

static int next_key(void)
{
    if (!typed_ahead.count)
        return platform_read_key(true);
    typed_ahead.count--;
    return typed_ahead.keys[typed_ahead.first++ % LINE_KEYS];
}

/* Backspace and reprinting are the only cursor movements that every console understands. */
static void move_to(struct editor *editor, size_t position)
{
    for (; editor->cursor > position; editor->cursor--)
        buffer_puts(&editor->echo, "\b");
    for (; editor->cursor < position; editor->cursor++)
        buffer_add_utf8(&editor->echo, editor->line->keys[editor->cursor]);
}

/* Replaces the keys from `from` up to `to`, and leaves the cursor after the new ones. */
static void replace(struct editor *editor, size_t from, size_t to, const uint16_t *keys,
                    size_t count)
{
    struct line *line = editor->line;
    size_t old_length = line->length;

    if (old_length - (to - from) + count > LINE_KEYS) {
        editor->overflowed = true;
        return;
    }
    move_to(editor, from);
    memmove(line->keys + from + count, line->keys + to, (old_length - to) * sizeof(*keys));
    for (size_t i = 0; i < count; i++)
        line->keys[from + i] = keys[i];
    line->length = old_length - (to - from) + count;

    for (size_t i = line->length; i < old_length; i++)
        line->keys[i] = ' ';
    move_to(editor, MAX(line->length, old_length));
    move_to(editor, from + count);
}

static struct line *remembered(size_t age)
{
    return &history.lines[(history.newest + HISTORY_SIZE - age) % HISTORY_SIZE];
}

static void recall(struct editor *editor, size_t age)
{
    if (age > history.count)
        return;
    if (!editor->age)
        *remembered(0) = *editor->line;
    editor->age = age;
    replace(editor, 0, editor->line->length, remembered(age)->keys, remembered(age)->length);
}

static void remember(const struct line *line)
{
    *remembered(0) = *line;
    history.newest++;
    history.count = MIN(history.count + 1, HISTORY_SIZE - 1);
}

static void edit(struct editor *editor, int key)
{
    size_t cursor = editor->cursor, length = editor->line->length;
    size_t left = cursor - (cursor > 0), right = cursor + (cursor < length);

    switch (key) {
    case KEY_LEFT:
        move_to(editor, left);
        break;
    case KEY_RIGHT:
        move_to(editor, right);
        break;
    case KEY_HOME:
    case CONTROL('A'):
        move_to(editor, 0);
        break;
    case KEY_END:
    case CONTROL('E'):
        move_to(editor, length);
        break;
    case KEY_UP:
        recall(editor, editor->age + 1);
        break;
    case KEY_DOWN:
        recall(editor, editor->age - (editor->age > 0));
        break;
    case '\b':
    case RUBOUT:
        replace(editor, left, cursor, NULL, 0);
        break;
    case KEY_DELETE:
        /* Firmware turns the Backspace of many serial terminals into Delete. */
        replace(editor, cursor < length ? cursor : left, right, NULL, 0);
        break;
    case CONTROL('K'):
        replace(editor, cursor, length, NULL, 0);
        break;
    case KEY_ESCAPE:
    case CONTROL('C'):
    case CONTROL('U'):
        replace(editor, 0, length, NULL, 0);
        editor->overflowed = false;
        break;
    default:
        if (key == '\t' || (key >= ' ' && key <= (int)UINT16_MAX))
            replace(editor, cursor, cursor, &(uint16_t){(uint16_t)MAX(key, ' ')}, 1);
    }
}

char *keyboard_read_line(struct arena *arena, const char *prompt)
{
    static int previous;
    struct editor editor = {.echo.arena = arena, .line = ARENA_NEW(arena, struct line, 1)};
    struct buffer text = {.arena = arena};

    platform_print(prompt, strlen(prompt));
    for (;;) {
        int key = next_key();
        bool second_of_crlf = key == '\n' && previous == '\r';

        previous = key;
        if (key == KEY_NONE)
            return NULL;
        if ((key == '\r' || key == '\n') && !second_of_crlf)
            break;
        edit(&editor, key);
        platform_print(buffer_text(&editor.echo), editor.echo.length);
        editor.echo.length = 0;
    }
    platform_print("\n", 1);

    if (editor.overflowed) {
        bad_input("the line is longer than the prompt's limit of %d characters", LINE_KEYS);
    } else if (editor.line->length) {
        remember(editor.line);
        for (size_t i = 0; i < editor.line->length; i++)
            buffer_add_utf8(&text, editor.line->keys[i]);
    }
    return buffer_text(&text);
}
