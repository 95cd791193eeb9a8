/* The records that describe threads, address spaces and losses. */
#include <sys/mman.h>

#include "perf/state.h"

/* Bits of a record's `misc` that the oldest kernel headers we build with lack. */
enum { MISC_BUILD_ID = 1 << 14, MISC_FILTERED = 1 << 15 };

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
    struct ff_stacks_mapping mapping = {.start = base->start,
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
    const struct perf_event_attr *attr = ff_perf_attr_of(session, record);
    mapping.time = attr ? ff_perf_record_time(attr, record) : 0;
    mapping.other_clock = !attr || !attr->use_clockid || attr->clockid != CLOCK_MONOTONIC;
    unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (mode == PERF_RECORD_MISC_KERNEL)
        ff_stacks_place_kernel(session->stacks, &mapping);
    else if (mode == PERF_RECORD_MISC_USER || mode == PERF_RECORD_MISC_CPUMODE_UNKNOWN)
        ff_stacks_add_mapping(session->stacks, base->pid, &mapping);
}

struct __attribute__((packed, may_alias)) comm_record {
    struct ff_perf_record header;
    int32_t pid, tid;
};

static void take_comm(struct ff_perf_session *session, const struct ff_perf_record *record)
{
    const struct comm_record *comm = (const void *)record;
    ff_stacks_name_thread(session->stacks, comm->pid, comm->tid, text_after(record, sizeof *comm));
    if (record->misc & PERF_RECORD_MISC_COMM_EXEC)
        ff_stacks_begin_exec(session->stacks, comm->pid, comm->tid);
}

struct __attribute__((packed, may_alias)) task_record {
    struct ff_perf_record header;
    int32_t pid, parent_pid, tid, parent_tid;
};

static void take_task(struct ff_perf_session *session, const struct ff_perf_record *record)
{
    const struct task_record *task = (const void *)record;
    /* perf makes up a fork, marked FORK_EXEC, for each task that was running when it started. */
    if (record->type == PERF_RECORD_EXIT)
        ff_stacks_exit(session->stacks, task->pid, task->tid);
    else if (record->misc & PERF_RECORD_MISC_FORK_EXEC)
        ff_stacks_add_running(session->stacks, task->parent_pid, task->parent_tid, task->pid,
                              task->tid);
    else
        ff_stacks_fork(session->stacks, task->parent_pid, task->parent_tid, task->pid, task->tid);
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
        ff_stacks_add_ksymbol(session->stacks, name, symbol->start, end);
}

static void take_loss(struct ff_perf_session *session, const struct ff_perf_record *record)
{
    const ff_perf_u64 *words = (const ff_perf_u64 *)(record + 1);
    if (record->type == PERF_RECORD_LOST)
        session->lost_records += words[1];
    else if (!(record->misc & MISC_FILTERED))
        session->lost_samples += words[0];
    /* perf ends a recording with each event's total of losses, which repeats what the ring buffers
     * reported, so the two counts are not added. */
    uint64_t lost = FF_MAX(session->lost_records, session->lost_samples);
    ff_stacks_add_lost(session->stacks, lost - session->lost_reported);
    session->lost_reported = lost;
}

static void take_throttle(struct ff_perf_session *session, const struct ff_perf_record *record)
{
    (void)record;
    ff_stacks_add_throttle(session->stacks);
}

void ff_perf_feed(struct ff_perf_session *session, const struct ff_perf_record *record)
{
    static const struct {
        size_t min_size;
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
        [PERF_RECORD_THROTTLE] = {4 * sizeof(uint64_t), take_throttle},
        [PERF_RECORD_LOST] = {3 * sizeof(uint64_t), take_loss},
        [PERF_RECORD_LOST_SAMPLES] = {2 * sizeof(uint64_t), take_loss},
    };
    if (record->type >= FF_COUNT(kinds) || !kinds[record->type].take ||
        ff_stacks_failed(session->stacks))
        return;
    if (record->size < kinds[record->type].min_size)
        session->malformed++;
    else
        kinds[record->type].take(session, record);
}
