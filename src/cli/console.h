/* Messages and progress on standard error. */
#ifndef FF_CLI_CONSOLE_H
#define FF_CLI_CONSOLE_H

#include <pthread.h>

#include "base/buf.h"
#include "base/terminal.h"

struct ff_console {
    struct ff_diag diag;
    bool quiet;

    pthread_mutex_t lock;
    bool terminal, color, bar_shown;
    int64_t next_draw;
};

void ff_console_open(struct ff_console *console);
/* Takes away the progress bar. */
void ff_console_close(struct ff_console *console);
/* Prints the error, unless it is a closed pipe, and returns the exit status that goes with it. */
int ff_console_fail(struct ff_console *console, const struct ff_error *err);

/* Writes `text` to standard output and frees it. Returns the exit status. */
int ff_print(struct ff_buf *text, struct ff_error *err);

#endif
