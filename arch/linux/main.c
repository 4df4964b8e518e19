/* The kit as a Linux program: one command for each run. */
#include "arch/linux/partner.h"
#include "lib/base/record.h"
#include "lib/base/text.h"
#include "lib/commands/shell/session.h"
#include "lib/commands/shell/shell.h"

int main(int argc, char **argv)
{
    static char *help[] = {"help"};

    if (argc == 2 && text_equal(argv[1], "--version")) {
        say("pmukit %s\n", pmukit_version);
        return 0;
    }
    partner_services = &linux_partner_services;

    /* The `run` record comes before any command, so the choice of rendering must too. */
    for (int i = 2; i < argc; i++) {
        if (text_equal(argv[i], "--json") || text_equal(argv[i], "-json")) {
            records_show_json(true);
            session_begin();
            break;
        }
    }
    if (argc < 2 || text_equal(argv[1], "--help") || text_equal(argv[1], "-h"))
        shell_run_words(help, 1);
    else
        shell_run_words(argv + 1, (size_t)argc - 1);
    session_end(SHUTDOWN_EXIT);
}
