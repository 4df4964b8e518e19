/* There is one assembler front end, scripts/assemble, so that -asm means the same everywhere. */
#include <libgen.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/format.h"
#include "lib/base/lines.h"
#include "lib/base/text.h"

static char *find_assembler(struct arena *arena)
{
    char *program = realpath("/proc/self/exe", NULL);
    char *path = format(arena, "%s/../scripts/assemble", program ? dirname(program) : ".");

    free(program);
    return path;
}

/* Returns its wait status, or -1 if it could not be started. */
static int spawn(char *const *arguments, int output, int complaints)
{
    posix_spawn_file_actions_t actions;
    pid_t child;
    int status = -1;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, complaints, STDERR_FILENO);
    if (!posix_spawn(&child, arguments[0], &actions, NULL, arguments, environ))
        waitpid(child, &status, 0);
    posix_spawn_file_actions_destroy(&actions);
    return status;
}

static bool read_back(struct arena *arena, int descriptor, struct bytes *content)
{
    return file_read(arena, FILE_OF_USER, format(arena, "/proc/self/fd/%d", descriptor), content);
}

static bool assemble(struct arena *arena, const char *source, struct bytes *code)
{
    char *arguments[] = {find_assembler(arena), format(arena, "--asm=%s", source), NULL};
    int output = memfd_create("code", MFD_CLOEXEC),
        complaints = memfd_create("errors", MFD_CLOEXEC);
    int status = spawn(arguments, output, complaints);
    struct bytes said;
    bool good = false;

    if (status < 0) {
        bad_input("-asm needs '%s', which cannot be run; -code and -hex do not", arguments[0]);
    } else if (!status) {
        good = read_back(arena, output, code);
    } else if (read_back(arena, complaints, &said)) {
        char *text = text_slice(arena, (const char *)said.data, said.size);

        bad_input("%s", text_split(&text, '\n'));
    }
    close(output);
    close(complaints);
    return good;
}

bool (*const platform_assemble)(struct arena *arena, const char *source,
                                struct bytes *code) = assemble;
