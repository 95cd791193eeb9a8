/* What the two forms of `record` share: one recording, or a chunk after another. */
#ifndef FF_CLI_RECORD_H
#define FF_CLI_RECORD_H

#include "cli/command.h"
#include "record/recorder.h"

struct ff_record_settings {
    struct ff_record_options record;
    ff_strings events, keep;
    const char *exec;
};

/* A recorder, and the signals that would otherwise end this program. Zeroed, it can be finished. */
struct ff_record_run {
    struct ff_invocation *invocation;
    struct ff_recorder *recorder;
    pid_t child;
    int signals;
    sigset_t watched, old_mask;
    int64_t started, end, stopped; /* on CLOCK_MONOTONIC */
    bool over;                     /* -d, a signal or the target's exit has ended the recording */
    bool timed_out;
    bool interrupted; /* the command died of SIGINT */
};

bool ff_record_run_start(struct ff_record_run *run, struct ff_invocation *invocation,
                         unsigned wants);
/* Records until `deadline`, or until the recording is over, and then stopped. */
bool ff_record_run_until(struct ff_record_run *run, int64_t deadline);
/* The samples since the last take, with --weight and the filters applied. If a filter fails, they
 * are rescued as they were. */
bool ff_record_run_take(struct ff_record_run *run, struct ff_profile *profile);
/* Waits up to `milliseconds` for signals, and passes them on to the command. True if one of them
 * asks this program to end. */
bool ff_record_run_signals(struct ff_record_run *run, int milliseconds);
void ff_record_run_summary(const struct ff_record_run *run, const char *outputs);
/* Frees the recorder, waits for the command, and returns the exit status. */
int ff_record_run_finish(struct ff_record_run *run, bool ok);

/* Saves the profile as pprof wherever there is room, and says where. False if it has no samples, or
 * there is no such place. */
bool ff_record_rescue(struct ff_profile *profile, const struct ff_diag *diag);

/* `record --loop`. Returns the exit status. */
int ff_record_loop(struct ff_invocation *invocation);

#endif
