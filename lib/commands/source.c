#include "lib/commands/shell/command.h"
#include "lib/commands/shell/shell.h"

static void run(struct context *context)
{
    const char *path = context->operands.at[0];
    struct bytes content;

    if (file_read(context->arena, FILE_OF_USER, path, &content))
        shell_run_script(path, content);
}

const struct command source_command = {
    .name = "source",
    .operands = "FILE",
    .summary = "runs the commands in a file",
    .example = "source bringup.txt",
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
