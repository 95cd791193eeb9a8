#include "record/loop/exec_queue.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/buf.h"

/* --keep spares the chunks that wait, so a command that hangs must not hold them all. */
enum { MAX_WAITING = 60 };

static void drop(struct ff_exec_queue *queue, size_t at)
{
    char **paths = queue->paths.items;
    free(paths[at]);
    memmove(paths + at, paths + at + 1, (--queue->paths.count - at) * sizeof *paths);
}

void ff_exec_add(struct ff_exec_queue *queue, const char *path)
{
    if (!queue->command)
        return;
    if (queue->paths.count > MAX_WAITING) {
        ff_warn(queue->diag, "--exec is %d chunks behind, and will not run on %s", MAX_WAITING,
                queue->paths.items[1]);
        drop(queue, 1);
    }
    char *copy = strdup(path);
    if (!copy || !FF_PUSH(queue->paths, copy)) {
        free(copy);
        ff_warn(queue->diag, "--exec will not run on %s: out of memory", path);
    }
}

static bool mentions_path(const char *command)
{
    for (const char *at = command; (at = strchr(at, '$'));) {
        at += at[1] == '{' ? 2 : 1;
        if (*at && strchr("1@*", *at))
            return true;
    }
    return false;
}

/* The path is an argument and never part of the script. The run has a process group of its own, so
 * that Ctrl-C does not cut an upload short. Returns an errno, or 0. */
static int spawn(struct ff_exec_queue *queue)
{
    struct ff_buf script = {0};
    ff_buf_span(&script, ff_span_trim_end(ff_span_of(queue->command)));
    if (!mentions_path(queue->command))
        ff_buf_text(&script, " \"$1\"");
    const char *words[] = {"sh", "-c", ff_buf_string(&script), "sh", queue->paths.items[0], NULL};
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t files;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    posix_spawnattr_setsigmask(&attributes, queue->mask);
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    pid_t pid;
    int cause = posix_spawn(&pid, "/bin/sh", &files, &attributes, (char *const *)words, environ);
    queue->running = cause ? 0 : pid;
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    ff_buf_free(&script);
    return cause;
}

void ff_exec_poll(struct ff_exec_queue *queue)
{
    int status = 0;
    if (queue->running) {
        if (waitpid(queue->running, &status, WNOHANG) == 0)
            return;
        if (status)
            ff_warn(queue->diag, "--exec ended with %s %d on %s",
                    WIFSIGNALED(status) ? "signal" : "status",
                    WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status),
                    queue->paths.items[0]);
        queue->running = 0;
        drop(queue, 0);
    }
    for (int cause; queue->paths.count && (cause = spawn(queue)); drop(queue, 0))
        ff_warn(queue->diag, "cannot run --exec on %s: %s", queue->paths.items[0], strerror(cause));
}

void ff_exec_free(struct ff_exec_queue *queue)
{
    while (queue->paths.count)
        drop(queue, 0);
    free(queue->paths.items);
}
