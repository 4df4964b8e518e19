/* The one reader of the text that users write: scripts and tables, as lines of words. */
#pragma once

#include "lib/base/platform.h"
#include "lib/base/status.h"

#define LIMIT_FILE_SIZE   (64 * MIB)
#define LIMIT_LINE_LENGTH (64 * KIB)

struct lines {
    struct place place; /* of the line last returned */
    char *next, *end;
    bool faulty; /* a line was refused */
};

/* Reads a file, or reports why not. */
bool file_read(struct arena *arena, enum file_origin origin, const char *path,
               struct bytes *content);

/* The same, but a missing file is no error: `content->data` is then NULL. */
bool file_read_optional(struct arena *arena, enum file_origin origin, const char *path,
                        struct bytes *content);

/* Decodes the bytes into the arena. Reports content that is not text. */
bool lines_open(struct arena *arena, const char *name, struct bytes content, struct lines *lines);

/* The next line, or NULL. It also becomes the place that errors name. Any line ending will do. */
char *lines_next(struct lines *lines);

static inline void lines_skip_empty(struct lines *lines)
{
    for (; *lines->next == '\n'; lines->next++)
        lines->place.line++;
}

/* If that line ends inside a quote, joins to it the lines up to the one that closes it. */
void lines_finish_quote(struct lines *lines, char *line);

typedef VEC(char *) word_list;

/*
 * Splits the text at `*rest` into words, in place, up to a comment or an unquoted `;`. Afterwards
 * `*rest` is what follows the `;`, or NULL. Either kind of quote keeps spaces, and doubling it
 * inside gives the quote itself. An unclosed quote is reported.
 */
bool words_split(struct arena *arena, char **rest, word_list *words);

/* The words as a line that words_split() would split the same way. */
char *words_join(struct arena *arena, char *const *words, size_t count);
