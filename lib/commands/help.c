#include "lib/commands/shell/command.h"

static const struct view overview_view = {"help", .layout = "  {command<9} {summary}"};
static const struct view usage_view = {"help",
                                       .layout = "{usage}\n  {summary}\n\nexample: {example}"};
static const struct view option_view = {"option", .layout = "  {option<24} {summary}"};

static void emit_command(struct arena *arena, const struct view *view,
                         const struct command *command)
{
    EMIT(view, TEXT("command", command->name), TEXT("usage", command_usage(arena, command)),
         TEXT("summary", command->summary), TEXT("example", command->example));
}

static void emit_options(struct arena *arena, const char *title, const struct option *options)
{
    say("\n%s:\n", title);
    for (const struct option *option = options; option->name; option++) {
        const char *alias = option->alias ? format(arena, "-%s, ", option->alias) : "";

        EMIT(&option_view,
             TEXT("option", format(arena, "%s--%s%s%s", alias, option->name,
                                   option->value ? " " : "", option->value ? option->value : "")),
             TEXT("summary", option->help));
    }
}

static void run(struct context *context)
{
    if (context->operands.count) {
        const struct command *command = command_named(context->arena, context->operands.at[0]);

        if (command)
            emit_command(context->arena, &usage_view, command);
        if (command && command->options)
            emit_options(context->arena, "options", command->options);
        return;
    }

    say("commands ('help COMMAND' says more):\n");
    for (const struct command *const *command = commands; *command; command++)
        emit_command(context->arena, &overview_view, *command);
    emit_options(context->arena, "options of every command", common_options);
    say("\nA line of an event table may be typed as a command. Esc stops a measurement.\n"
        "Status: 0 all is well, 1 a check failed, 2 bad input, 3 nothing could be decided.\n");
}

const struct command help_command = {
    .name = "help",
    .operands = "[COMMAND]",
    .summary = "shows the commands, or one command's usage with an example",
    .example = "help validate",
    .most_operands = 1,
    .run = run,
};
