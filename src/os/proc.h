/* What /proc says about processes and threads. Any of them may vanish at any time. */
#ifndef FF_OS_PROC_H
#define FF_OS_PROC_H

#include <sys/types.h>

#include "base/array.h"
#include "base/buf.h"

typedef FF_ARRAY(pid_t) ff_pids;

/* Replaces `text` with the file whose path the format gives. False, with errno set, if it cannot be
 * read. */
bool ff_read_small_file(struct ff_buf *text, const char *format, ...) FF_PRINTF(2);
/* A file that holds one number, such as a sysctl. */
bool ff_read_number(const char *path, int64_t *number);
/* The trimmed rest of the line that starts with `key`, such as "Tgid:"; empty if there is none. */
struct ff_span ff_proc_field(struct ff_span text, const char *key);

struct ff_proc_status {
    char name[64];
    char state; /* R, S, D, Z, T, ... */
    pid_t pid, parent, tracer;
    pid_t inner_pid; /* as the process knows itself, in its own pid namespace */
    pid_t inner_tid;
    uid_t uid; /* effective */
    gid_t gid;
    bool seccomp;
    uint64_t capabilities; /* effective */
};

/* `tid` is any thread, or a process. */
bool ff_proc_status(pid_t tid, struct ff_proc_status *status);
/* False once the process has exited, even if it has not been reaped. */
bool ff_proc_is_running(pid_t pid);

/* Each of these appends to `found`, and is false if memory ran out. */
bool ff_proc_threads(pid_t pid, ff_pids *found);
bool ff_proc_all(ff_pids *found);
/* Adds all descendants of the processes that are in `found`. */
bool ff_proc_descendants(ff_pids *found);
/* The processes of the cgroup whose directory is `path`, and of those below it. */
bool ff_proc_cgroup(const char *path, ff_pids *found);

/* Sets `directory` to the cgroup that `name` stands for: a directory, or a path as /proc/PID/cgroup
 * shows it. */
bool ff_find_cgroup(const char *name, struct ff_buf *directory, struct ff_error *err);

#endif
