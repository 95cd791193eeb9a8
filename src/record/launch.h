/* Starts a command in two steps, so that sampling can be set up before its first instruction. */
#ifndef FF_RECORD_LAUNCH_H
#define FF_RECORD_LAUNCH_H

#include <signal.h>

#include "base/arena.h"
#include "base/option.h"

/* A zeroed launch can be freed. */
struct ff_launch {
    ff_strings arguments, environment; /* items[count] is NULL */
    const char *program;               /* the file that arguments[0] names, found through PATH */
    pid_t pid;

    int gate; /* open while `held` */
    bool held;
    struct ff_arena arena;
};

/* Fails if there is no such program. */
bool ff_launch_init(struct ff_launch *launch, const char *const *command, struct ff_error *err);

/* NULL if the variable is not set. */
const char *ff_launch_getenv(const struct ff_launch *launch, const char *name);
/* These two copy their texts, and are false if memory ran out. */
bool ff_launch_setenv(struct ff_launch *launch, const char *name, const char *value);
bool ff_launch_insert(struct ff_launch *launch, size_t position, const char *argument);

/* Makes the process, which waits. `mask` is its set of blocked signals, or NULL for ours. */
bool ff_launch_hold(struct ff_launch *launch, const sigset_t *mask, struct ff_error *err);
/* Lets it call exec, and returns once it has. If that fails, the process is reaped. */
bool ff_launch_release(struct ff_launch *launch, struct ff_error *err);
/* A process that is still held ends without running the command. */
void ff_launch_free(struct ff_launch *launch);

#endif
