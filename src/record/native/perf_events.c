#include "record/native/perf_events.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "arch/host.h"
#include "base/clock.h"
#include "record/access.h"
#include "record/event_names.h"
#include "record/native/shared_clocks.h"

enum {
    FORMAT_LOST = 1 << 4, /* PERF_FORMAT_LOST, which older headers lack */
    MAX_STACK = 65528,    /* a record's size has 16 bits */
    MIN_SAMPLES_IN_RING = 8,
    MAX_ATTACH_ROUNDS = 8,
};

static bool choose_kinds(struct ff_perf_events *events, const struct ff_native *native,
                         struct ff_error *err)
{
    const struct ff_recording *recording = native->recording;
    const struct ff_record_options *options = &recording->options;
    events->kinds[events->count++].attr = (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE,
        .config = ff_native_wants_on_cpu(native) ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_DUMMY,
        .sample_period = (uint64_t)native->period,
        .mmap = 1,
        .mmap2 = 1,
        .comm = 1,
        .comm_exec = 1,
        .task = 1,
        /* An exiting thread then reports its CPU time. */
        .inherit_stat = recording->pid && ff_native_wants_on_cpu(native),
    };
    for (size_t i = 0; i < recording->event_count; i++) {
        if (ff_is_time_event(recording->events[i]))
            continue;
        struct ff_perf_event *kind = &events->kinds[events->count++];
        kind->name = recording->events[i];
        if (!ff_event_named(kind->name, &kind->attr, err))
            return false;
        kind->attr.freq =
            !options->period && (options->frequency || kind->attr.type != PERF_TYPE_TRACEPOINT);
        kind->attr.sample_period =
            (uint64_t)(kind->attr.freq ? FF_SECOND / native->period : FF_MAX(options->period, 1));
    }
    return true;
}

/* Room for an eighth of a second. A sample takes up its whole stack size, however little is used.
 * How often other events come is not known. */
static size_t room_needed(const struct ff_perf_events *events, const struct ff_native *native)
{
    return events->count > 1 ? SIZE_MAX
                             : (size_t)(FF_SECOND / 8 / native->period + 1) * native->stack_size;
}

static void complete(struct perf_event_attr *attr, const struct ff_perf_events *events,
                     const struct ff_native *native)
{
    const struct ff_recording *recording = native->recording;
    size_t stack = FF_MIN(native->stack_size, events->rings.size / MIN_SAMPLES_IN_RING);
    attr->sample_type = FF_RING_SAMPLE_TYPE;
    /* Asked for the period, the kernel samples every software event, whatever the period is. */
    if (!attr->freq && attr->sample_period > 1)
        attr->sample_type ^= PERF_SAMPLE_PERIOD | PERF_SAMPLE_ADDR;
    attr->sample_regs_user = FF_HOST_ARCH->perf_mask;
    attr->sample_stack_user = (uint32_t)FF_MIN(stack, MAX_STACK) & ~7U;
    attr->read_format = FORMAT_LOST;
    attr->sample_id_all = attr->use_clockid = attr->exclude_callchain_user = attr->disabled = 1;
    attr->clockid = CLOCK_MONOTONIC;
    attr->exclude_kernel |= !native->samples_kernel;
    attr->exclude_hv = attr->exclude_callchain_kernel = !native->samples_kernel;
    attr->exclude_idle = recording->options.all && attr->type == PERF_TYPE_SOFTWARE;
    attr->inherit = recording->pid != 0;
    attr->enable_on_exec = recording->launch != NULL;
}

static bool explain(const struct ff_perf_event *kind, struct ff_error *err)
{
    const char *name = kind->name ? kind->name : "cpu";
    int cause = errno;
    int64_t most;
    if (cause == EMFILE)
        return ff_fail(err, "too many open files: each thread needs one for each CPU") ||
               ff_way_out(err, "raise `ulimit -Hn`, or record its cgroup with --cgroup");
    if (cause == EINVAL && kind->attr.freq &&
        ff_read_number("/proc/sys/kernel/perf_event_max_sample_rate", &most) &&
        kind->attr.sample_freq > (uint64_t)most)
        return ff_fail(err, "cannot record %s: kernel.perf_event_max_sample_rate allows -F %ld",
                       name, (long)most);
    if ((cause == ENOENT || cause == EOPNOTSUPP) && kind->attr.type != PERF_TYPE_SOFTWARE)
        return ff_fail(err,
                       "cannot record %s: this processor or virtual machine has no such counter",
                       name) ||
               ff_way_out(err, "use -e cpu");
    if (cause == ENOENT || cause == EBADF)
        return ff_fail(
                   err,
                   "cannot record that cgroup: its hierarchy lacks the perf_event controller") ||
               ff_way_out(err, "name it in the one that has it");
    return ff_fail(err, "cannot record %s: %s", name, strerror(cause)) ||
           ff_way_out(err, "`flamefold doctor` may say why");
}

/* Arm's kernels before 6.6 refuse an event that names its kind of core, and find that themselves.
 */
static int open_on_cpu(const struct ff_perf_events *events, const struct perf_event_attr *attr,
                       int target, int cpu, unsigned long flags)
{
    const struct ff_core_type *core = ff_core_type_for(&events->core_types, attr, (uint32_t)cpu);
    struct perf_event_attr own = core ? ff_event_on_core(*attr, core) : *attr;
    int fd = ff_perf_event_open(&own, target, cpu, flags);
    return fd < 0 && core && errno == ENOENT ? ff_perf_event_open(attr, target, cpu, flags) : fd;
}

/* Takes over the descriptor and sends its records to the ring. Returns its id; 0 after an error. */
static uint64_t adopt(struct ff_perf_events *events, struct ff_native *native, uint32_t number,
                      struct ff_perf_descriptor opened, const struct ff_ring *ring)
{
    if (!FF_PUSH(events->fds, opened)) {
        close(opened.fd);
        return 0;
    }
    uint64_t id;
    if (ioctl(opened.fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0 ||
        ioctl(opened.fd, PERF_EVENT_IOC_ID, &id) != 0)
        return 0;
    ff_perf_add_event_id(native->session, number, id);
    return ff_map_put(&events->kind_of_id, id, 0, number) ? id : 0;
}

static bool open_one(struct ff_perf_events *events, struct ff_native *native, uint32_t number,
                     int target, const struct ff_ring *ring, struct ff_error *err)
{
    struct ff_perf_event *kind = &events->kinds[number];
    unsigned long flags = native->cgroup.len ? PERF_FLAG_PID_CGROUP : 0;
    int fd = open_on_cpu(events, &kind->attr, target, ring->cpu, flags);
    if (fd < 0 && errno == EINVAL && kind->attr.read_format) {
        kind->attr.read_format = 0;
        fd = open_on_cpu(events, &kind->attr, target, ring->cpu, flags);
    }
    if (fd < 0) {
        /* A thread may have exited, a CPU be offline, and a child run as another user. */
        bool denied = errno == EACCES && events->fds.count && native->recording->options.pid;
        if (denied && ring == events->rings.all.items && !number)
            ff_warn(native->recording->diag, "thread %d is left out: permission denied", target);
        return denied || errno == ESRCH || errno == ENODEV || explain(kind, err);
    }
    struct ff_perf_descriptor opened = {fd, number ? FF_PERF_OTHER : FF_PERF_CLOCK};
    return (adopt(events, native, number, opened, ring) &&
            (kind->attr.enable_on_exec || ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) == 0)) ||
           ff_fail_errno(err, "cannot start a perf event");
}

/* `target` is a thread, a cgroup's descriptor, or -1 for everything. */
static bool open_all(struct ff_perf_events *events, struct ff_native *native, int target,
                     struct ff_error *err)
{
    for (uint32_t number = 0; number < events->count; number++)
        for (size_t i = 0; i < events->rings.all.count; i++)
            if (!open_one(events, native, number, target, &events->rings.all.items[i], err))
                return false;
    return true;
}

static void keep_apart(struct ff_perf_events *events, const struct ff_native *native, pid_t tid)
{
    if (!events->kinds[0].attr.inherit_stat || events->cannot_keep_apart ||
        ff_clocks_are_shared(native))
        return;
    struct ff_perf_descriptor opened = {ff_keep_clocks_apart(tid), FF_PERF_APART};
    if (opened.fd < 0)
        events->cannot_keep_apart = errno != ESRCH && errno != EACCES;
    else if (!FF_PUSH(events->fds, opened))
        close(opened.fd);
}

/* A thread that is not yet attached may start another, so we look again until none is new. */
static bool open_threads(struct ff_perf_events *events, struct ff_native *native,
                         struct ff_error *err)
{
    ff_pids processes = {0}, threads = {0};
    struct ff_map opened = {0};
    bool ok = true, found = true;
    for (int round = 0; ok && found && round < MAX_ATTACH_ROUNDS; round++) {
        processes.count = threads.count = 0;
        ok = ff_native_processes(native, &processes);
        for (size_t i = 0; ok && i < processes.count; i++)
            ok = ff_proc_threads(processes.items[i], &threads);
        ok = ok || ff_fail_memory(err);
        found = false;
        for (size_t i = 0; ok && i < threads.count; i++) {
            pid_t tid = threads.items[i];
            if (ff_map_get(&opened, (uint64_t)tid, 0) != FF_NONE)
                continue;
            found = true;
            ok = ff_map_put(&opened, (uint64_t)tid, 0, 0) &&
                 (!round || ff_map_put(&events->latecomers, (uint64_t)tid, 0, 0));
            ok = ok ? open_all(events, native, tid, err) : ff_fail_memory(err);
            if (ok)
                keep_apart(events, native, tid);
        }
    }
    ff_map_free(&opened);
    free(processes.items);
    free(threads.items);
    return ok;
}

bool ff_perf_events_open(struct ff_perf_events *events, struct ff_native *native,
                         struct ff_error *err)
{
    struct ff_error ignored;
    native->samples_kernel = ff_may_use_perf(0, FF_SCOPE_KERNEL, &ignored);
    if (!choose_kinds(events, native, err) ||
        !ff_rings_open(&events->rings, room_needed(events, native), err))
        return false;
    if (events->count > 1)
        ff_find_core_types(&events->core_types, FF_EVENT_SOURCES);
    for (uint32_t i = 0; i < events->count; i++) {
        struct ff_perf_event *kind = &events->kinds[i];
        complete(&kind->attr, events, native);
        if (ff_perf_add_event(native->session, &kind->attr, kind->name) == FF_NONE)
            return ff_fail_memory(err);
    }
    if (native->recording->pid)
        return open_threads(events, native, err);
    if (!native->cgroup.len)
        return open_all(events, native, -1, err);
    int cgroup = open(ff_buf_string(&native->cgroup), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (cgroup < 0)
        return ff_fail_errno(err, "cannot open %s", native->cgroup.data);
    bool ok = open_all(events, native, cgroup, err);
    close(cgroup);
    return ok;
}

static bool open_short_for(struct ff_perf_events *events, struct ff_native *native,
                           const struct perf_event_attr *attr, pid_t tid)
{
    for (size_t i = 0; i < events->rings.all.count; i++) {
        const struct ff_ring *ring = &events->rings.all.items[i];
        struct ff_perf_descriptor opened = {open_on_cpu(events, attr, tid, ring->cpu, 0),
                                            FF_PERF_SHORT_CLOCK};
        if (opened.fd < 0)
            return errno == ESRCH;
        uint64_t id = adopt(events, native, 0, opened, ring);
        if (!id || !ff_map_put(&events->short_ids, id, 0, 0))
            return false;
    }
    return true;
}

bool ff_perf_events_open_short(struct ff_perf_events *events, struct ff_native *native,
                               uint32_t stack_size)
{
    struct perf_event_attr attr = events->kinds[0].attr;
    attr.sample_stack_user = stack_size & ~7U;
    attr.enable_on_exec = 0;
    for (size_t i = 0; i < native->tasks.all.count; i++) {
        const struct ff_task *task = &native->tasks.all.items[i];
        if (!task->gone && !open_short_for(events, native, &attr, task->tid)) {
            ff_perf_events_close_short(events);
            return false;
        }
    }
    return true;
}

int64_t ff_perf_events_switch(struct ff_perf_events *events, bool to_short)
{
    for (size_t i = 0; i < events->fds.count; i++)
        if (events->fds.items[i].role == (to_short ? FF_PERF_SHORT_CLOCK : FF_PERF_CLOCK))
            ioctl(events->fds.items[i].fd, PERF_EVENT_IOC_ENABLE, 0);
    int64_t now = ff_now(CLOCK_MONOTONIC);
    for (size_t i = 0; i < events->fds.count; i++)
        if (events->fds.items[i].role == (to_short ? FF_PERF_CLOCK : FF_PERF_SHORT_CLOCK))
            ioctl(events->fds.items[i].fd, PERF_EVENT_IOC_DISABLE, 0);
    return now;
}

/* They are the last to have been opened. */
void ff_perf_events_close_short(struct ff_perf_events *events)
{
    while (events->fds.count &&
           events->fds.items[events->fds.count - 1].role == FF_PERF_SHORT_CLOCK)
        close(events->fds.items[--events->fds.count].fd);
}

void ff_perf_events_disable(struct ff_perf_events *events)
{
    for (size_t i = 0; i < events->fds.count; i++)
        ioctl(events->fds.items[i].fd, PERF_EVENT_IOC_DISABLE, 0);
}

uint64_t ff_perf_events_lost(const struct ff_perf_events *events)
{
    uint64_t lost = 0, value_and_lost[2];
    for (size_t i = 0; i < events->fds.count; i++)
        if (events->fds.items[i].role != FF_PERF_APART &&
            read(events->fds.items[i].fd, value_and_lost, sizeof value_and_lost) ==
                sizeof value_and_lost)
            lost += value_and_lost[1];
    return lost;
}

void ff_perf_events_close(struct ff_perf_events *events)
{
    for (size_t i = 0; i < events->fds.count; i++)
        close(events->fds.items[i].fd);
    free(events->fds.items);
    free(events->core_types.items);
    ff_rings_close(&events->rings);
    ff_map_free(&events->kind_of_id);
    ff_map_free(&events->short_ids);
    ff_map_free(&events->latecomers);
}
