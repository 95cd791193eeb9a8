/* Runs the command of --exec on one chunk after another, without holding up the recording. */
#ifndef FF_RECORD_LOOP_EXEC_QUEUE_H
#define FF_RECORD_LOOP_EXEC_QUEUE_H

#include <signal.h>

#include "base/array.h"
#include "base/error.h"

/* Start with the first three set. Without a command it does nothing. */
struct ff_exec_queue {
    const char *command;
    const sigset_t *mask; /* of blocked signals, for the command */
    const struct ff_diag *diag;

    FF_ARRAY(char *) paths; /* while `running`, the first is its chunk */
    pid_t running;
};

void ff_exec_add(struct ff_exec_queue *queue, const char *path);
/* Reports a run that has failed, and starts the next. */
void ff_exec_poll(struct ff_exec_queue *queue);
/* A run in progress goes on. */
void ff_exec_free(struct ff_exec_queue *queue);

#endif
