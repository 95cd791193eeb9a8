/* Finding the target's processes and threads, and telling the stack set what /proc says of them. */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "os/process.h"
#include "record/maps.h"
#include "record/native/watch.h"

#define MAPS_MAY_BE_STALE (10 * FF_MILLISECOND)
/* Scanning for threads may use at most 1/SCAN_SHARE of the elapsed time. */
enum { SCAN_SHARE = 100 };

static ino_t program_of(pid_t tid)
{
    struct stat file;
    return stat(ff_process_path(tid, "exe").text, &file) == 0 ? file.st_ino : 0;
}

static bool read_maps(struct ff_native *native, pid_t tid)
{
    return ff_process_read_maps(tid, &native->text) && native->text.len;
}

/* A thread that has exited shows no mappings. `tid` may be a brief one, and the first thread too
 * can end before the others. */
static void describe(struct ff_native *native, struct ff_task *process, pid_t tid)
{
    ino_t program = program_of(process->pid);
    program = program ? program : program_of(tid);
    if (process->described && program && program != process->program) {
        ff_stacks_exec(native->stacks, process->pid);
        process->described = false;
    }
    if (!process->described) {
        ff_command_lines_read(&native->recording->command_lines, process->pid);
        ff_runtimes_process(&native->runtimes, native->recording, process->pid);
    }
    process->described = true;
    process->program = program;
    if (!read_maps(native, process->pid))
        read_maps(native, tid);
    ff_add_proc_mappings(native->stacks, process->pid, ff_buf_view(&native->text));
    process->described_at = ff_now(CLOCK_MONOTONIC);
}

static void read_name(struct ff_native *native, struct ff_task *task)
{
    task->named = true;
    if (!ff_read_small_file(&native->text, "/proc/%d/task/%d/comm", task->pid, task->tid))
        return;
    struct ff_span name = ff_buf_view(&native->text);
    ff_span_eat_end(&name, "\n");
    ff_stacks_name_thread(native->stacks, task->pid, task->tid, name);
}

static struct ff_task *introduce(struct ff_native *native, struct ff_task *task)
{
    struct ff_task *process = ff_task_find(&native->tasks, task->pid);
    if (process && !process->described)
        describe(native, process, task->tid);
    if (!task->named)
        read_name(native, task);
    return process;
}

struct ff_task *ff_native_add_task(struct ff_native *native, pid_t pid, pid_t tid, int64_t time)
{
    struct ff_task *task = ff_task_add(&native->tasks, pid, tid);
    ff_profile_allocated(&native->recording->profile, task != NULL);
    if (task)
        task->looked = task->still_since = time;
    return task;
}

struct ff_task *ff_native_add_found(struct ff_native *native, pid_t pid, pid_t tid)
{
    struct ff_task *task = ff_native_add_task(native, pid, tid, ff_now(CLOCK_MONOTONIC));
    bool needs_clocks = native->recording->pid || ff_native_wants_off_cpu(native);
    if (task && (needs_clocks || !native->tracked) && ff_task_read_clocks(task, &task->clocks))
        task->charged = task->clocks.ran;
    return task;
}

struct ff_task *ff_native_task(struct ff_native *native, pid_t pid, pid_t tid)
{
    struct ff_task *task = ff_task_find(&native->tasks, tid);
    if (!task) {
        if (pid != tid && !ff_task_find(&native->tasks, pid))
            ff_native_add_found(native, pid, pid);
        task = ff_native_add_found(native, pid, tid);
    }
    if (task)
        introduce(native, task);
    return task;
}

struct sampled_thread {
    struct ff_native *native;
    struct ff_task *process, *task;
};

static void describe_again(void *context)
{
    const struct sampled_thread *thread = context;
    describe(thread->native, thread->process, thread->task->tid);
    read_name(thread->native, thread->task);
}

struct ff_stacks_place ff_native_locate(struct ff_native *native, struct ff_task *task,
                                        const struct ff_raw_stack *stack)
{
    struct ff_task *process = introduce(native, task);
    if (native->tracked || !process)
        return ff_stacks_locate(native->stacks, stack);
    struct sampled_thread thread = {native, process, task};
    read_name(native, task);
    struct ff_maps_refresh refresh = {.read_at = process->described_at,
                                      .retry_after = MAPS_MAY_BE_STALE,
                                      .outdated = program_of(task->tid) != process->program,
                                      .reread = describe_again,
                                      .context = &thread};
    return ff_locate_with_fresh_maps(native->stacks, stack, stack->pc, &refresh);
}

bool ff_native_processes(struct ff_native *native, ff_pids *found)
{
    if (native->cgroup.len)
        return ff_proc_cgroup(ff_buf_string(&native->cgroup), found);
    if (native->recording->options.all)
        return ff_proc_all(found);
    bool ok = FF_PUSH(*found, native->recording->pid);
    /* Keep following known processes even after their parent exits. */
    for (size_t i = 0; ok && i < native->tasks.all.count; i++) {
        const struct ff_task *task = &native->tasks.all.items[i];
        if (task->pid == task->tid && !task->gone && task->pid != native->recording->pid)
            ok = FF_PUSH(*found, task->pid);
    }
    ok = ok && ff_proc_descendants(found);
    /* The target may be the shell that started us. */
    for (size_t i = found->count, self = (size_t)getpid(); ok && i-- > 1;)
        if ((size_t)found->items[i] == self)
            found->items[i] = found->items[--found->count];
    return ok;
}

static bool find_threads(struct ff_native *native)
{
    ff_pids processes = {0}, threads = {0};
    bool ok = ff_native_processes(native, &processes);
    for (size_t i = 0; ok && i < processes.count; i++) {
        threads.count = 0;
        ok = ff_proc_threads(processes.items[i], &threads);
        for (size_t j = 0; ok && j < threads.count; j++) {
            struct ff_task *task = ff_task_find(&native->tasks, threads.items[j]);
            if (!task || task->pid != processes.items[i] || (task->gone && !native->tracked))
                task = ff_native_add_found(native, processes.items[i], threads.items[j]);
            if (task)
                task->seen = native->tasks.scan;
        }
    }
    free(processes.items);
    free(threads.items);
    for (size_t i = 0; ok && i < native->tasks.all.count; i++) {
        struct ff_task *task = &native->tasks.all.items[i];
        if (task->seen == native->tasks.scan)
            continue;
        ff_watch_forget(native, task);
        ff_stacks_exit(native->stacks, task->pid, task->tid);
    }
    return ok;
}

void ff_native_scan(struct ff_native *native, int64_t interval)
{
    int64_t now = ff_now(CLOCK_MONOTONIC);
    if (now < native->next_scan)
        return;
    int64_t before = ff_now(CLOCK_THREAD_CPUTIME_ID);
    /* perf records report each new thread of a process, but not a thread that joins a cgroup. */
    bool told = native->tracked && native->recording->pid;
    ff_profile_allocated(&native->recording->profile,
                         ff_tasks_sweep(&native->tasks) && (told || find_threads(native)));
    int64_t cost = ff_now(CLOCK_THREAD_CPUTIME_ID) - before;
    native->next_scan = now + FF_MAX(interval, cost * SCAN_SHARE);
}

void ff_native_start(struct ff_native *native)
{
    ff_profile_allocated(&native->recording->profile, find_threads(native));
    /* A command that has yet to call exec is only a copy of this program. */
    if (native->recording->pid && !native->recording->launch)
        for (size_t i = native->tasks.all.count; i-- > 0;)
            introduce(native, &native->tasks.all.items[i]);
}
