/* Block N has the records that start in the Nth stretch of the file. Only the block before it can
 * say for certain where the first of them is. So a thread that reads ahead guesses, and a block
 * whose guess turns out wrong is read again. */
#include "filters/read/perf_data/blocks.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/array.h"
#include "os/mapping.h"

enum { STRETCH = 512 << 10, MAX_RECORD = 64 << 10 };
/* More readers than these would outrun the thread that takes the records. Most bytes of a mapped
 * file never reach that thread. */
enum { FEW_HELPERS = 3, MAX_HELPERS = 7 };
/* How many blocks may be read ahead. Those of a mapped file are small, and soon used up. */
enum { FEW_AHEAD = 8, MAX_AHEAD = 24 };
/* A mapped file leaves memory again in steps of this size. */
enum { DROPPED_TOGETHER = 8 << 20 };

#define UNKNOWN UINT64_MAX

struct ff_perf_data_blocks {
    const struct ff_perf_data_file *file;
    uint64_t start, end, count, ahead;
    struct perf_event_attr layout;
    /* Or NULL. Stacks are most of a file that has them, and only a few words of each are wanted. */
    struct ff_file_mapping *mapping;

    /* These belong to the thread that takes the blocks. */
    uint64_t expected;               /* the offset of the next record */
    struct ff_perf_data_block *held; /* latest first */
    size_t held_count;
    pthread_t helpers[MAX_HELPERS];
    unsigned helper_count;

    pthread_mutex_t lock;
    pthread_cond_t has_room, has_block;
    uint64_t claimed, taken;    /* how many blocks have been begun, and given out */
    uint64_t dropped, released; /* offsets, up to which the mapping is out of memory and unused */
    struct ff_perf_data_block *ready[MAX_AHEAD], *spare;
    bool closing, failed;
};

/* The part of the file that is at hand: all of the mapping, or what has been read into a block. */
struct window {
    uint64_t offset;
    struct ff_span bytes;
    bool is_mapping, shrank;
};

/* The bytes from `offset` on: at least `want`, unless the records end first. */
static struct ff_span look_at(const struct ff_perf_data_blocks *self, struct window *window,
                              uint64_t offset, size_t want)
{
    uint64_t from = window->offset + window->bytes.len, to = FF_MIN(offset + want, self->end);
    if (from < to && !window->shrank) {
        size_t got = ff_perf_data_file_read(
            self->file, (char *)window->bytes.ptr + window->bytes.len, from, to - from);
        window->bytes.len += got;
        window->shrank = from + got < to;
    }
    return ff_span_from(window->bytes, offset - window->offset);
}

/* Where a run of plausible records starts that lasts to the end of `bytes`; or FF_NOT_FOUND. A
 * short run is no evidence: the unused part of a stack copy often holds older records. */
static size_t guess_start(struct ff_span bytes)
{
    enum { ALIGNMENT = 8 };
    size_t steps_left = STRETCH / ALIGNMENT;
    for (size_t start = 0; start < MAX_RECORD && start + ALIGNMENT <= bytes.len; start += ALIGNMENT)
        for (size_t at = start; steps_left; steps_left--) {
            if (at + sizeof(struct ff_perf_record) > bytes.len)
                return start;
            const struct ff_perf_record *record = (const void *)(bytes.ptr + at);
            size_t size = record->size;
            if (!ff_perf_is_plausible(record) || size % ALIGNMENT)
                break;
            ff_prefetch(bytes.ptr + at + 2 * size);
            ff_prefetch(bytes.ptr + at + 3 * size);
            at += size;
        }
    return FF_NOT_FOUND;
}

/* The mapping may be changing, so the header that was checked is the one that is kept. */
static size_t copy_from_mapping(const struct ff_perf_data_blocks *self,
                                struct ff_perf_record header, const char *bytes, char *into)
{
    /* The word that says how much stack the next sample has, and the one after it up to its stack.
     */
    enum { CACHE_LINE = 64, USUAL_HEAD = 448 };
    for (size_t at = 0; at < USUAL_HEAD; at += CACHE_LINE)
        ff_prefetch(bytes + 2 * (size_t)header.size - 2 * sizeof(uint64_t) + at);
    if (header.type == PERF_RECORD_SAMPLE)
        ff_perf_copy_without_stack(&self->layout, bytes, &header,
                                   ff_file_mapping_bytes(self->mapping), into);
    else
        memcpy(into, bytes, header.size);
    memcpy(into, &header, sizeof header);
    return header.size;
}

static enum ff_perf_data_state add_record(const struct ff_perf_data_blocks *self,
                                          struct ff_perf_data_block *block, struct window *window)
{
    struct ff_perf_record header;
    struct ff_span rest = look_at(self, window, block->end, sizeof header);
    if (rest.len < sizeof header)
        return FF_PERF_DATA_CUT;
    header = *(const volatile struct ff_perf_record *)rest.ptr;
    if (!ff_perf_is_plausible(&header))
        return FF_PERF_DATA_DAMAGED;
    rest = look_at(self, window, block->end, header.size);
    if (rest.len < header.size)
        return FF_PERF_DATA_CUT;
    if (window->is_mapping) {
        if (!ff_buf_reserve(&block->buffer, block->records.len + header.size))
            return FF_PERF_DATA_CUT;
        block->records.ptr = block->buffer.data;
    } else if (!block->records.len) {
        block->records.ptr = rest.ptr;
    }
    char *copy = (char *)block->records.ptr + block->records.len;
    if (!window->is_mapping && copy != rest.ptr)
        memmove(copy, rest.ptr, header.size);
    block->records.len +=
        window->is_mapping ? copy_from_mapping(self, header, rest.ptr, copy) : header.size;
    uint64_t span = header.size + ff_perf_tail_size((const void *)copy);
    uint64_t room = self->end - block->end;
    block->end += FF_MIN(span, room);
    return span > room ? FF_PERF_DATA_CUT : FF_PERF_DATA_SOUND;
}

static void fill_from(const struct ff_perf_data_blocks *self, struct ff_perf_data_block *block,
                      uint64_t first, uint64_t start, struct window window)
{
    uint64_t limit = FF_MIN(first + STRETCH, self->end);
    struct ff_span stretch = look_at(self, &window, first, STRETCH);
    if (start == UNKNOWN) {
        size_t guess = guess_start(ff_span_head(stretch, STRETCH));
        start = guess == FF_NOT_FOUND ? UNKNOWN : first + guess;
    }
    *block = (struct ff_perf_data_block){
        .records = FF_SPAN(""), .start = start, .end = start, .buffer = block->buffer};
    while (block->end < limit && !block->state)
        block->state = add_record(self, block, &window);
    block->shrank = window.shrank;
}

/* `start` is the offset of the first record, or UNKNOWN, which it stays if there is no good guess.
 * A mapping shows zeros where the file has shrunk, so any trouble is looked into by reading. False
 * if memory ran out. */
static bool fill(const struct ff_perf_data_blocks *self, struct ff_perf_data_block *block,
                 uint64_t number, uint64_t start)
{
    uint64_t first = self->start + number * STRETCH;
    if (self->mapping && !ff_perf_data_blocks_lost(self)) {
        fill_from(self, block, first, start,
                  (struct window){.bytes = ff_perf_data_blocks_mapped(self), .is_mapping = true});
        if (!block->state && !ff_perf_data_blocks_lost(self))
            return true;
    }
    if (!ff_buf_reserve(&block->buffer, STRETCH + MAX_RECORD))
        return false;
    fill_from(self, block, first, start,
              (struct window){.offset = first, .bytes = {block->buffer.data, 0}});
    return true;
}

static bool may_read_ahead(const struct ff_perf_data_blocks *self)
{
    return self->claimed < FF_MIN(self->count, self->taken + self->ahead) && !self->failed;
}

static void free_block(struct ff_perf_data_block *block)
{
    if (block)
        ff_buf_free(&block->buffer);
    free(block);
}

/* Call it with the lock held, which it gives up while it reads. */
static void read_block(struct ff_perf_data_blocks *self, uint64_t start)
{
    uint64_t number = self->claimed++;
    struct ff_perf_data_block *block = self->spare;
    if (block)
        self->spare = block->next;
    uint64_t dropped = self->dropped, unused = self->released - FF_MIN(dropped, self->released);
    unused = self->mapping ? unused - unused % DROPPED_TOGETHER : 0;
    self->dropped += unused;
    pthread_mutex_unlock(&self->lock);
    if (unused)
        ff_file_mapping_drop(self->mapping, dropped, unused);
    block = block ? block : calloc(1, sizeof *block);
    if (block && !fill(self, block, number, start)) {
        free_block(block);
        block = NULL;
    }
    pthread_mutex_lock(&self->lock);
    self->ready[number % MAX_AHEAD] = block;
    self->failed |= !block;
    pthread_cond_signal(&self->has_block);
}

static void *help(void *context)
{
    struct ff_perf_data_blocks *self = context;
    pthread_mutex_lock(&self->lock);
    while (!self->closing && self->claimed < self->count) {
        if (may_read_ahead(self))
            read_block(self, UNKNOWN);
        else
            pthread_cond_wait(&self->has_room, &self->lock);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

struct ff_perf_data_blocks *ff_perf_data_blocks_open(const struct ff_perf_data_file *file,
                                                     uint64_t start, uint64_t end,
                                                     const struct perf_event_attr *layout,
                                                     unsigned threads)
{
    struct ff_perf_data_blocks *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    *self = (struct ff_perf_data_blocks){.file = file,
                                         .start = start,
                                         .end = end,
                                         .count = (end - start + STRETCH - 1) / STRETCH,
                                         .expected = start,
                                         .lock = PTHREAD_MUTEX_INITIALIZER,
                                         .has_room = PTHREAD_COND_INITIALIZER,
                                         .has_block = PTHREAD_COND_INITIALIZER};
    if (layout && !file->memory && self->count > 1) {
        self->layout = *layout;
        self->mapping = ff_file_mapping_open(file->fd, end);
    }
    self->ahead = self->mapping ? MAX_AHEAD : FEW_AHEAD;
    unsigned useful = self->mapping ? MAX_HELPERS : FEW_HELPERS;
    unsigned wanted = self->count > FEW_AHEAD ? FF_MIN(threads - 1, useful) : 0;
    while (self->helper_count < wanted &&
           pthread_create(&self->helpers[self->helper_count], NULL, help, self) == 0)
        self->helper_count++;
    return self;
}

/* Reads blocks itself rather than wait for one. */
static struct ff_perf_data_block *take_ready(struct ff_perf_data_blocks *self)
{
    pthread_mutex_lock(&self->lock);
    struct ff_perf_data_block **slot = &self->ready[self->taken % MAX_AHEAD];
    while (!*slot && !self->failed) {
        if (may_read_ahead(self))
            read_block(self, self->claimed == self->taken ? self->expected : UNKNOWN);
        else
            pthread_cond_wait(&self->has_block, &self->lock);
    }
    struct ff_perf_data_block *block = *slot;
    *slot = NULL;
    /* Waking a thread is slow, so the helpers sleep until there is much for them to do. */
    if (self->claimed - ++self->taken <= self->ahead / 2)
        pthread_cond_broadcast(&self->has_room);
    pthread_mutex_unlock(&self->lock);
    return block;
}

struct ff_perf_data_block *ff_perf_data_blocks_next(struct ff_perf_data_blocks *self)
{
    uint64_t number = self->taken;
    struct ff_perf_data_block *block = take_ready(self);
    if (!block)
        return NULL;
    if (block->start != self->expected && !fill(self, block, number, self->expected)) {
        free_block(block);
        return NULL;
    }
    self->expected = block->end;
    block->next = self->held;
    self->held = block;
    self->held_count++;
    return block;
}

void ff_perf_data_blocks_release(struct ff_perf_data_blocks *self, uint64_t time, const char *stack)
{
    if (self->held_count < 2)
        return;
    pthread_mutex_lock(&self->lock);
    self->released = self->held->start;
    for (struct ff_perf_data_block **link = &self->held->next, *block; (block = *link);) {
        if (block->newest >= time) {
            self->released = block->start;
            link = &block->next;
            continue;
        }
        *link = block->next;
        block->next = self->spare;
        self->spare = block;
        self->held_count--;
    }
    if (stack)
        self->released =
            FF_MIN(self->released, (uint64_t)(stack - ff_file_mapping_bytes(self->mapping)));
    pthread_mutex_unlock(&self->lock);
}

struct ff_span ff_perf_data_blocks_mapped(const struct ff_perf_data_blocks *self)
{
    return self->mapping ? (struct ff_span){ff_file_mapping_bytes(self->mapping), self->end}
                         : FF_SPAN("");
}

bool ff_perf_data_blocks_lost(const struct ff_perf_data_blocks *self)
{
    return self->mapping && ff_file_mapping_lost(self->mapping);
}

size_t ff_perf_data_blocks_held(const struct ff_perf_data_blocks *self)
{
    return self->held_count * STRETCH;
}

static void free_list(struct ff_perf_data_block *block)
{
    for (struct ff_perf_data_block *next; block; block = next) {
        next = block->next;
        free_block(block);
    }
}

void ff_perf_data_blocks_close(struct ff_perf_data_blocks *self)
{
    if (!self)
        return;
    pthread_mutex_lock(&self->lock);
    self->closing = true;
    pthread_cond_broadcast(&self->has_room);
    pthread_mutex_unlock(&self->lock);
    for (unsigned i = 0; i < self->helper_count; i++)
        pthread_join(self->helpers[i], NULL);
    for (size_t i = 0; i < MAX_AHEAD; i++)
        free_block(self->ready[i]);
    ff_file_mapping_close(self->mapping);
    free_list(self->held);
    free_list(self->spare);
    pthread_mutex_destroy(&self->lock);
    pthread_cond_destroy(&self->has_room);
    pthread_cond_destroy(&self->has_block);
    free(self);
}
