/* Scripts, as far as their options. No command is run. */
#include "tests/fuzz/harness.h"

#include "lib/commands/shell/command.h"

static const struct view view = {"command", .layout = "{text<9}"};

void fuzz(struct arena *arena, struct bytes input)
{
    struct lines lines;
    word_list words = {0};

    if (!lines_open(arena, "fuzz.txt", input, &lines))
        return;
    for (char *line; (line = lines_next(&lines));) {
        while (line && words_split(arena, &line, &words)) {
            struct context context = {.arena = arena};

            if (!words.count)
                continue;
            records_show_json(words.count % 2);
            EMIT(&view, TEXT("text", words_join(arena, words.at, words.count)));
            context.command = command_named(arena, words.at[0]);
            if (context.command)
                options_parse(&context, words.at + 1, words.count - 1);
        }
    }
}
