#include "lib/base/lines.h"

#include "lib/base/format.h"
#include "lib/base/unicode.h"

static bool explain(enum file_result result, const char *path)
{
    switch (result) {
    case FILE_READ:
        return true;
    case FILE_MISSING:
        return bad_input("there is no file '%s'", path);
    case FILE_TOO_LARGE:
        return bad_input("'%s' is larger than the limit of %llu MiB", path, LIMIT_FILE_SIZE / MIB);
    default:
        return bad_input("'%s' cannot be read as a file", path);
    }
}

bool file_read(struct arena *arena, enum file_origin origin, const char *path,
               struct bytes *content)
{
    return explain(platform_read_file(arena, origin, path, LIMIT_FILE_SIZE, content), path);
}

bool file_read_optional(struct arena *arena, enum file_origin origin, const char *path,
                        struct bytes *content)
{
    enum file_result result = platform_read_file(arena, origin, path, LIMIT_FILE_SIZE, content);

    if (result != FILE_MISSING)
        return explain(result, path);
    *content = (struct bytes){0};
    return true;
}

bool lines_open(struct arena *arena, const char *name, struct bytes content, struct lines *lines)
{
    size_t length;
    char *text = text_from_bytes(arena, content, &length);

    *lines = (struct lines){.place = {name, 0}, .next = text, .end = text + length};
    if (strlen(text) != length)
        return bad_input("'%s' holds NUL bytes, so it is not text, or is UTF-16 with no byte-order "
                         "mark; save it as UTF-8",
                         name);
    return true;
}

char *lines_next(struct lines *lines)
{
    while (lines->next < lines->end) {
        char *line = lines->next, *end = line;

        while (*end && *end != '\n' && *end != '\r')
            end++;
        lines->next = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
        *end = '\0';
        lines->place.line++;
        place_enter(lines->place);
        if ((size_t)(end - line) <= LIMIT_LINE_LENGTH)
            return line;
        lines->faulty = true;
        bad_input("the line is longer than the limit of %llu KiB", LIMIT_LINE_LENGTH / KIB);
    }
    return NULL;
}

void lines_finish_quote(struct lines *lines, char *line)
{
    struct place first = lines->place;
    char quote = '\0';

    for (char *c = line; *c || (quote && (size_t)(c - line) < LIMIT_LINE_LENGTH); c++) {
        if (!*c) {
            char *next = lines_next(lines);

            if (!next)
                break;
            /* The text is the same however its lines end. */
            while (c[-1] == ' ' || c[-1] == '\t')
                c--;
            *c = '\n';
            memmove(c + 1, next, strlen(next) + 1);
        } else if (!quote && *c == '#' && strchr(" \t", c[-1])) {
            break;
        } else if (quote ? *c == quote : *c == '"' || *c == '\'') {
            quote = quote ? '\0' : *c;
        }
    }
    place_enter(first);
}

/* Text copied from a web page or a manual often has no-break spaces. */
static size_t space_length(const char *text)
{
    if (text[0] == '\xc2' && text[1] == '\xa0')
        return 2;
    return *text == ' ' || *text == '\t' || *text == '\f';
}

/* Copies the quoted text at `*in` to `*out`, and advances both. */
static bool unquote(char **in, char **out)
{
    char quote = *(*in)++;

    for (; **in; (*in)++) {
        if (**in == quote && *++*in != quote)
            return true;
        *(*out)++ = **in;
    }
    return bad_input("a %c quote is never closed", quote);
}

bool words_split(struct arena *arena, char **rest, word_list *words)
{
    char *in = *rest;

    *rest = NULL;
    words->count = 0;
    for (;;) {
        while (space_length(in))
            in += space_length(in);
        if (!*in || *in == '#')
            return true;

        char *word = in, *out = in;
        while (*in && *in != ';' && !space_length(in)) {
            if (*in != '"' && *in != '\'')
                *out++ = *in++;
            else if (!unquote(&in, &out))
                return false;
        }
        if (in > word)
            vec_push(arena, words, word);
        if (*in == ';')
            *rest = in + 1;
        in += space_length(in);
        *out = '\0';
        if (*rest)
            return true;
    }
}

static bool needs_quotes(const char *word)
{
    for (const char *c = word; *c; c++) {
        if (space_length(c) || strchr("\"';", *c))
            return true;
    }
    return !*word || *word == '#';
}

char *words_join(struct arena *arena, char *const *words, size_t count)
{
    struct buffer line = {.arena = arena};

    for (size_t i = 0; i < count; i++) {
        const char *quote = needs_quotes(words[i]) ? "\"" : "";

        buffer_printf(&line, "%s%s", i ? " " : "", quote);
        for (const char *c = words[i]; *c; c++)
            buffer_add(&line, *c == '"' ? "\"\"" : c, *c == '"' ? 2 : 1);
        buffer_puts(&line, quote);
    }
    return buffer_text(&line);
}
