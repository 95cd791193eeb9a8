#include "record/recorder.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "os/proc.h"
#include "profile/origin.h"
#include "record/async/async.h"
#include "record/engine.h"

#define DEFAULT_POLL (250 * FF_MILLISECOND)
#define EXIT_POLL (20 * FF_MILLISECOND)
enum { MAX_HERTZ = 100000, MIN_STACK = 512, MAX_STACK = 8 << 20 };

struct ff_recorder {
    struct ff_recording recording;
    const struct ff_engine *engine;
    struct ff_launch launch;
    char *event_names;
    char source[128];
    struct ff_buf command; /* of the target; empty for a cgroup or the system */
    unsigned wants;
    bool started;

    pid_t watched; /* the recording ends when this process does */
    int exit_fd;   /* readable then; -1 where pidfd_open() is missing or denied */
    int64_t next_poll, next_exit_check;
    int64_t taken_until, stopped_at; /* on the wall clock */
    struct ff_record_counts taken;
};

static bool split_events(struct ff_recorder *recorder, struct ff_error *err)
{
    struct ff_recording *recording = &recorder->recording;
    const char *all = recording->options.events        ? recording->options.events
                      : recording->options.engine.live ? "alloc"
                                                       : "cpu";
    char *rest = recorder->event_names = strdup(all);
    if (!rest)
        return ff_fail_memory(err);
    for (const char *name; (name = strsep(&rest, ","));) {
        if (!*name)
            return ff_fail_usage(err, "-e '%s' has an empty name", all) ||
                   ff_way_out(err, "write it like cpu,offcpu");
        if (strcmp(name, "off-cpu") == 0)
            name = "offcpu";
        if (ff_recording_has_event(recording, name))
            continue;
        if (recording->event_count == FF_MAX_EVENTS)
            return ff_fail_usage(err, "at most %d events can be recorded at once", FF_MAX_EVENTS);
        recording->events[recording->event_count++] = name;
    }
    return true;
}

static bool check_options(const struct ff_record_options *options, struct ff_error *err)
{
    int targets = (options->pid != 0) + (options->cgroup != NULL) + options->all;
    if (targets > 1)
        return ff_fail_usage(err, "give only one of -p, --cgroup and -a");
    if (!targets && !options->command)
        return ff_fail_usage(err, "nothing to record: give `-- COMMAND`, -p PID, --cgroup or -a");
    if (options->frequency > MAX_HERTZ)
        return ff_fail_usage(err, "-F is at most %d", MAX_HERTZ);
    if (options->stack_size && (options->stack_size < MIN_STACK || options->stack_size > MAX_STACK))
        return ff_fail_usage(err, "--stack-size must lie between 512 and 8M");
    return true;
}

static bool check_live(const struct ff_recording *recording, struct ff_error *err)
{
    return !recording->options.engine.live || ff_recording_has_event(recording, "alloc") ||
           ff_fail_usage(err, "--live is for -e alloc");
}

/* Engines add arguments of their own later, and those are no part of what the user ran. */
static void keep_command(struct ff_recorder *recorder)
{
    struct ff_buf arguments = {0};
    for (const char *const *word = recorder->recording.options.command; *word; word++)
        ff_buf_add(&arguments, *word, strlen(*word) + 1);
    ff_buf_command(&recorder->command, ff_buf_view(&arguments), '\0');
    ff_buf_free(&arguments);
}

static bool find_target(struct ff_recorder *recorder, struct ff_error *err)
{
    struct ff_recording *recording = &recorder->recording;
    const struct ff_record_options *options = &recording->options;
    if (options->command && !ff_launch_init(&recorder->launch, options->command, err))
        return false;
    if (options->pid) {
        struct ff_proc_status status;
        if (!ff_proc_status((pid_t)options->pid, &status))
            return ff_fail(err, "there is no process %ld", options->pid);
        if (!ff_proc_is_running(status.pid))
            return ff_fail(err, "process %d has already exited", status.pid);
        if (status.pid != options->pid)
            ff_note(recording->diag, "%ld is a thread of process %d, which is recorded whole",
                    options->pid, status.pid);
        recording->pid = status.pid;
        ff_buf_command_of(&recorder->command, status.pid);
        snprintf(recorder->source, sizeof recorder->source, "%s (pid %d)", status.name, status.pid);
    } else if (options->cgroup || options->all) {
        snprintf(recorder->source, sizeof recorder->source, "%s",
                 options->all ? "all processes" : options->cgroup);
    } else if (options->command) {
        recording->launch = &recorder->launch;
        keep_command(recorder);
        struct stat file;
        if (geteuid() && stat(recorder->launch.program, &file) == 0 && file.st_mode & S_ISUID &&
            file.st_uid != geteuid())
            ff_warn(recording->diag, "%s runs as another user, so only root can record it",
                    recorder->launch.program);
        snprintf(recorder->source, sizeof recorder->source, "%s",
                 ff_span_basename(ff_span_of(recorder->launch.program)).ptr);
    }
    return true;
}

static bool new_profile(struct ff_recorder *recorder, struct ff_error *err)
{
    struct ff_profile *profile = &recorder->recording.profile;
    if (!ff_profile_init(profile, recorder->wants, err))
        return false;
    profile->timeline.clock = FF_CLOCK_WALL;
    recorder->recording.counts = (struct ff_record_counts){0};
    return true;
}

static bool start_engine(struct ff_recorder *recorder, struct ff_error *err)
{
    struct ff_recording *recording = &recorder->recording;
    const struct ff_record_options *options = &recording->options;
    const struct ff_engine *engine = ff_choose_engine(recording, err);
    if (!engine)
        return false;
    if (!(recording->state = calloc(1, engine->state_size + 1)))
        return ff_fail_memory(err);
    recorder->engine = engine;
    if ((engine->prepare && !engine->prepare(recording, err)) || !ff_async_prepare(recording, err))
        return false;
    if (options->command && !ff_launch_hold(&recorder->launch, options->command_mask, err))
        return false;
    if (recording->launch)
        recording->pid = recorder->launch.pid;
    recorder->watched = options->command ? recorder->launch.pid : recording->pid;
    if (recorder->watched)
        recorder->exit_fd = (int)syscall(SYS_pidfd_open, recorder->watched, 0);
    recorder->taken_until = ff_now(CLOCK_REALTIME);
    recorder->started = engine->start(recording, err);
    /* Flight Recorder takes seconds to start. Do not count them as the target's idle time. */
    recorder->taken_until = ff_now(CLOCK_REALTIME);
    return recorder->started && (!options->command || ff_launch_release(&recorder->launch, err));
}

struct ff_recorder *ff_recorder_start(const struct ff_record_options *options, unsigned wants,
                                      const struct ff_diag *diag, struct ff_error *err)
{
    struct ff_recorder *recorder = malloc(sizeof *recorder);
    if (!recorder) {
        ff_fail_memory(err);
        return NULL;
    }
    *recorder = (struct ff_recorder){
        .recording = {.options = *options, .diag = diag}, .wants = wants, .exit_fd = -1};
    if (check_options(options, err) && split_events(recorder, err) &&
        check_live(&recorder->recording, err) && find_target(recorder, err) &&
        new_profile(recorder, err) && start_engine(recorder, err))
        return recorder;
    ff_recorder_free(recorder);
    return NULL;
}

static bool poll_engine(struct ff_recorder *recorder, int64_t now, struct ff_error *err)
{
    struct ff_recording *recording = &recorder->recording;
    if (recorder->watched && recorder->exit_fd < 0 && now >= recorder->next_exit_check) {
        recording->ended |= !ff_proc_is_running(recorder->watched);
        recorder->next_exit_check = now + EXIT_POLL;
    }
    if (now < recorder->next_poll)
        return true;
    recorder->next_poll = now + DEFAULT_POLL;
    return (!recorder->engine->poll ||
            recorder->engine->poll(recording, &recorder->next_poll, err)) &&
           ff_profile_ok(&recording->profile, err);
}

enum ff_record_state ff_recorder_run(struct ff_recorder *recorder, int64_t deadline, int wake_fd,
                                     struct ff_error *err)
{
    struct ff_recording *recording = &recorder->recording;
    while (!recording->stopped && !recording->ended) {
        if (!poll_engine(recorder, ff_now(CLOCK_MONOTONIC), err))
            return FF_RECORD_FAILED;
        if (recording->ended)
            break;
        int64_t until = FF_MIN(deadline, recorder->next_poll), now = ff_now(CLOCK_MONOTONIC);
        if (recorder->watched && recorder->exit_fd < 0)
            until = FF_MIN(until, recorder->next_exit_check);
        int64_t wait = FF_MAX(until, now) - now;
        struct pollfd fds[] = {{recorder->exit_fd, POLLIN, 0}, {wake_fd, POLLIN, 0}};
        int ready = ppoll(fds, 2, &(struct timespec){wait / FF_SECOND, wait % FF_SECOND}, NULL);
        if (ready < 0 && errno != EINTR) {
            ff_fail_errno(err, "cannot wait for samples");
            return FF_RECORD_FAILED;
        }
        if (fds[0].revents)
            recording->ended = true;
        else if (ready)
            return FF_RECORD_WOKEN;
        else if (until == deadline)
            return FF_RECORD_DEADLINE;
    }
    return FF_RECORD_ENDED;
}

bool ff_recorder_take(struct ff_recorder *recorder, struct ff_profile *profile,
                      struct ff_error *err)
{
    struct ff_recording *recording = &recorder->recording;
    *profile = (struct ff_profile){0};
    if (recorder->engine->flush && !recorder->engine->flush(recording, err))
        return false;
    int64_t end = recording->stopped ? recorder->stopped_at : ff_now(CLOCK_REALTIME);
    *profile = recording->profile;
    recording->profile = (struct ff_profile){0};
    profile->source = ff_intern_text(profile, recorder->source);
    profile->command = ff_intern(profile, ff_buf_view(&recorder->command));
    ff_set_own_host(profile);
    ff_command_lines_label(&recording->command_lines, profile);
    profile->format = "record";
    profile->lost = recording->counts.lost;
    profile->timeline.clock = FF_CLOCK_WALL;
    profile->timeline.start = FF_MIN(recorder->taken_until, end);
    profile->timeline.end = recorder->taken_until = end;
    /* A sample can arrive just after the profile for its interval has been taken. */
    for (size_t i = 0; i < profile->log.count; i++) {
        int64_t *time = &profile->log.items[i].time;
        *time = FF_MAX(profile->timeline.start, FF_MIN(*time, end - 1));
    }
    recorder->taken = ff_recorder_counts(recorder);
    if (!new_profile(recorder, err))
        return false;
    if (recorder->engine->renew)
        recorder->engine->renew(recording);
    return ff_profile_ok(profile, err);
}

bool ff_recorder_stop(struct ff_recorder *recorder, struct ff_error *err)
{
    struct ff_recording *recording = &recorder->recording;
    if (!recorder->started || recording->stopped)
        return true;
    recording->stopped = true;
    recorder->stopped_at = ff_now(CLOCK_REALTIME);
    return !recorder->engine->stop || recorder->engine->stop(recording, err);
}

void ff_recorder_free(struct ff_recorder *recorder)
{
    if (!recorder)
        return;
    struct ff_error ignored;
    if (recorder->engine) {
        ff_recorder_stop(recorder, &ignored);
        if (recorder->engine->release)
            recorder->engine->release(&recorder->recording);
    }
    if (recorder->exit_fd >= 0)
        close(recorder->exit_fd);
    ff_launch_free(&recorder->launch);
    ff_profile_free(&recorder->recording.profile);
    free(recorder->recording.state);
    ff_command_lines_free(&recorder->recording.command_lines);
    ff_buf_free(&recorder->command);
    free(recorder->event_names);
    free(recorder);
}

struct ff_record_counts ff_recorder_counts(const struct ff_recorder *recorder)
{
    struct ff_record_counts a = recorder->taken, b = recorder->recording.counts;
    return (struct ff_record_counts){a.samples + b.samples, a.lost + b.lost,
                                     a.truncated + b.truncated, a.unnamed + b.unnamed,
                                     a.lost_in_stalls + b.lost_in_stalls};
}

pid_t ff_recorder_child(const struct ff_recorder *recorder)
{
    return recorder->launch.pid;
}
