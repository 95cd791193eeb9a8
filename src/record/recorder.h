/* Records a process, a command, a cgroup or the system into profiles.
 *
 * A recorder is for one thread at a time. It prints nothing and installs no signal handler. It may
 * raise the process's soft limit on open files, and start threads that have all signals blocked. */
#ifndef FF_RECORD_RECORDER_H
#define FF_RECORD_RECORDER_H

#include <signal.h>

#include "record/engine_options.h"
#include "stacks/stacks.h"

/* Zero means the default. The strings must outlive the recorder. */
struct ff_record_options {
    /* What to record: a pid, a cgroup, everything, or else the command. Beside one of the first
     * three, a command is run and only decides how long the recording lasts. */
    long pid;
    const char *cgroup;
    bool all;
    const char *const *command; /* ended by NULL */
    /* The signals that the command starts with blocked; NULL is the caller's own mask. */
    const sigset_t *command_mask;

    const char *events; /* separated by commas; the default is cpu */
    long frequency;     /* samples a second */
    long period;        /* for counted events, a sample every so many */
    int64_t stack_size; /* bytes copied for each sample */
    /* The caller stops the recording, or takes its profile, at least this often. Engines that work
     * inside the target use them to limit what would outlive a killed recorder. */
    int64_t duration, interval;

    struct ff_engine_options engine;
    struct ff_stacks_options naming; /* how native frames and threads are named */
};

struct ff_recorder;

/* Chooses an engine, starts sampling and lets the command run. `wants` are the ff_want bits of the
 * profiles to come, and `diag` must outlive the recorder. NULL after an error; then no command is
 * left running. */
struct ff_recorder *ff_recorder_start(const struct ff_record_options *options, unsigned wants,
                                      const struct ff_diag *diag, struct ff_error *err);

enum ff_record_state {
    FF_RECORD_FAILED,
    FF_RECORD_DEADLINE,
    FF_RECORD_WOKEN, /* `wake_fd` can be read, or a signal handler ran */
    FF_RECORD_ENDED, /* the target has exited */
};

/* Collects samples until `deadline`, on CLOCK_MONOTONIC; one in the past makes it a poll. `wake_fd`
 * may be -1. Spend the time between takes in here: some engines sample only while it runs. */
enum ff_record_state ff_recorder_run(struct ff_recorder *recorder, int64_t deadline, int wake_fd,
                                     struct ff_error *err);

/* Moves the samples since the last take into `profile`, while sampling goes on; one take's timeline
 * ends where the next one's starts. There is a column for each event, and times are on
 * FF_CLOCK_WALL. Initialises `profile`, which the caller frees even after a failure. */
bool ff_recorder_take(struct ff_recorder *recorder, struct ff_profile *profile,
                      struct ff_error *err);

/* Ends the sampling. One more take gives what is left. */
bool ff_recorder_stop(struct ff_recorder *recorder, struct ff_error *err);

/* Stops if need be, and undoes what was done to the target. A command is neither ended nor waited
 * for. Accepts NULL. */
void ff_recorder_free(struct ff_recorder *recorder);

/* Samples since the start, over all takes. */
struct ff_record_counts {
    uint64_t samples, lost, truncated, unnamed;
    uint64_t lost_in_stalls; /* of `lost`: the recorder was not running, and has warned of that */
};

struct ff_record_counts ff_recorder_counts(const struct ff_recorder *recorder);
/* The command's process, which the caller reaps with waitpid(), or 0. */
pid_t ff_recorder_child(const struct ff_recorder *recorder);

#endif
