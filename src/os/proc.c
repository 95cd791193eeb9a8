#include "os/proc.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/hash.h"

bool ff_read_small_file(struct ff_buf *text, const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    text->len = 0;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t got = -1;
    while (ff_buf_reserve(text, 4096) &&
           (got = read(fd, text->data + text->len, text->capacity - text->len - 1)) > 0)
        text->len += (size_t)got;
    int cause = text->failed ? ENOMEM : errno;
    close(fd);
    errno = cause;
    return got == 0;
}

bool ff_read_number(const char *path, int64_t *number)
{
    struct ff_buf text = {0};
    bool ok = ff_read_small_file(&text, "%s", path) &&
              ff_span_to_i64(ff_span_trim(ff_buf_view(&text)), number);
    ff_buf_free(&text);
    return ok;
}

struct ff_span ff_proc_field(struct ff_span text, const char *key)
{
    while (text.len) {
        struct ff_span line = ff_span_split(&text, '\n');
        if (ff_span_eat(&line, key))
            return ff_span_trim(line);
    }
    return text;
}

static uint64_t number_of(struct ff_span word)
{
    uint64_t number;
    return ff_span_to_u64(word, &number) ? number : 0;
}

static uint64_t effective_id(struct ff_span ids)
{
    ff_span_word(&ids);
    return number_of(ff_span_word(&ids));
}

bool ff_proc_status(pid_t tid, struct ff_proc_status *status)
{
    struct ff_buf file = {0};
    bool ok = ff_read_small_file(&file, "/proc/%d/status", tid);
    struct ff_span text = ff_buf_view(&file), state = ff_proc_field(text, "State:");
    struct ff_span inner = ff_proc_field(text, "NStgid:"), name = ff_proc_field(text, "Name:");
    struct ff_span inner_thread = ff_proc_field(text, "NSpid:");
    *status = (struct ff_proc_status){
        .state = state.len ? state.ptr[0] : 'X',
        .pid = (pid_t)number_of(ff_proc_field(text, "Tgid:")),
        .parent = (pid_t)number_of(ff_proc_field(text, "PPid:")),
        .tracer = (pid_t)number_of(ff_proc_field(text, "TracerPid:")),
        .inner_pid = (pid_t)number_of(ff_span_last_word(&inner)),
        .inner_tid = (pid_t)number_of(ff_span_last_word(&inner_thread)),
        .uid = (uid_t)effective_id(ff_proc_field(text, "Uid:")),
        .gid = (gid_t)effective_id(ff_proc_field(text, "Gid:")),
        .seccomp = number_of(ff_proc_field(text, "Seccomp:")) != 0,
    };
    if (!status->inner_pid)
        status->inner_pid = status->pid;
    snprintf(status->name, sizeof status->name, "%.*s", FF_SHOW(name));
    ff_span_hex_to_u64(ff_proc_field(text, "CapEff:"), &status->capabilities);
    ff_buf_free(&file);
    return ok && status->pid;
}

bool ff_proc_is_running(pid_t pid)
{
    struct ff_proc_status status;
    if (!ff_proc_status(pid, &status))
        return false;
    if (status.state != 'Z' && status.state != 'X')
        return true;
    /* The first thread is a zombie for as long as the others go on. */
    ff_pids threads = {0};
    bool others = ff_proc_threads(pid, &threads) && threads.count > 1;
    free(threads.items);
    return others;
}

static bool add_numbered_entries(const char *path, ff_pids *found)
{
    DIR *directory = opendir(path);
    if (!directory)
        return true;
    bool ok = true;
    for (struct dirent *entry; ok && (entry = readdir(directory));) {
        pid_t id = (pid_t)number_of(ff_span_of(entry->d_name));
        ok = !id || FF_PUSH(*found, id);
    }
    closedir(directory);
    return ok;
}

static bool add_numbers(struct ff_span text, ff_pids *found)
{
    for (struct ff_span word; (word = ff_span_word(&text)).len;)
        if (number_of(word) && !FF_PUSH(*found, (pid_t)number_of(word)))
            return false;
    return true;
}

bool ff_proc_threads(pid_t pid, ff_pids *found)
{
    char path[40];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    return add_numbered_entries(path, found);
}

bool ff_proc_all(ff_pids *found)
{
    return add_numbered_entries("/proc", found);
}

static bool add_children(pid_t pid, ff_pids *found)
{
    ff_pids threads = {0};
    struct ff_buf text = {0};
    bool ok = ff_proc_threads(pid, &threads);
    for (size_t i = 0; ok && i < threads.count; i++)
        if (ff_read_small_file(&text, "/proc/%d/task/%d/children", pid, threads.items[i]))
            ok = add_numbers(ff_buf_view(&text), found);
    ff_buf_free(&text);
    free(threads.items);
    return ok;
}

/* For kernels without CONFIG_PROC_CHILDREN. */
static bool add_descendants_by_search(ff_pids *found)
{
    ff_pids all = {0}, parents = {0};
    bool ok = ff_proc_all(&all);
    for (size_t i = 0; ok && i < all.count; i++) {
        struct ff_proc_status status;
        ok = FF_PUSH(parents, ff_proc_status(all.items[i], &status) ? status.parent : 0);
    }
    for (size_t i = 0; ok && i < found->count; i++)
        for (size_t j = 0; ok && j < parents.count; j++)
            if (parents.items[j] == found->items[i]) {
                parents.items[j] = 0;
                ok = FF_PUSH(*found, all.items[j]);
            }
    free(all.items);
    free(parents.items);
    return ok;
}

bool ff_proc_descendants(ff_pids *found)
{
    if (access("/proc/thread-self/children", R_OK) != 0)
        return add_descendants_by_search(found);
    ff_pids children = {0};
    struct ff_map seen = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < found->count; i++)
        ok = ff_map_put(&seen, (uint64_t)found->items[i], 0, 0);
    for (size_t i = 0; ok && i < found->count; i++) {
        children.count = 0;
        ok = add_children(found->items[i], &children);
        for (size_t j = 0; ok && j < children.count; j++)
            if (ff_map_get(&seen, (uint64_t)children.items[j], 0) == FF_NONE)
                ok = ff_map_put(&seen, (uint64_t)children.items[j], 0, 0) &&
                     FF_PUSH(*found, children.items[j]);
    }
    ff_map_free(&seen);
    free(children.items);
    return ok;
}

bool ff_proc_cgroup(const char *path, ff_pids *found)
{
    FTS *walk = fts_open((char *const[]){(char *)path, NULL},
                         FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    if (!walk)
        return false;
    struct ff_buf text = {0};
    bool ok = true;
    for (FTSENT *entry; ok && (entry = fts_read(walk));)
        if (entry->fts_info == FTS_D &&
            ff_read_small_file(&text, "%s/cgroup.procs", entry->fts_path))
            ok = add_numbers(ff_buf_view(&text), found);
    ff_buf_free(&text);
    fts_close(walk);
    return ok;
}

bool ff_find_cgroup(const char *name, struct ff_buf *directory, struct ff_error *err)
{
    /* Where a version 1 hierarchy has the perf_event controller, version 2 lacks it. */
    static const char *const roots[] = {"", "/sys/fs/cgroup/perf_event/", "/sys/fs/cgroup/unified/",
                                        "/sys/fs/cgroup/"};
    for (size_t i = 0; *name && i < FF_COUNT(roots); i++) {
        directory->len = 0;
        ff_buf_printf(directory, "%s%s/cgroup.procs", roots[i], name);
        if (access(ff_buf_string(directory), F_OK) == 0) {
            directory->len -= strlen("/cgroup.procs");
            return true;
        }
    }
    return ff_fail(err, "no cgroup '%s'", name) ||
           ff_way_out(
               err,
               "give its directory under /sys/fs/cgroup, or the path that /proc/PID/cgroup shows");
}
