#include "record/native/threads.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "os/proc.h"

struct ff_task *ff_task_find(const struct ff_tasks *tasks, pid_t tid)
{
    uint32_t at = ff_map_get(&tasks->index, (uint64_t)tid, 0);
    return at == FF_NONE ? NULL : &tasks->all.items[at];
}

struct ff_task *ff_task_add(struct ff_tasks *tasks, pid_t pid, pid_t tid)
{
    struct ff_task *task = ff_task_find(tasks, tid);
    if (task)
        ff_task_mark_gone(task);
    else if (FF_RESERVE(tasks->all, tasks->all.count + 1) &&
             ff_map_put(&tasks->index, (uint64_t)tid, 0, (uint32_t)tasks->all.count))
        task = &tasks->all.items[tasks->all.count++];
    else
        return NULL;
    *task = ff_task_of(pid, tid);
    task->seen = tasks->scan;
    return task;
}

void ff_task_mark_gone(struct ff_task *task)
{
    if (task->clocks_fd >= 0)
        close(task->clocks_fd);
    if (task->where_fd >= 0)
        close(task->where_fd);
    if (task->apart_fd >= 0)
        close(task->apart_fd);
    task->clocks_fd = task->where_fd = task->apart_fd = -1;
    task->gone = true;
}

bool ff_tasks_sweep(struct ff_tasks *tasks)
{
    size_t kept = 0;
    for (size_t i = 0; i < tasks->all.count; i++)
        if (!tasks->all.items[i].gone || tasks->all.items[i].seen == tasks->scan)
            tasks->all.items[kept++] = tasks->all.items[i];
    tasks->scan++;
    if (kept == tasks->all.count)
        return true;
    tasks->all.count = kept;
    ff_map_free(&tasks->index);
    for (uint32_t i = 0; i < kept; i++)
        if (!ff_map_put(&tasks->index, (uint64_t)tasks->all.items[i].tid, 0, i))
            return false;
    return true;
}

void ff_tasks_free(struct ff_tasks *tasks)
{
    for (size_t i = 0; i < tasks->all.count; i++)
        ff_task_mark_gone(&tasks->all.items[i]);
    free(tasks->all.items);
    ff_map_free(&tasks->index);
    *tasks = (struct ff_tasks){0};
}

/* Opening costs several times as much as reading, so the file stays open. */
static struct ff_span reread(const struct ff_task *task, const char *name, int *fd, char *text,
                             size_t size)
{
    if (*fd < 0) {
        snprintf(text, size, "/proc/%d/task/%d/%s", task->pid, task->tid, name);
        *fd = open(text, O_RDONLY | O_CLOEXEC);
    }
    ssize_t len = *fd < 0 ? 0 : pread(*fd, text, size, 0);
    return (struct ff_span){text, (size_t)FF_MAX(len, 0)};
}

/* Adds up `count` of the fields utime, stime, cutime and cstime; -1 if they cannot be read. */
static int64_t cpu_time_in_stat(struct ff_span stat, int count)
{
    stat = ff_span_from(stat, ff_span_last_index(stat, ')') + 1);
    for (int skipped = 0; skipped < 11; skipped++)
        ff_span_word(&stat);
    int64_t sum = 0;
    for (int64_t ticks; count--; sum += ticks)
        if (!ff_span_to_i64(ff_span_word(&stat), &ticks))
            return -1;
    return sum * (FF_SECOND / sysconf(_SC_CLK_TCK));
}

bool ff_task_read_clocks(struct ff_task *task, struct ff_thread_clocks *clocks)
{
    char text[512];
    struct ff_span line = reread(task, "schedstat", &task->clocks_fd, text, sizeof text);
    if (ff_span_to_i64(ff_span_word(&line), &clocks->ran) &&
        ff_span_to_i64(ff_span_word(&line), &clocks->queued) &&
        ff_span_to_i64(ff_span_word(&line), &clocks->slices))
        return true;
    if (task->clocks_fd >= 0 || errno != ENOENT)
        return false;
    /* A kernel without CONFIG_SCHED_INFO. */
    int fd = -1;
    line = reread(task, "stat", &fd, text, sizeof text);
    if (fd >= 0)
        close(fd);
    *clocks = (struct ff_thread_clocks){.ran = cpu_time_in_stat(line, 2), .slices = -1};
    return clocks->ran >= 0;
}

enum ff_task_state ff_task_where(struct ff_task *task, uint64_t *sp, uint64_t *pc)
{
    char text[256];
    struct ff_span line = reread(task, "syscall", &task->where_fd, text, sizeof text);
    if (ff_span_starts(line, "running"))
        return FF_TASK_RUNNABLE;
    return ff_span_hex_to_u64(ff_span_last_word(&line), pc) &&
                   ff_span_hex_to_u64(ff_span_last_word(&line), sp)
               ? FF_TASK_BLOCKED
               : FF_TASK_UNKNOWN;
}

int64_t ff_process_cpu_time(pid_t pid)
{
    struct ff_buf stat = {0};
    ff_read_small_file(&stat, "/proc/%d/stat", pid);
    int64_t time = cpu_time_in_stat(ff_buf_view(&stat), 4);
    ff_buf_free(&stat);
    return time;
}
