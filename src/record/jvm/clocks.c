#include "record/jvm/clocks.h"

#include <stdio.h>

#include "base/clock.h"
#include "os/proc.h"

static void identify(struct ff_jvm_thread *thread, pid_t pid)
{
    struct ff_buf file = {0};
    if (ff_read_small_file(&file, "/proc/%d/task/%d/status", pid, thread->tid)) {
        struct ff_span ids = ff_proc_field(ff_buf_view(&file), "NSpid:");
        struct ff_span name = ff_proc_field(ff_buf_view(&file), "Name:");
        int64_t inner;
        if (ff_span_to_i64(ff_span_last_word(&ids), &inner))
            thread->inner_tid = (pid_t)inner;
        snprintf(thread->name, sizeof thread->name, "%.*s", FF_SHOW(name));
    }
    ff_buf_free(&file);
}

static bool look_at(struct ff_jvm_clocks *clocks, pid_t pid, pid_t tid, int64_t now)
{
    struct ff_task task = ff_task_of(pid, tid);
    struct ff_thread_clocks read;
    bool readable = ff_task_read_clocks(&task, &read);
    ff_task_mark_gone(&task);
    if (!readable)
        return true;
    uint32_t id = ff_map_get(&clocks->by_tid, (uint64_t)tid, 0);
    bool is_new = id == FF_NONE;
    if (is_new) {
        id = (uint32_t)clocks->threads.count;
        if (!FF_PUSH(clocks->threads, (struct ff_jvm_thread){.tid = tid, .inner_tid = tid}) ||
            !ff_map_put(&clocks->by_tid, (uint64_t)tid, 0, id))
            return false;
    }
    struct ff_jvm_thread *thread = &clocks->threads.items[id];
    struct ff_jvm_usage usage = {id, clocks->looked, now, read.ran - thread->clocks.ran,
                                 FF_MAX(read.queued - thread->clocks.queued, 0)};
    /* A thread names itself once it runs. */
    if (is_new || (usage.ran > 0 && thread->clocks.ran < 10 * FF_MILLISECOND))
        identify(thread, pid);
    if (is_new || usage.ran > 0)
        thread->still_since = now;
    thread->clocks = read;
    thread->seen = clocks->looks;
    return !clocks->looked || usage.ran <= 0 || FF_PUSH(clocks->usage, usage);
}

bool ff_jvm_clocks_look(struct ff_jvm_clocks *clocks, pid_t pid)
{
    ff_pids tids = {0};
    int64_t now = ff_now(CLOCK_REALTIME);
    bool ok = ff_proc_threads(pid, &tids);
    clocks->looks++;
    for (size_t i = 0; ok && i < tids.count; i++)
        ok = look_at(clocks, pid, tids.items[i], now);
    clocks->looked = now;
    free(tids.items);
    return ok;
}

bool ff_jvm_clocks_forget(struct ff_jvm_clocks *clocks)
{
    uint32_t kept = 0;
    bool ok = true;
    ff_map_free(&clocks->by_tid);
    clocks->by_tid = (struct ff_map){0};
    for (size_t i = 0; ok && i < clocks->threads.count; i++) {
        struct ff_jvm_thread thread = clocks->threads.items[i];
        /* A listing of threads can skip one while others exit. */
        if (clocks->looks - thread.seen > 1)
            continue;
        ok = ff_map_put(&clocks->by_tid, (uint64_t)thread.tid, 0, kept);
        clocks->threads.items[kept++] = thread;
    }
    clocks->threads.count = kept;
    clocks->usage.count = 0;
    return ok;
}

void ff_jvm_clocks_free(struct ff_jvm_clocks *clocks)
{
    free(clocks->threads.items);
    free(clocks->usage.items);
    ff_map_free(&clocks->by_tid);
}
