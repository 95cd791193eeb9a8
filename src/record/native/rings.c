#include "record/native/rings.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "arch/host.h"
#include "base/clock.h"
#include "os/thread.h"
#include "record/access.h"

/* A reader that runs is never so late. */
#define STALL (50 * FF_MILLISECOND)
enum {
    WORD = 8,
    /* Offsets under FF_RING_SAMPLE_TYPE. */
    SAMPLE_TIME = 4 * WORD,
    SAMPLE_CHAIN = 7 * WORD,
    TRAILER_TIME_FROM_END = 3 * WORD,

    LEAST_RING = 32 << 10, /* where little memory may be locked */
    MIN_RING = 1 << 20,
    MAX_RING = 16 << 20,
    /* Each wake-up of the reader interrupts the target, so on a few CPUs rings have room to spare.
     */
    ROOMY_RING = 4 << 20,
    MAX_IN_ROOMY_RINGS = 32 << 20,
    /* Past this the rings are left to overflow, and the kernel counts what is lost. */
    MAX_QUEUED = 256 << 20,
    MIN_QUEUE = 1 << 20,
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

static bool resize(struct ff_ring_records *records, size_t capacity)
{
    void *data = records->data ? mremap(records->data, records->capacity, capacity, MREMAP_MAYMOVE)
                               : mmap(NULL, capacity, PROT_READ | PROT_WRITE,
                                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED)
        return false;
    records->data = data;
    records->capacity = capacity;
    return true;
}

static void copy_out(const struct ff_ring *ring, size_t len, char *into)
{
    size_t to_end = ring->page->data_size - (ring->tail & (ring->page->data_size - 1));
    size_t first = FF_MIN(len, to_end);
    memcpy(into, at(ring, 0), first);
    memcpy(into + first, at(ring, first), len - first);
}

/* Returns the size of the copy, which is at most the record's. */
static size_t copy_record(const struct ff_ring *ring, char *into)
{
    const struct ff_perf_record *record = at(ring, 0);
    size_t size = record->size;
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
        copy_out(ring, size, into);
        return size;
    }
    size = stack + WORD + room + WORD;
    copy_out(ring, size - WORD, into);
    memcpy(into + stack, &room, WORD);
    memcpy(into + size - WORD, &used, WORD);
    ((struct ff_perf_record *)into)->size = (uint16_t)size;
    return size;
}

static void move_record(struct ff_ring *ring, struct ff_ring_records *queue)
{
    const struct ff_perf_record *record = at(ring, 0);
    size_t size = record->size;
    if (record->type == PERF_RECORD_SAMPLE)
        ring->last_sample = (int64_t)next_time(ring);
    if (queue->capacity - queue->len >= size ||
        resize(queue, FF_MAX(2 * queue->capacity, MIN_QUEUE)))
        queue->len += copy_record(ring, queue->data + queue->len);
    else
        queue->failed = true;
    ring->tail += size;
}

/* Small records may still fit in a full ring, so it is dated by its last sample. */
static void note_overflow(struct ff_ring_records *queue, const struct ff_ring *ring, int64_t now)
{
    queue->overflowed = true;
    if (ring->last_sample && now - ring->last_sample >= STALL && queue->len < MAX_QUEUED)
        queue->stall = FF_MAX(queue->stall, now - ring->last_sample);
}

/* A record may depend on one in another ring, such as the mapping of its code. That one was written
 * earlier, so a second look at the heads is sure to include it. */
static void drain(struct ff_rings *rings)
{
    struct ff_ring *first = rings->all.items, *end = first + rings->all.count;
    size_t behind = 0;
    int64_t now = ff_now(CLOCK_MONOTONIC);
    for (struct ff_ring *ring = first; ring < end; ring++) {
        ring->due = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
        behind += ring->due != ring->tail;
    }
    for (struct ff_ring *ring = first; ring < end; ring++) {
        ring->head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
        ring->full = ring->head - ring->tail > rings->size / 4 * 3;
    }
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
    for (struct ff_ring *ring = first; ring < end; ring++)
        if (ring->full)
            note_overflow(&rings->queue, ring, now);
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
static int map_all(struct ff_rings *rings, int cpus, size_t room)
{
    size_t watermark = rings->size - FF_MIN(room, rings->size / 4 * 3);
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                   .config = PERF_COUNT_SW_DUMMY,
                                   .disabled = 1,
                                   .exclude_kernel = 1,
                                   .exclude_hv = 1,
                                   .use_clockid = 1,
                                   .clockid = CLOCK_MONOTONIC,
                                   .watermark = 1,
                                   .wakeup_watermark = (uint32_t)watermark};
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

bool ff_rings_open(struct ff_rings *rings, size_t room, struct ff_error *err)
{
    *rings = (struct ff_rings){.lock = PTHREAD_MUTEX_INITIALIZER, .size = MIN_RING};
    size_t cpus = (size_t)FF_MAX(sysconf(_SC_NPROCESSORS_CONF), 1);
    if (!FF_RESERVE(rings->all, cpus))
        return ff_fail_memory(err);
    while ((rings->size < room && rings->size < MAX_RING) ||
           (rings->size < ROOMY_RING && rings->size * 2 * cpus <= MAX_IN_ROOMY_RINGS))
        rings->size *= 2;
    while (rings->size * cpus > FF_MAX_IN_ALL_RINGS)
        rings->size /= 2;
    for (int cause; (cause = map_all(rings, (int)cpus, room)); rings->size /= 2) {
        unmap_all(rings);
        if ((cause != EPERM && cause != ENOMEM) || rings->size <= LEAST_RING)
            return ff_fail(err, "cannot map the sample buffers: %s", strerror(cause)) ||
                   (cause == EPERM && ff_way_out(err, "raise `ulimit -l`, or use --engine ptrace"));
    }
    start_reader(rings);
    return true;
}

struct ff_ring_records ff_rings_take(struct ff_rings *rings)
{
    struct ff_ring_records spare = rings->batch;
    pthread_mutex_lock(&rings->lock);
    drain(rings);
    rings->batch = rings->queue;
    size_t enough = MIN_QUEUE;
    while (enough < rings->batch.len + rings->batch.len / 4)
        enough *= 2;
    if (spare.capacity > enough)
        resize(&spare, enough);
    rings->queue = (struct ff_ring_records){.data = spare.data, .capacity = spare.capacity};
    pthread_mutex_unlock(&rings->lock);
    return rings->batch;
}

static void free_records(struct ff_ring_records *records)
{
    if (records->data)
        munmap(records->data, records->capacity);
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
    free_records(&rings->queue);
    free_records(&rings->batch);
    *rings = (struct ff_rings){0};
}
