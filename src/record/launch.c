#include "record/launch.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/retry.h"

static bool insert(ff_strings *list, size_t position, const char *text)
{
    if (!text || !FF_RESERVE(*list, list->count + 2))
        return false;
    memmove(list->items + position + 1, list->items + position,
            (list->count - position) * sizeof *list->items);
    list->items[position] = text;
    list->items[++list->count] = NULL;
    return true;
}

static bool is_program(const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0)
        return false;
    errno = EISDIR;
    return !S_ISDIR(file.st_mode) && access(path, X_OK) == 0;
}

static bool find_program(struct ff_launch *launch, const char *name, struct ff_error *err)
{
    launch->program = name;
    if (strchr(name, '/'))
        return is_program(name) || ff_fail_errno(err, "cannot run %s", name);
    const char *search = getenv("PATH");
    struct ff_span rest = ff_span_of(search ? search : "/usr/local/bin:/usr/bin:/bin");
    struct ff_buf path = {0};
    bool found = false;
    while (rest.len && !found) {
        struct ff_span directory = ff_span_split(&rest, ':');
        path.len = 0;
        ff_buf_span(&path, directory.len ? directory : FF_SPAN("."));
        ff_buf_printf(&path, "/%s", name);
        found = is_program(ff_buf_string(&path));
    }
    launch->program = ff_arena_copy(&launch->arena, ff_buf_view(&path));
    ff_buf_free(&path);
    if (found)
        return launch->program || ff_fail_memory(err);
    if (is_program(name))
        return ff_fail(err, "cannot run %s: it is not on PATH", name) ||
               ff_way_out(err, "did you mean ./%s?", name);
    if (ff_span_all(ff_span_of(name), ff_is_digit))
        return ff_fail_usage(err, "cannot run %s", name) ||
               ff_way_out(err, "to record a running process, use -p %s", name);
    return ff_fail(err, "cannot run %s: it is not on PATH", name);
}

bool ff_launch_init(struct ff_launch *launch, const char *const *command, struct ff_error *err)
{
    *launch = (struct ff_launch){0};
    bool ok = FF_RESERVE(launch->environment, 1);
    if (ok)
        launch->environment.items[0] = NULL;
    for (size_t i = 0; ok && command[i]; i++)
        ok = insert(&launch->arguments, i, command[i]);
    for (size_t i = 0; ok && environ && environ[i]; i++)
        ok = insert(&launch->environment, i, environ[i]);
    return ok ? find_program(launch, command[0] ? command[0] : "", err) : ff_fail_memory(err);
}

static size_t find_variable(const struct ff_launch *launch, const char *name)
{
    size_t i = 0, len = strlen(name);
    const char **items = launch->environment.items;
    while (items[i] && !(strncmp(items[i], name, len) == 0 && items[i][len] == '='))
        i++;
    return i;
}

const char *ff_launch_getenv(const struct ff_launch *launch, const char *name)
{
    const char *entry = launch->environment.items[find_variable(launch, name)];
    return entry ? entry + strlen(name) + 1 : NULL;
}

bool ff_launch_setenv(struct ff_launch *launch, const char *name, const char *value)
{
    struct ff_buf text = {0};
    ff_buf_printf(&text, "%s=%s", name, value);
    const char *entry = text.failed ? NULL : ff_arena_copy(&launch->arena, ff_buf_view(&text));
    ff_buf_free(&text);
    size_t at = find_variable(launch, name);
    if (!entry || at == launch->environment.count)
        return insert(&launch->environment, at, entry);
    launch->environment.items[at] = entry;
    return true;
}

bool ff_launch_insert(struct ff_launch *launch, size_t position, const char *argument)
{
    return insert(&launch->arguments, FF_MIN(position, launch->arguments.count),
                  ff_arena_copy(&launch->arena, ff_span_of(argument)));
}

/* If the recorder gives up or dies, this read sees end of file and the command is not run. */
static _Noreturn void wait_and_exec(const struct ff_launch *launch, int gate, const sigset_t *mask)
{
    char go;
    if (FF_RETRY(read(gate, &go, 1)) == 1) {
        if (mask)
            sigprocmask(SIG_SETMASK, mask, NULL);
        /* Unlike execve(), it hands a script without a #! line to the shell. */
        execvpe(launch->program, (char *const *)launch->arguments.items,
                (char *const *)launch->environment.items);
        int cause = errno;
        send(gate, &cause, sizeof cause, MSG_NOSIGNAL);
    }
    _exit(127);
}

bool ff_launch_hold(struct ff_launch *launch, const sigset_t *mask, struct ff_error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return ff_fail_errno(err, "cannot start %s", launch->program);
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        wait_and_exec(launch, ends[1], mask);
    }
    if (pid < 0) {
        ff_fail_errno(err, "cannot start %s", launch->program);
        close(ends[0]);
    } else {
        /* The command inherited this as it was, but we must not lose its exit status. */
        struct sigaction children;
        if (sigaction(SIGCHLD, NULL, &children) == 0 && children.sa_handler == SIG_IGN)
            signal(SIGCHLD, SIG_DFL);
        launch->pid = pid;
        launch->gate = ends[0];
        launch->held = true;
    }
    close(ends[1]);
    return launch->held;
}

static void abandon(struct ff_launch *launch)
{
    shutdown(launch->gate, SHUT_RDWR);
    close(launch->gate);
    FF_RETRY(waitpid(launch->pid, NULL, 0));
    launch->held = false;
    launch->pid = 0;
}

bool ff_launch_release(struct ff_launch *launch, struct ff_error *err)
{
    int cause;
    send(launch->gate, "", 1, MSG_NOSIGNAL);
    if (FF_RETRY(read(launch->gate, &cause, sizeof cause)) == sizeof cause) {
        abandon(launch);
        errno = cause;
        return cause == ENOENT ? ff_fail(err, "cannot run %s: its interpreter or loader is missing",
                                         launch->program)
                               : ff_fail_errno(err, "cannot run %s", launch->program);
    }
    close(launch->gate);
    launch->held = false;
    return true;
}

void ff_launch_free(struct ff_launch *launch)
{
    if (launch->held)
        abandon(launch);
    free(launch->arguments.items);
    free(launch->environment.items);
    ff_arena_free(&launch->arena);
    *launch = (struct ff_launch){0};
}
