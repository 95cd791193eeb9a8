#include "record/perf_maps/leftovers.h"

#include <dirent.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "os/process.h"
#include "os/thread.h"

#define ROUND (250 * FF_MILLISECOND)
/* A brief program can change its directory, run a worker and exit between two usual rounds. */
#define EARLY_ROUND (10 * FF_MILLISECOND)
#define EARLY (10 * FF_SECOND)
/* Samples are named a moment after they are taken, so a map must outlast its process. */
#define GRACE (30 * FF_SECOND)
/* The times of files come from a coarse clock. */
#define CLOCK_SLACK (20 * FF_MILLISECOND)
enum { MAX_GENERATIONS = 256 };

struct process {
    pid_t pid;
    bool judged;
    unsigned bits;
    int64_t alive; /* when it was last known to be */
};

struct directory {
    int watch;
    char *path;
};

struct ff_leftovers {
    ff_leftover_judge *judge;
    int64_t since; /* on the wall clock */
    int64_t early_until;
    int events, stop, tmp_watch;
    bool watched;
    pthread_t thread;

    pthread_mutex_t lock;
    unsigned unseen;
    FF_ARRAY(struct process) processes;
    FF_ARRAY(struct directory) directories;
};

static struct process *find(struct ff_leftovers *all, pid_t pid)
{
    for (size_t i = all->processes.count; i-- > 0;)
        if (all->processes.items[i].pid == pid)
            return &all->processes.items[i];
    return NULL;
}

static struct process *add(struct ff_leftovers *all, pid_t pid)
{
    struct process process = {.pid = pid, .alive = ff_now(CLOCK_MONOTONIC)};
    return FF_PUSH(all->processes, process) ? find(all, pid) : NULL;
}

static unsigned bits_of(const struct ff_leftovers *all, const struct process *process)
{
    return process->judged ? process->bits : all->unseen;
}

/* An older file is from another process that had the same id. */
static bool is_new_file(const struct ff_leftovers *all, const char *path)
{
    struct stat file;
    return lstat(path, &file) == 0 && S_ISREG(file.st_mode) &&
           file.st_mtim.tv_sec * FF_SECOND + file.st_mtim.tv_nsec >= all->since;
}

static pid_t pid_between(struct ff_span name, const char *before, const char *after)
{
    uint64_t pid;
    return ff_span_eat(&name, before) && ff_span_eat_end(&name, after) &&
                   ff_span_to_u64(name, &pid) && pid <= INT_MAX
               ? (pid_t)pid
               : 0;
}

/* A log is called isolate-0xADDRESS-PID-v8.log. V8 goes on writing to one that is unlinked. */
static void remove_log(struct ff_leftovers *all, const char *directory, const char *name, bool last)
{
    struct ff_span rest = ff_span_of(name);
    if (!ff_span_eat(&rest, "isolate-"))
        return;
    ff_span_split(&rest, '-');
    const struct process *process = find(all, pid_between(rest, "", "-v8.log"));
    if (!process || !(process->judged || last) || !(bits_of(all, process) & FF_LEFTOVER_LOGS))
        return;
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/%s", directory, name) < PATH_MAX && is_new_file(all, path))
        unlink(path);
}

static void sweep(struct ff_leftovers *all, const char *path, bool last)
{
    DIR *directory = opendir(path);
    if (!directory)
        return;
    for (const struct dirent *entry; (entry = readdir(directory));)
        remove_log(all, path, entry->d_name, last);
    closedir(directory);
}

static const char *watched_path(const struct ff_leftovers *all, int watch)
{
    for (size_t i = 0; i < all->directories.count; i++)
        if (all->directories.items[i].watch == watch)
            return all->directories.items[i].path;
    return NULL;
}

/* Each worker thread writes a log too, wherever its process is by then. */
static void follow_directory(struct ff_leftovers *all, pid_t pid, bool always_sweep)
{
    char path[PATH_MAX];
    if (!realpath(ff_process_path(pid, "cwd").text, path))
        return;
    int watch = inotify_add_watch(all->events, path, IN_CREATE | IN_MASK_ADD);
    if (watch >= 0 && !watched_path(all, watch)) {
        struct directory directory = {watch, strdup(path)};
        if (!directory.path || !FF_PUSH(all->directories, directory))
            free(directory.path);
        always_sweep = true;
    }
    if (always_sweep || watch < 0)
        sweep(all, path, false);
}

static bool map_of(const struct ff_leftovers *all, pid_t pid, char path[static 40])
{
    snprintf(path, 40, "/tmp/perf-%d.map", pid);
    return is_new_file(all, path);
}

/* Read the arguments only once, since a process that sets its title overwrites them. */
static void judge_once(struct ff_leftovers *all, struct process *process)
{
    struct ff_program program = {0};
    char map[40];
    if (!process->judged && map_of(all, process->pid, map) &&
        ff_program_of_process(&program, process->pid)) {
        process->judged = true;
        process->bits = all->judge(&program, process->pid);
        if (process->bits & FF_LEFTOVER_USERS)
            all->unseen = 0;
        if (process->bits & FF_LEFTOVER_LOGS)
            follow_directory(all, process->pid, true);
    }
    ff_program_free(&program);
}

static bool descends_from_us(pid_t pid)
{
    struct ff_proc_status status;
    for (int i = 0; i < MAX_GENERATIONS && ff_proc_status(pid, &status); i++)
        if ((pid = status.parent) == getpid())
            return true;
    return false;
}

static void on_event(struct ff_leftovers *all, const struct inotify_event *event)
{
    const char *directory = watched_path(all, event->wd);
    if (directory && event->mask & IN_CREATE)
        remove_log(all, directory, event->name, false);
    pid_t pid = pid_between(ff_span_of(event->name), "perf-", ".map");
    if (!pid || event->wd != all->tmp_watch)
        return;
    struct process *process = find(all, pid);
    if (!process && descends_from_us(pid))
        process = add(all, pid);
    if (process)
        judge_once(all, process);
}

static void read_events(struct ff_leftovers *all)
{
    _Alignas(struct inotify_event) char bytes[16384];
    ssize_t len = read(all->events, bytes, sizeof bytes);
    for (ssize_t at = 0; at < len;) {
        const struct inotify_event *event = (const void *)(bytes + at);
        if (event->len)
            on_event(all, event);
        at += (ssize_t)(sizeof *event + event->len);
    }
}

static void remove_map(const struct ff_leftovers *all, const struct process *process)
{
    char map[40];
    if (bits_of(all, process) & FF_LEFTOVER_MAP && map_of(all, process->pid, map))
        unlink(map);
}

static void make_round(struct ff_leftovers *all, int64_t now)
{
    size_t kept = 0;
    for (size_t i = 0; i < all->processes.count; i++) {
        struct process *process = &all->processes.items[i];
        if (now - process->alive < GRACE / 2 && !(process->bits & FF_LEFTOVER_LOGS))
            continue;
        if (getpgid(process->pid) >= 0)
            process->alive = now;
        if (process->alive == now && process->bits & FF_LEFTOVER_LOGS)
            follow_directory(all, process->pid, false);
    }
    for (size_t i = 0; i < all->processes.count; i++) {
        struct process process = all->processes.items[i];
        if (now - process.alive < GRACE)
            all->processes.items[kept++] = process;
        else
            remove_map(all, &process);
    }
    all->processes.count = kept;
}

static void *watch(void *context)
{
    struct ff_leftovers *all = context;
    struct pollfd fds[] = {{all->stop, POLLIN, 0}, {all->events, POLLIN, 0}};
    for (int64_t next_round = 0; !fds[0].revents;) {
        int64_t round = next_round < all->early_until ? EARLY_ROUND : ROUND;
        poll(fds, 2, (int)(round / FF_MILLISECOND));
        pthread_mutex_lock(&all->lock);
        read_events(all);
        int64_t now = ff_now(CLOCK_MONOTONIC);
        if (now >= next_round || fds[0].revents) {
            make_round(all, now);
            next_round = now + round;
        }
        pthread_mutex_unlock(&all->lock);
    }
    return NULL;
}

struct ff_leftovers *ff_leftovers_new(ff_leftover_judge *judge, unsigned unseen)
{
    struct ff_leftovers *all = malloc(sizeof *all);
    if (!all)
        return NULL;
    *all = (struct ff_leftovers){.judge = judge,
                                 .unseen = unseen,
                                 .since = ff_now(CLOCK_REALTIME) - CLOCK_SLACK,
                                 .events = inotify_init1(IN_CLOEXEC | IN_NONBLOCK),
                                 .stop = eventfd(0, EFD_CLOEXEC),
                                 .lock = PTHREAD_MUTEX_INITIALIZER};
    /* Not IN_CREATE: a map left by an earlier process with the same id is opened again. */
    all->tmp_watch = inotify_add_watch(all->events, "/tmp", IN_OPEN);
    if (all->tmp_watch < 0 || all->stop < 0)
        return all;
    if (unseen & FF_LEFTOVER_LOGS) {
        all->early_until = ff_now(CLOCK_MONOTONIC) + EARLY;
        follow_directory(all, getpid(), false);
    }
    all->watched = ff_start_background_thread(&all->thread, watch, all);
    return all;
}

bool ff_leftovers_are_watched(const struct ff_leftovers *all)
{
    return all->watched;
}

void ff_leftovers_process(struct ff_leftovers *all, pid_t pid)
{
    pthread_mutex_lock(&all->lock);
    struct process *process = find(all, pid);
    if (process || (process = add(all, pid)))
        judge_once(all, process);
    pthread_mutex_unlock(&all->lock);
}

void ff_leftovers_free(struct ff_leftovers *all)
{
    if (!all)
        return;
    if (all->watched) {
        eventfd_write(all->stop, 1);
        pthread_join(all->thread, NULL);
    }
    for (size_t i = 0; i < all->processes.count; i++) {
        judge_once(all, &all->processes.items[i]);
        remove_map(all, &all->processes.items[i]);
    }
    for (size_t i = 0; i < all->directories.count; i++) {
        sweep(all, all->directories.items[i].path, true);
        free(all->directories.items[i].path);
    }
    if (all->events >= 0)
        close(all->events);
    if (all->stop >= 0)
        close(all->stop);
    free(all->processes.items);
    free(all->directories.items);
    free(all);
}
