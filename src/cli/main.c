#include <fcntl.h>
#include <signal.h>
#include <stdio.h>

#include "base/version.h"
#include "cli/console.h"
#include "cli/heap.h"
#include "cli/help/help.h"
#include "os/mapping.h"

static void ignore(int signal)
{
    (void)signal;
}

/* Turns a signal into a failed write. A handler, unlike SIG_IGN, is not passed on to the programs
 * that we start. */
static void survive(int signal)
{
    struct sigaction old;
    if (sigaction(signal, NULL, &old) == 0 && old.sa_handler == SIG_DFL)
        sigaction(signal, &(struct sigaction){.sa_handler = ignore, .sa_flags = SA_RESTART}, NULL);
}

/* Fills closed standard descriptors, so that a file we open cannot become standard error and
 * receive messages. The placeholder is opened in the opposite direction, so using it fails as a
 * closed descriptor would. It is closed on exec. */
static void hold_standard_descriptors(void)
{
    for (int fd = 0; fd < 3; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            (void)open("/dev/null", (fd ? O_RDONLY : O_WRONLY) | O_CLOEXEC);
}

int main(int argc, char **argv)
{
    hold_standard_descriptors();
    survive(SIGPIPE);
    survive(SIGXFSZ);
    ff_allow_file_mappings();
    ff_fit_heap_to_limit();
    struct ff_error err = {0};
    struct ff_buf text = {0};
    if (argc < 2) {
        ff_help_overview(&text);
        fputs(ff_buf_string(&text), stderr);
        ff_buf_free(&text);
        return FF_EXIT_USAGE;
    }
    const char *name =
        strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 ? "help" : argv[1];
    if (strcmp(name, "--version") == 0 || strcmp(name, "-V") == 0) {
        ff_buf_text(&text, "flamefold " FF_VERSION "\n");
        if (ff_print(&text, &err) == FF_EXIT_DONE)
            return FF_EXIT_DONE;
    } else {
        const struct ff_command *command = ff_command_named(name, &err);
        if (command)
            return ff_run_command(command, (const char *const *)argv + 2, (size_t)argc - 2);
    }
    struct ff_console console;
    ff_console_open(&console);
    return ff_console_fail(&console, &err);
}
