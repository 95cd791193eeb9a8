/* The threads and processes that are running at the current point of a recording. */
#ifndef FF_STACKS_TASKS_H
#define FF_STACKS_TASKS_H

#include "stacks/space.h"

struct ff_stacks_task {
    struct ff_stacks_task *next; /* in its bucket */
    int32_t id;
};

/* The runtime that follows a process. Zeroed, there is none. */
struct ff_stacks_attachment {
    const struct ff_runtime *runtime;
    void *state;
    uint64_t id;          /* never used again, unlike a pid */
    uint64_t searched_at; /* the process's stamp when its mappings were found to hold no runtime */
    bool failed;
};

struct ff_stacks_process {
    struct ff_stacks_task task;
    ff_stacks_space space;
    uint64_t stamp; /* unique to this process with these mappings */
    bool in_exec;   /* some regions are stale */
    bool seen_exec; /* its program started during the recording */
    struct ff_stacks_module *jit, *jitdump;
    uint8_t language; /* a row of ff_languages: that of the last runtime that it mapped */
    struct ff_stacks_attachment attachment;
    size_t threads;
    size_t inherited;   /* how many regions it got from its parent */
    size_t searched_at; /* the set's `exits` when its JIT maps were last sought */
};

/* Whether a walk in a recording would find no difference between a copy and the process. */
static inline bool ff_stacks_process_is_as(const struct ff_stacks_process *copy,
                                           const struct ff_stacks_process *process)
{
    return copy->stamp == process->stamp && copy->seen_exec == process->seen_exec &&
           copy->jitdump == process->jitdump && copy->language == process->language;
}

struct ff_stacks_identity {
    int32_t pid, tid;
    uint8_t name_len;
    char name[63];
    char root[16]; /* if not empty, the process's name, which its stacks are rooted at */
};

struct ff_stacks_thread {
    struct ff_stacks_task task;
    struct ff_stacks_process *process;
    struct ff_stacks_identity identity;
    uint64_t stamp; /* unique to this thread under this name */
    bool named, exited;
    bool named_by_runtime; /* so the system's name for it is ignored */
};

struct ff_stacks_table {
    struct ff_stacks_task **buckets;
    size_t size, count;
};

/* A thread is still sampled on its way out, so it is kept until this many more have exited. */
enum { FF_STACKS_LINGERING = 1024 };

/* A zeroed set is empty. */
struct ff_stacks_tasks {
    struct ff_stacks_table threads, processes;
    uint64_t stamps;
    int32_t lingering[FF_STACKS_LINGERING];
    size_t exits, inherited;
    bool live; /* ff_stacks_tasks_watch_running() decides which JIT maps are watched */
};

/* Finds or adds a thread and its process. NULL if memory ran out. The pointer is valid until a
 * thread exits or starts. */
struct ff_stacks_thread *ff_stacks_thread(struct ff_stacks_tasks *tasks, int32_t pid, int32_t tid);
/* NULL if it is not known. */
struct ff_stacks_process *ff_stacks_find_process(const struct ff_stacks_tasks *tasks, int32_t pid);
/* Finds or adds; NULL if memory ran out. */
struct ff_stacks_process *ff_stacks_process(struct ff_stacks_tasks *tasks, int32_t pid);
void ff_stacks_thread_rename(struct ff_stacks_tasks *tasks, struct ff_stacks_thread *thread,
                             struct ff_span name);
/* Fills in the identity's `root`. */
void ff_stacks_root_at_process(struct ff_stacks_tasks *tasks, struct ff_stacks_thread *thread);

struct ff_stacks_birth {
    int32_t pid, parent_pid, tid, parent_tid;
};

/* With `inherit`, a new process gets its parent's mappings. False if memory ran out, or if all
 * processes together inherit more than a real machine's do. */
bool ff_stacks_tasks_fork(struct ff_stacks_tasks *tasks, struct ff_stacks_birth birth,
                          bool inherit);
void ff_stacks_detach(struct ff_stacks_process *process);
void ff_stacks_tasks_exit(struct ff_stacks_tasks *tasks, int32_t tid);
/* Marks as watched the JIT maps of processes that still run, those inherited from a parent too. */
void ff_stacks_tasks_watch_running(struct ff_stacks_tasks *tasks);
void ff_stacks_tasks_free(struct ff_stacks_tasks *tasks);

#endif
