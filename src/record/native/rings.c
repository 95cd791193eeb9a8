#include "record/native/rings.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "arch/host.h"
#include "os/thread.h"
#include "record/access.h"

enum {
    WORD = 8,
    /* Offsets under FF_RING_SAMPLE_TYPE. */
    SAMPLE_TIME = 4 * WORD,
    SAMPLE_CHAIN = 7 * WORD,
    TRAILER_TIME_FROM_END = 3 * WORD,

    LEAST_RING = 32 << 10,
    /* Past this the rings are left to overflow, and the kernel counts what is lost. */
    MAX_QUEUED = 256 << 20,
    MAX_KEPT = 8 << 20,
};

/* Records are aligned, so a word never wraps around. */
static const void *at(const struct ff_ring *ring, uint64_t offset)
{
    return (char *)ring->page + ring->page->data_offset +
           ((ring->tail + offset) & (ring->page->data_size - 1));
}

static uint64_t word_at(const struct ff_ring *ring, uint64_t offset)
{
    return *(const uint64_t *)at(ring, offset);
}

static uint64_t next_time(const struct ff_ring *ring)
{
    const struct ff_perf_record *record = at(ring, 0);
    return word_at(ring, record->type == PERF_RECORD_SAMPLE
                             ? SAMPLE_TIME
                             : (uint64_t)record->size - TRAILER_TIME_FROM_END);
}

static void copy_out(const struct ff_ring *ring, size_t len, struct ff_buf *queue)
{
    size_t to_end = ring->page->data_size - (ring->tail & (ring->page->data_size - 1));
    size_t first = FF_MIN(len, to_end);
    ff_buf_add(queue, at(ring, 0), first);
    ff_buf_add(queue, at(ring, first), len - first);
}

static void move_record(struct ff_ring *ring, struct ff_buf *queue)
{
    const struct ff_perf_record *record = at(ring, 0);
    size_t size = record->size, start = queue->len;
    uint64_t stack = 0, used = 0;
    if (record->type == PERF_RECORD_SAMPLE) {
        uint64_t abi = SAMPLE_CHAIN + WORD * (1 + word_at(ring, SAMPLE_CHAIN));
        stack = abi + WORD +
                (word_at(ring, abi) ? WORD * __builtin_popcountll(FF_HOST_ARCH->perf_mask) : 0);
        used = word_at(ring, stack) ? word_at(ring, size - WORD) : size;
    }
    /* Keep one spare word, so that a complete stack copy is not mistaken for a truncated one. */
    uint64_t room = used / WORD * WORD + WORD;
    if (!stack || stack + room + 2 * WORD >= size) {
        copy_out(ring, size, queue);
    } else if (ff_buf_reserve(queue, size)) {
        copy_out(ring, stack + WORD + room, queue);
        ff_buf_add(queue, &used, WORD);
        memcpy(queue->data + start + stack, &room, WORD);
        ((struct ff_perf_record *)(queue->data + start))->size = (uint16_t)(queue->len - start);
    }
    ring->tail += size;
}

/* A record may depend on one in another ring, such as the mapping of its code. That one was written
 * earlier, so a second look at the heads is sure to include it. */
static void drain(struct ff_rings *rings)
{
    struct ff_ring *first = rings->all.items, *end = first + rings->all.count;
    size_t behind = 0;
    for (struct ff_ring *ring = first; ring < end; ring++) {
        ring->due = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
        behind += ring->due != ring->tail;
    }
    for (struct ff_ring *ring = first; ring < end; ring++)
        ring->head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
    while (behind) {
        struct ff_ring *oldest = NULL;
        for (struct ff_ring *ring = first; ring < end; ring++)
            if (ring->tail != ring->head && (!oldest || next_time(ring) < next_time(oldest)))
                oldest = ring;
        if (!oldest)
            break;
        move_record(oldest, &rings->queue);
        behind -= oldest->tail == oldest->due;
        __atomic_store_n(&oldest->page->data_tail, oldest->tail, __ATOMIC_RELEASE);
    }
}

static void *read_when_full(void *context)
{
    struct ff_rings *rings = context;
    size_t count = rings->all.count;
    struct pollfd *fds = calloc(count + 1, sizeof *fds);
    for (size_t i = 0; fds && i <= count; i++)
        fds[i] = (struct pollfd){i < count ? rings->all.items[i].fd : rings->quit_fd, POLLIN, 0};
    while (fds && !fds[count].revents && (poll(fds, count + 1, -1) >= 0 || errno == EINTR)) {
        for (size_t i = 0; i < count; i++)
            if (fds[i].revents & ~POLLIN)
                fds[i].fd = -1;
        pthread_mutex_lock(&rings->lock);
        if (rings->queue.len < MAX_QUEUED)
            drain(rings);
        pthread_mutex_unlock(&rings->lock);
    }
    free(fds);
    return NULL;
}

/* Without a thread, the rings are still emptied by each take. */
static void start_reader(struct ff_rings *rings)
{
    if ((rings->quit_fd = eventfd(0, EFD_CLOEXEC)) < 0)
        return;
    rings->reading = ff_start_background_thread(&rings->reader, read_when_full, rings);
    if (!rings->reading)
        close(rings->quit_fd);
}

static size_t mapped_size(const struct ff_rings *rings)
{
    return rings->size + (size_t)sysconf(_SC_PAGESIZE);
}

static void unmap_all(struct ff_rings *rings)
{
    for (size_t i = 0; i < rings->all.count; i++) {
        munmap(rings->all.items[i].page, mapped_size(rings));
        close(rings->all.items[i].fd);
    }
    rings->all.count = 0;
}

/* The rings belong to idle events on this process, which outlives every thread of the target.
 * Returns an errno, or 0. */
static int map_all(struct ff_rings *rings, int cpus)
{
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                   .config = PERF_COUNT_SW_DUMMY,
                                   .disabled = 1,
                                   .exclude_kernel = 1,
                                   .exclude_hv = 1,
                                   .use_clockid = 1,
                                   .clockid = CLOCK_MONOTONIC,
                                   .watermark = 1,
                                   .wakeup_watermark = (uint32_t)(rings->size / 4)};
    for (int cpu = 0; cpu < cpus; cpu++) {
        int fd = ff_perf_event_open(&attr, getpid(), cpu, 0);
        if (fd < 0 && errno == ENODEV)
            continue;
        if (fd < 0)
            return errno;
        void *page = mmap(NULL, mapped_size(rings), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        if (page == MAP_FAILED) {
            int cause = errno;
            close(fd);
            return cause;
        }
        rings->all.items[rings->all.count++] = (struct ff_ring){.cpu = cpu, .fd = fd, .page = page};
    }
    return 0;
}

bool ff_rings_open(struct ff_rings *rings, size_t size, struct ff_error *err)
{
    *rings = (struct ff_rings){.lock = PTHREAD_MUTEX_INITIALIZER, .size = size};
    size_t cpus = (size_t)FF_MAX(sysconf(_SC_NPROCESSORS_CONF), 1);
    if (!FF_RESERVE(rings->all, cpus))
        return ff_fail_memory(err);
    while (rings->size * cpus > FF_MAX_IN_ALL_RINGS)
        rings->size /= 2;
    for (int cause; (cause = map_all(rings, (int)cpus)); rings->size /= 2) {
        unmap_all(rings);
        if ((cause != EPERM && cause != ENOMEM) || rings->size <= LEAST_RING)
            return ff_fail(err, "cannot map the sample buffers: %s", strerror(cause)) ||
                   (cause == EPERM && ff_way_out(err, "raise `ulimit -l`, or use --engine ptrace"));
    }
    start_reader(rings);
    return true;
}

void ff_rings_take(struct ff_rings *rings, struct ff_buf *batch)
{
    if (batch->capacity > MAX_KEPT)
        ff_buf_free(batch);
    struct ff_buf spare = *batch;
    spare.len = 0;
    pthread_mutex_lock(&rings->lock);
    drain(rings);
    *batch = rings->queue;
    rings->queue = spare;
    pthread_mutex_unlock(&rings->lock);
}

void ff_rings_close(struct ff_rings *rings)
{
    if (rings->reading) {
        eventfd_write(rings->quit_fd, 1);
        pthread_join(rings->reader, NULL);
        close(rings->quit_fd);
    }
    unmap_all(rings);
    free(rings->all.items);
    ff_buf_free(&rings->queue);
    *rings = (struct ff_rings){0};
}
