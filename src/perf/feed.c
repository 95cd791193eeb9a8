/* The records, and the calls, that describe threads and address spaces. */
#include <sys/mman.h>

#include "perf/state.h"

/* Bits of a record's `misc` that the oldest kernel headers we build with lack. */
enum { MISC_BUILD_ID = 1 << 14, MISC_FILTERED = 1 << 15 };

void ff_perf_add_mapping(struct ff_perf_session *session, int32_t pid,
                         const struct ff_perf_mapping *mapping)
{
    /* Data never replaces code here: a JIT makes its pages writable while stacks lead through them.
     */
    if (!mapping->executable || mapping->start >= mapping->end)
        return;
    struct ff_perf_process *process = ff_perf_process(&session->tasks, pid);
    struct ff_perf_module *module =
        process ? ff_perf_mapped_module(&session->modules, mapping, pid, process->root,
                                        session->options.live)
                : NULL;
    if (!module) {
        ff_perf_allocated(session, false);
        return;
    }
    struct ff_perf_region region = {.start = mapping->start, .end = mapping->end, .module = module};
    if (module->type == FF_MODULE_JIT) {
        region.module = process->jit = process->jit ? process->jit : module;
        process->jit->watched = true;
        ff_perf_allocated(session, ff_perf_walker_watch(&session->walker, process->jit));
    } else {
        region.bias = mapping->offset - mapping->start;
    }
    if (ff_perf_space_has(&process->space, &region))
        return;
    if (session->options.live)
        ff_binary_open(region.module->binary);
    process->stamp = ++session->tasks.stamps;
    ff_perf_allocated(session, ff_perf_space_add(&process->space, region));
}

void ff_perf_name_thread(struct ff_perf_session *session, int32_t pid, int32_t tid,
                         struct ff_span name)
{
    struct ff_perf_thread *thread = ff_perf_thread(&session->tasks, pid, tid);
    if (!thread)
        ff_perf_allocated(session, false);
    else if (!ff_span_equal(name,
                            (struct ff_span){thread->identity.name, thread->identity.name_len}))
        ff_perf_thread_rename(&session->tasks, thread, name);
}

void ff_perf_set_root(struct ff_perf_session *session, int32_t pid, const char *root,
                      int32_t inner_pid)
{
    struct ff_perf_process *process = ff_perf_process(&session->tasks, pid);
    if (!process) {
        ff_perf_allocated(session, false);
        return;
    }
    free(process->root);
    process->root = strdup(root);
    ff_perf_allocated(session, process->root != NULL);
    /* A running process's own id is found from its root, and may be another container's too. */
    if (inner_pid > 0 && !session->options.live) {
        process->jit = ff_perf_mapped_module(&session->modules, &(struct ff_perf_mapping){0},
                                             inner_pid, root, false);
        ff_perf_allocated(session, process->jit != NULL);
    }
}

void ff_perf_fork(struct ff_perf_session *session, int32_t parent_pid, int32_t parent_tid,
                  int32_t pid, int32_t tid)
{
    struct ff_perf_birth birth = {pid, parent_pid, tid, parent_tid};
    ff_perf_allocated(session, ff_perf_tasks_fork(&session->tasks, birth, true));
}

void ff_perf_exec(struct ff_perf_session *session, int32_t pid)
{
    struct ff_perf_process *process = ff_perf_find_process(&session->tasks, pid);
    if (process) {
        process->space.count = 0;
        process->stamp = ++session->tasks.stamps;
    }
}

void ff_perf_exit(struct ff_perf_session *session, int32_t pid, int32_t tid)
{
    (void)pid;
    ff_perf_tasks_exit(&session->tasks, tid);
}

bool ff_perf_is_mapped(struct ff_perf_session *session, int32_t pid, uint64_t address)
{
    const struct ff_perf_process *process = ff_perf_find_process(&session->tasks, pid);
    return process && ff_perf_space_find(&process->space, address);
}

/* The text that follows a record's fixed part. */
static struct ff_span text_after(const struct ff_perf_record *record, size_t fixed)
{
    const char *text = (const char *)record + fixed;
    return (struct ff_span){text, strnlen(text, record->size - fixed)};
}

struct __attribute__((packed, may_alias)) mmap_record {
    struct ff_perf_record header;
    int32_t pid, tid;
    uint64_t start, length, offset;
};

struct __attribute__((packed, may_alias)) mmap2_record {
    struct mmap_record base;
    union {
        struct __attribute__((packed)) {
            uint32_t major, minor;
            uint64_t inode, generation;
        };
        struct {
            uint8_t build_id_size, reserved[3];
            char build_id[20];
        };
    };
    uint32_t protection, flags;
};

static void take_mmap(struct ff_perf_session *session, const struct ff_perf_record *record)
{
    const struct mmap_record *base = (const void *)record;
    struct ff_perf_mapping mapping = {.start = base->start,
                                      .end = base->start + base->length,
                                      .offset = base->offset,
                                      .path = text_after(record, sizeof *base),
                                      .executable = !(record->misc & PERF_RECORD_MISC_MMAP_DATA)};
    if (record->type == PERF_RECORD_MMAP2) {
        const struct mmap2_record *more = (const void *)record;
        mapping.path = text_after(record, sizeof *more);
        /* Those that perf makes up for the kernel, and old ones, leave the protection out. */
        mapping.executable &= !more->protection || (more->protection & PROT_EXEC);
        if (record->misc & MISC_BUILD_ID)
            mapping.build_id = ff_span_head((struct ff_span){more->build_id, sizeof more->build_id},
                                            more->build_id_size);
        else
            mapping.inode = more->inode;
    }
    unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (mode == PERF_RECORD_MISC_KERNEL)
        ff_perf_allocated(session, ff_perf_modules_place_kernel(&session->modules, &mapping));
    else if (mode == PERF_RECORD_MISC_USER || mode == PERF_RECORD_MISC_CPUMODE_UNKNOWN)
        ff_perf_add_mapping(session, base->pid, &mapping);
}

struct __attribute__((packed, may_alias)) comm_record {
    struct ff_perf_record header;
    int32_t pid, tid;
};

static void take_comm(struct ff_perf_session *session, const struct ff_perf_record *record)
{
    const struct comm_record *comm = (const void *)record;
    ff_perf_name_thread(session, comm->pid, comm->tid, text_after(record, sizeof *comm));
    struct ff_perf_thread *thread = ff_perf_thread(&session->tasks, comm->pid, comm->tid);
    if (thread && (record->misc & PERF_RECORD_MISC_COMM_EXEC)) {
        ff_perf_space_mark_stale(&thread->process->space);
        thread->process->in_exec = thread->process->seen_exec = true;
        /* A thread that calls exec takes over the id of its leader, which has just exited. */
        thread->exited = false;
    }
}

struct __attribute__((packed, may_alias)) task_record {
    struct ff_perf_record header;
    int32_t pid, parent_pid, tid, parent_tid;
};

static void take_task(struct ff_perf_session *session, const struct ff_perf_record *record)
{
    const struct task_record *task = (const void *)record;
    struct ff_perf_birth birth = {task->pid, task->parent_pid, task->tid, task->parent_tid};
    /* The forks that perf makes up for running processes are marked, and copy no mappings. */
    bool inherit = !(record->misc & PERF_RECORD_MISC_FORK_EXEC);
    if (record->type == PERF_RECORD_EXIT)
        ff_perf_tasks_exit(&session->tasks, task->tid);
    else
        ff_perf_allocated(session, ff_perf_tasks_fork(&session->tasks, birth, inherit));
}

struct __attribute__((packed, may_alias)) ksymbol_record {
    struct ff_perf_record header;
    uint64_t start;
    uint32_t length;
    uint16_t type, flags;
};

static void take_ksymbol(struct ff_perf_session *session, const struct ff_perf_record *record)
{
    const struct ksymbol_record *symbol = (const void *)record;
    struct ff_span name = text_after(record, sizeof *symbol);
    uint64_t end = symbol->start + symbol->length;
    if (name.len && symbol->start < end && !(symbol->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER))
        ff_perf_allocated(session,
                          ff_perf_walker_add_ksymbol(&session->walker, name, symbol->start, end));
}

/* perf ends a recording with each event's total of losses, which the buffers have told already. */
void ff_perf_report_losses(struct ff_perf_session *session)
{
    uint64_t lost = FF_MAX(session->lost_records, session->lost_samples);
    session->builder.names.profile->lost += lost - session->lost_reported;
    session->lost_reported = lost;
}

static void take_loss(struct ff_perf_session *session, const struct ff_perf_record *record)
{
    const ff_perf_u64 *words = (const ff_perf_u64 *)(record + 1);
    if (record->type == PERF_RECORD_LOST)
        session->lost_records += words[1];
    else if (!(record->misc & MISC_FILTERED))
        session->lost_samples += words[0];
    if (!session->relay.enabled)
        ff_perf_report_losses(session);
}

void ff_perf_feed(struct ff_perf_session *session, const struct ff_perf_record *record)
{
    static const struct {
        size_t least;
        void (*take)(struct ff_perf_session *session, const struct ff_perf_record *record);
    } kinds[] = {
        [PERF_RECORD_SAMPLE] = {sizeof *record, ff_perf_take_sample},
        [FF_PERF_RECORD_DEFERRED] = {sizeof *record, ff_perf_take_deferred},
        [PERF_RECORD_MMAP] = {sizeof(struct mmap_record), take_mmap},
        [PERF_RECORD_MMAP2] = {sizeof(struct mmap2_record), take_mmap},
        [PERF_RECORD_COMM] = {sizeof(struct comm_record), take_comm},
        [PERF_RECORD_FORK] = {sizeof(struct task_record), take_task},
        [PERF_RECORD_EXIT] = {sizeof(struct task_record), take_task},
        [PERF_RECORD_KSYMBOL] = {sizeof(struct ksymbol_record), take_ksymbol},
        [PERF_RECORD_LOST] = {3 * sizeof(uint64_t), take_loss},
        [PERF_RECORD_LOST_SAMPLES] = {2 * sizeof(uint64_t), take_loss},
    };
    if (record->type >= FF_COUNT(kinds) || !kinds[record->type].take || session->failed)
        return;
    if (record->size < kinds[record->type].least)
        session->malformed++;
    else
        kinds[record->type].take(session, record);
}
