/* The life of a recording at the command line: signals, the live count, the exit status. */
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/record/record.h"
#include "filters/transform/transform.h"
#include "pipeline/events.h"
#include "profile/merge.h"

#define REDRAW (100 * FF_MILLISECOND)
enum { SIGNALLED = 128 };

/* They are blocked and not caught, so that a command inherits how each was handled. */
static bool block_signals(struct ff_record_run *run, bool has_command)
{
    sigset_t *set = &run->watched;
    struct sigaction hangup;
    sigemptyset(set);
    sigaddset(set, SIGINT);
    sigaddset(set, SIGTERM);
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaddset(set, SIGHUP);
    if (has_command) {
        sigaddset(set, SIGQUIT);
        sigaddset(set, SIGUSR1);
        sigaddset(set, SIGUSR2);
    }
    run->signals = signalfd(-1, set, SFD_CLOEXEC | SFD_NONBLOCK);
    return (run->signals >= 0 && sigprocmask(SIG_BLOCK, set, &run->old_mask) == 0) ||
           ff_fail_errno(run->invocation->err, "cannot watch for signals");
}

bool ff_record_run_start(struct ff_record_run *run, struct ff_invocation *invocation,
                         unsigned wants)
{
    struct ff_record_options options = ((struct ff_record_settings *)invocation->own)->record;
    *run = (struct ff_record_run){.invocation = invocation};
    if (!block_signals(run, options.command != NULL))
        return false;
    options.command_mask = &run->old_mask;
    if (!(run->recorder = ff_recorder_start(&options, wants, invocation->diag, invocation->err)))
        return false;
    run->child = ff_recorder_child(run->recorder);
    /* If it were ignored, the exit status of an --exec would be thrown away. */
    signal(SIGCHLD, SIG_DFL);
    run->started = ff_now(CLOCK_MONOTONIC);
    if (!options.duration || __builtin_add_overflow(run->started, options.duration, &run->end))
        run->end = INT64_MAX;
    if (!options.command && !options.duration && invocation->diag->progress)
        ff_note(invocation->diag, "recording; Ctrl-C ends it");
    return true;
}

bool ff_record_run_signals(struct ff_record_run *run, int milliseconds)
{
    poll(&(struct pollfd){run->signals, POLLIN, 0}, 1, milliseconds);
    bool ending = false;
    for (struct signalfd_siginfo info; read(run->signals, &info, sizeof info) == sizeof info;) {
        int number = (int)info.ssi_signo;
        /* A terminal signals the command too, except that it hangs up on its leader alone. */
        bool has_it = info.ssi_code == SI_KERNEL ? number != SIGHUP || getsid(0) != getpid()
                                                 : (pid_t)info.ssi_pid == run->child;
        if (run->child && !has_it && number != SIGCHLD)
            kill(run->child, number);
        ending |= number == SIGINT || number == SIGTERM || number == SIGHUP;
    }
    return ending;
}

bool ff_record_run_until(struct ff_record_run *run, int64_t deadline)
{
    const struct ff_diag *diag = run->invocation->diag;
    struct ff_error *err = run->invocation->err;
    for (int64_t now = 0; !run->over && now < deadline;) {
        int64_t until = FF_MIN(deadline, run->end);
        if (diag->progress)
            until = FF_MIN(until, ff_now(CLOCK_MONOTONIC) + REDRAW);
        enum ff_record_state state = ff_recorder_run(run->recorder, until, run->signals, err);
        if (state == FF_RECORD_FAILED)
            return false;
        now = ff_now(CLOCK_MONOTONIC);
        run->timed_out = state != FF_RECORD_ENDED && now >= run->end;
        run->over = state == FF_RECORD_ENDED || run->timed_out ||
                    (state == FF_RECORD_WOKEN && ff_record_run_signals(run, 0));
        ff_progress(diag, "samples", ff_recorder_counts(run->recorder).samples, 0);
        run->stopped = now;
    }
    if (!run->over)
        return true;
    ff_progress(diag, "", 1, 1);
    return ff_recorder_stop(run->recorder, err);
}

/* Settings start as zero bytes, and a wrong yes only costs a copy. */
static bool has_filters(const struct ff_filter_options *filter)
{
    const char *bytes = (const char *)filter;
    return bytes[0] || memcmp(bytes, bytes + 1, sizeof *filter - 1) != 0;
}

bool ff_record_run_take(struct ff_record_run *run, struct ff_profile *profile)
{
    const struct ff_invocation *invocation = run->invocation;
    const struct ff_settings *settings = &invocation->settings;
    if (!ff_recorder_take(run->recorder, profile, invocation->err))
        return false;
    /* A filter that fails leaves the profile half changed. */
    struct ff_profile whole = {0};
    bool copied =
        has_filters(&settings->filter) && ff_profile_copy(&whole, profile, &(struct ff_error){0});
    bool ok = ff_choose_event(profile, &settings->read, invocation->err) &&
              ff_transform(profile, &settings->filter, invocation->diag, invocation->err);
    if (!ok)
        ff_record_rescue(copied ? &whole : profile, invocation->diag);
    ff_profile_free(&whole);
    return ok;
}

static void add_count(struct ff_buf *line, uint64_t count, const char *after)
{
    ff_buf_grouped(line, ff_value_of(count));
    ff_buf_text(line, after);
}

void ff_record_run_summary(const struct ff_record_run *run, const char *outputs)
{
    const struct ff_diag *diag = run->invocation->diag;
    const struct ff_record_settings *own = run->invocation->own;
    struct ff_record_counts counts = ff_recorder_counts(run->recorder);
    if (!counts.samples && !counts.lost && strcmp(own->record.events, "cpu") == 0)
        ff_warn(diag, "no samples: the target hardly ran; -e wall shows where it waits, and -F "
                      "samples more often");
    else if (!counts.samples && !counts.lost)
        ff_warn(diag, "no samples of %s were taken", own->record.events);
    if (counts.lost - counts.lost_in_stalls > counts.samples / 100)
        ff_warn(diag, "samples came faster than they could be read; lower -F or --stack-size, or "
                      "raise -c or `ulimit -l`");
    struct ff_buf line = {0};
    add_count(&line, counts.samples, counts.samples == 1 ? " sample in " : " samples in ");
    ff_buf_quantity(&line, ff_value_of((uint64_t)(run->stopped - run->started)), "nanoseconds");
    ff_buf_text(&line, " (");
    add_count(&line, counts.lost, " lost, ");
    add_count(&line, counts.truncated, " truncated, ");
    add_count(&line, counts.unnamed, " unnamed); wrote ");
    ff_note(diag, "%s%s", ff_buf_string(&line), outputs);
    ff_buf_free(&line);
}

static int wait_for_command(struct ff_record_run *run)
{
    sigaddset(&run->watched, SIGCHLD);
    sigprocmask(SIG_BLOCK, &run->watched, NULL);
    signalfd(run->signals, &run->watched, 0);
    int status = 0;
    if (run->timed_out)
        ff_note(run->invocation->diag, "the recording is over; waiting for the command to end");
    /* Others may be ours to reap too, such as a process that exited while it was being sampled. */
    for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG | __WALL)) >= 0 && ended != run->child;)
        if (!ended)
            ff_record_run_signals(run, -1);
    run->interrupted = WIFSIGNALED(status) && WTERMSIG(status) == SIGINT;
    return WIFSIGNALED(status) ? SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
}

int ff_record_run_finish(struct ff_record_run *run, bool ok)
{
    ff_recorder_free(run->recorder);
    if (!run->child)
        return ok ? FF_EXIT_DONE : FF_EXIT_FAILED;
    /* Report a failure now, since the command may keep running for a long time. */
    struct ff_error *err = run->invocation->err;
    ok |= err->kind == FF_ERROR_CLOSED_PIPE;
    if (!ok)
        ff_warn(run->invocation->diag, "the recording failed: %s", ff_error_text(err).text);
    err->kind = FF_ERROR_NONE;
    int status = wait_for_command(run);
    /* A shell gives up its loop or script at Ctrl-C only if its child died of that signal. */
    if (run->interrupted && raise(SIGINT) == 0) {
        sigset_t interrupt;
        sigemptyset(&interrupt);
        sigaddset(&interrupt, SIGINT);
        sigprocmask(SIG_UNBLOCK, &interrupt, NULL);
    }
    return status || ok ? status : FF_EXIT_FAILED;
}
