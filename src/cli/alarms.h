/* What wakes a command that runs until it is stopped: signals, other threads, and its own input. */
#ifndef FF_CLI_ALARMS_H
#define FF_CLI_ALARMS_H

#include <signal.h>

#include "base/error.h"

/* Closed when zeroed. */
struct ff_alarms {
    bool is_open;
    int any;   /* readable when a signal has come, or a descriptor that was added is */
    int wakes; /* an eventfd for other threads to write to; it is not part of `any` until added */
    int signals;
    sigset_t original_mask;
};

/* Blocks the signals in `watched`, which ends with 0, in this thread and those that it starts. */
bool ff_alarms_open(struct ff_alarms *alarms, const int *watched, struct ff_error *err);
bool ff_alarms_add(struct ff_alarms *alarms, int fd, struct ff_error *err);
/* The next signal that has come, or 0. It does not wait. */
int ff_alarms_take_signal(struct ff_alarms *alarms);
/* The signals stay blocked, and `original_mask` stays valid. */
void ff_alarms_close(struct ff_alarms *alarms);

#endif
