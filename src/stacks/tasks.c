#include "stacks/tasks.h"

#include "os/proc.h"

#include <stdio.h>

enum { MAX_INHERITED = 1 << 24 };

static struct ff_stacks_task **bucket_of(const struct ff_stacks_table *table, int32_t id)
{
    return &table->buckets[(ff_hash_pair((uint32_t)id, 0) >> 32) & (table->size - 1)];
}

static void *find(const struct ff_stacks_table *table, int32_t id)
{
    struct ff_stacks_task *task = table->size ? *bucket_of(table, id) : NULL;
    while (task && task->id != id)
        task = task->next;
    return task;
}

static void link_task(struct ff_stacks_table *table, struct ff_stacks_task *task)
{
    struct ff_stacks_task **bucket = bucket_of(table, task->id);
    task->next = *bucket;
    *bucket = task;
    table->count++;
}

static void unlink_task(struct ff_stacks_table *table, struct ff_stacks_task *task)
{
    struct ff_stacks_task **link = bucket_of(table, task->id);
    while (*link != task)
        link = &(*link)->next;
    *link = task->next;
    table->count--;
}

static bool grow(struct ff_stacks_table *table)
{
    struct ff_stacks_table larger = {.size = table->size ? table->size * 2 : 64};
    larger.buckets = ff_zeroed(larger.size, sizeof(struct ff_stacks_task *));
    if (!larger.buckets)
        return false;
    for (size_t i = 0; i < table->size; i++)
        for (struct ff_stacks_task *task = table->buckets[i], *next; task; task = next) {
            next = task->next;
            link_task(&larger, task);
        }
    free(table->buckets);
    *table = larger;
    return true;
}

/* A zeroed struct of `size` bytes that starts with a task. */
static void *add(struct ff_stacks_table *table, int32_t id, size_t size)
{
    struct ff_stacks_task *task =
        table->count < table->size || grow(table) ? calloc(1, size) : NULL;
    if (task) {
        task->id = id;
        link_task(table, task);
    }
    return task;
}

struct ff_stacks_process *ff_stacks_find_process(const struct ff_stacks_tasks *tasks, int32_t pid)
{
    return find(&tasks->processes, pid);
}

static struct ff_stacks_process *find_or_add_process(struct ff_stacks_tasks *tasks, int32_t pid)
{
    struct ff_stacks_process *process = find(&tasks->processes, pid);
    if (process)
        return process;
    process = add(&tasks->processes, pid, sizeof *process);
    if (process)
        process->stamp = ++tasks->stamps;
    return process;
}

struct ff_stacks_process *ff_stacks_process(struct ff_stacks_tasks *tasks, int32_t pid)
{
    struct ff_stacks_process *process = find(&tasks->processes, pid);
    if (process)
        return process;
    /* A process lasts as long as its threads, so it starts with one. */
    struct ff_stacks_thread *leader = ff_stacks_thread(tasks, pid, pid);
    return leader ? leader->process : find_or_add_process(tasks, pid);
}

void ff_stacks_detach(struct ff_stacks_process *process)
{
    if (process->attachment.runtime)
        process->attachment.runtime->detach(process->attachment.state);
    process->attachment = (struct ff_stacks_attachment){0};
}

static void free_process(struct ff_stacks_process *process)
{
    ff_stacks_detach(process);
    free(process->space.items);
    free(process);
}

static void forget(struct ff_stacks_tasks *tasks, struct ff_stacks_thread *thread)
{
    struct ff_stacks_process *process = thread->process;
    unlink_task(&tasks->threads, &thread->task);
    free(thread);
    if (--process->threads)
        return;
    tasks->inherited -= process->inherited;
    if (process->jit && !tasks->live)
        process->jit->watched = false;
    unlink_task(&tasks->processes, &process->task);
    free_process(process);
}

void ff_stacks_thread_rename(struct ff_stacks_tasks *tasks, struct ff_stacks_thread *thread,
                             struct ff_span name)
{
    name = ff_span_head(name, sizeof thread->identity.name);
    memmove(thread->identity.name, name.ptr, name.len);
    thread->identity.name_len = (uint8_t)name.len;
    thread->stamp = ++tasks->stamps;
    thread->named = true;
}

void ff_stacks_root_at_process(struct ff_stacks_tasks *tasks, struct ff_stacks_thread *thread)
{
    const struct ff_runtime *runtime = thread->process->attachment.runtime;
    bool wanted = runtime && runtime->threads_are_labels;
    /* A JVM's child is a JVM too, until it calls exec. */
    if (!wanted && thread->identity.root[0]) {
        thread->identity.root[0] = 0;
        thread->stamp = ++tasks->stamps;
    }
    if (!wanted || thread->identity.root[0])
        return;
    const struct ff_stacks_thread *first = find(&tasks->threads, thread->identity.pid);
    struct ff_proc_status status;
    struct ff_span name;
    /* In a cgroup or the whole system, only the threads that have run are known by name. */
    if (first && first->named)
        name = (struct ff_span){first->identity.name, first->identity.name_len};
    else if (ff_proc_status(thread->identity.pid, &status))
        name = ff_span_of(status.name);
    else
        return;
    size_t length = FF_MIN(name.len, sizeof thread->identity.root - 1);
    memcpy(thread->identity.root, name.ptr, length);
    thread->identity.root[length] = 0;
    thread->stamp = ++tasks->stamps;
}

struct ff_stacks_thread *ff_stacks_thread(struct ff_stacks_tasks *tasks, int32_t pid, int32_t tid)
{
    struct ff_stacks_thread *thread = find(&tasks->threads, tid);
    if (thread && (thread->identity.pid == pid || pid == -1))
        return thread;
    if (thread)
        forget(tasks, thread);
    struct ff_stacks_process *process = find_or_add_process(tasks, pid);
    thread = process ? add(&tasks->threads, tid, sizeof *thread) : NULL;
    if (!thread)
        return NULL;
    process->threads++;
    thread->process = process;
    thread->identity = (struct ff_stacks_identity){.pid = pid, .tid = tid};
    /* These are the names that perf shows until a record gives a better one. */
    char name[16];
    snprintf(name, sizeof name, ":%d", tid);
    ff_stacks_thread_rename(tasks, thread, ff_span_of(tid ? name : "swapper"));
    thread->named = !tid;
    return thread;
}

static bool start_process(struct ff_stacks_tasks *tasks, struct ff_stacks_process *process,
                          const struct ff_stacks_process *parent)
{
    process->stamp = ++tasks->stamps;
    process->space.count = 0;
    ff_stacks_detach(process);
    tasks->inherited -= process->inherited;
    process->inherited = parent ? parent->space.count : 0;
    tasks->inherited += process->inherited;
    if (tasks->inherited > MAX_INHERITED)
        return false;
    process->in_exec = parent && parent->in_exec;
    return !parent || ff_stacks_space_copy(&process->space, &parent->space);
}

bool ff_stacks_tasks_fork(struct ff_stacks_tasks *tasks, struct ff_stacks_birth birth, bool inherit)
{
    struct ff_stacks_thread *thread = find(&tasks->threads, birth.tid);
    if (thread && thread->exited)
        forget(tasks, thread);
    thread = ff_stacks_thread(tasks, birth.pid, birth.tid);
    if (!thread)
        return false;
    const struct ff_stacks_thread *parent = find(&tasks->threads, birth.parent_tid);
    /* A name that only a runtime knows is not passed on. */
    if (parent && parent->named_by_runtime && parent->identity.root[0])
        ff_stacks_thread_rename(tasks, thread, ff_span_of(parent->identity.root));
    else if (parent && parent->named)
        ff_stacks_thread_rename(tasks, thread,
                                (struct ff_span){parent->identity.name, parent->identity.name_len});
    const struct ff_stacks_process *origin = find(&tasks->processes, birth.parent_pid);
    if (!inherit || birth.pid == birth.parent_pid || origin == thread->process)
        return true;
    return start_process(tasks, thread->process, origin);
}

void ff_stacks_tasks_exit(struct ff_stacks_tasks *tasks, int32_t tid)
{
    struct ff_stacks_thread *thread = find(&tasks->threads, tid);
    if (!thread || thread->exited)
        return;
    int32_t *slot = &tasks->lingering[tasks->exits % FF_STACKS_LINGERING];
    struct ff_stacks_thread *oldest =
        tasks->exits++ >= FF_STACKS_LINGERING ? find(&tasks->threads, *slot) : NULL;
    bool gone = oldest && oldest->exited;
    thread->exited = true;
    *slot = tid;
    if (gone)
        forget(tasks, oldest);
}

void ff_stacks_tasks_watch_running(struct ff_stacks_tasks *tasks)
{
    for (size_t i = 0; i < tasks->threads.size; i++) {
        for (struct ff_stacks_task *task = tasks->threads.buckets[i]; task; task = task->next) {
            const struct ff_stacks_thread *thread = (const struct ff_stacks_thread *)task;
            struct ff_stacks_process *process = thread->process;
            if (thread->exited || process->searched_at == tasks->exits)
                continue;
            process->searched_at = tasks->exits;
            for (size_t r = 0; r < process->space.count; r++)
                if (process->space.items[r].module->type == FF_MODULE_JIT)
                    process->space.items[r].module->watched = true;
        }
    }
}

void ff_stacks_tasks_free(struct ff_stacks_tasks *tasks)
{
    for (size_t i = 0; i < tasks->threads.size; i++)
        for (struct ff_stacks_task *task = tasks->threads.buckets[i], *next; task; task = next) {
            next = task->next;
            free(task);
        }
    for (size_t i = 0; i < tasks->processes.size; i++)
        for (struct ff_stacks_task *task = tasks->processes.buckets[i], *next; task; task = next) {
            next = task->next;
            free_process((struct ff_stacks_process *)task);
        }
    free(tasks->threads.buckets);
    free(tasks->processes.buckets);
}
