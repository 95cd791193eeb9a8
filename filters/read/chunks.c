#include "filters/read/chunks.h"

#include <pthread.h>

#include "base/parallel.h"
#include "base/scan.h"
#include "profile/merge.h"
#include "profile/rekey.h"

enum { CHUNK_SIZE = 256 << 10, SMALL_INPUT = 4 * CHUNK_SIZE };

struct lane {
    struct ff_chunk_worker worker;
    struct ff_profile own;
    struct ff_buf buffer;
    size_t sequence;               /* of its chunk */
    size_t skip_sequence;          /* of the chunk with its first skipped line */
    FF_ARRAY(uint64_t) first_seen; /* by column: the offset of the chunk that first had it */
};

struct job {
    struct ff_read *read;
    const struct ff_chunk_parser *parser;
    struct lane *lanes;

    pthread_mutex_t lock;
    struct ff_buf carry;            /* the start of a record, left by the last chunk */
    FF_ARRAY(uint32_t) line_counts; /* by chunk */
    bool done, too_long;
};

size_t ff_whole_lines(struct ff_span text)
{
    return ff_span_last_index(text, '\n') + 1;
}

void ff_chunk_skip(struct ff_chunk_worker *worker, struct ff_span line, const char *reason)
{
    uint64_t number =
        worker->skips.count ? 0 : 1 + ff_count_lines(ff_span_between(worker->chunk.ptr, line.ptr));
    ff_skips_add(&worker->skips, number, line, reason);
}

/* Reads on until the lane's buffer holds a whole record, and leaves the rest to the next. */
static bool fill(struct job *job, struct lane *lane)
{
    struct ff_buf *buffer = &lane->buffer;
    struct ff_source *source = job->read->source;
    lane->worker.offset = source->offset - job->carry.len;
    buffer->len = 0;
    if (!ff_buf_reserve(buffer, FF_CHUNK_PADDING))
        return false;
    memset(buffer->data, '\n', FF_CHUNK_PADDING);
    buffer->len = FF_CHUNK_PADDING;
    ff_buf_span(buffer, ff_buf_view(&job->carry));
    struct ff_span text;
    size_t whole = 0;
    for (size_t more = CHUNK_SIZE; !whole; more = text.len) {
        if (!ff_buf_reserve(buffer, more + 1 + FF_CHUNK_PADDING))
            return false;
        size_t got = ff_source_read(source, buffer->data + buffer->len, more);
        buffer->len += got;
        job->done = got < more;
        if (job->done && buffer->data[buffer->len - 1] != '\n')
            buffer->data[buffer->len++] = '\n';
        text = ff_span_from(ff_buf_view(buffer), FF_CHUNK_PADDING);
        whole = job->done ? text.len : job->parser->whole_records(text);
        job->too_long = !whole && text.len >= FF_MAX_LINE;
        if (job->too_long || !text.len)
            return false;
    }
    memset(buffer->data + buffer->len, 0, FF_CHUNK_PADDING);
    job->carry.len = 0;
    ff_buf_span(&job->carry, ff_span_from(text, whole));
    lane->worker.chunk = ff_span_head(text, whole);
    lane->sequence = job->line_counts.count;
    return ff_profile_allocated(lane->worker.profile, FF_PUSH(job->line_counts, 0));
}

static void work(void *context, unsigned index)
{
    struct job *job = context;
    struct lane *lane = &job->lanes[index];
    struct ff_chunk_worker *worker = &lane->worker;
    pthread_mutex_lock(&job->lock);
    while (!job->done && fill(job, lane)) {
        pthread_mutex_unlock(&job->lock);
        if (!worker->skips.count)
            lane->skip_sequence = lane->sequence;
        job->parser->parse(worker);
        size_t lines = ff_count_lines(worker->chunk);
        while (lane->first_seen.count < worker->profile->columns.count &&
               ff_profile_allocated(worker->profile, FF_PUSH(lane->first_seen, worker->offset)))
            continue;
        pthread_mutex_lock(&job->lock);
        job->line_counts.items[lane->sequence] = (uint32_t)lines;
        job->done |= worker->profile->failure || (worker->skips.count && worker->options->strict);
    }
    job->done = true;
    ff_profile_allocated(worker->profile, !lane->buffer.failed && !job->carry.failed);
    pthread_mutex_unlock(&job->lock);
}

static uint64_t lines_before(const struct job *job, size_t sequence)
{
    uint64_t lines = job->read->source->line;
    for (size_t i = 0; i < sequence; i++)
        lines += job->line_counts.items[i];
    return lines;
}

static void gather_skips(struct job *job, struct lane *lane)
{
    struct ff_skips *all = &job->read->skips, own = lane->worker.skips;
    if (!own.count)
        return;
    own.line += lines_before(job, lane->skip_sequence);
    uint64_t count = all->count + own.count;
    if (!all->count || own.line < all->line)
        *all = own;
    all->count = count;
}

/* Where the input first has a column: the chunk, then the order of arrival within it. */
struct arrival {
    uint64_t offset;
    size_t order;
};

static int compare_arrivals(const void *a, const void *b, void *context)
{
    const struct arrival *x = (const struct arrival *)context + *(const uint32_t *)a;
    const struct arrival *y = (const struct arrival *)context + *(const uint32_t *)b;
    return x->offset != y->offset ? FF_ORDER(x->offset, y->offset) : FF_ORDER(x->order, y->order);
}

static void order_columns(struct job *job, unsigned count)
{
    struct ff_profile *profile = job->read->profile;
    struct arrival *arrivals = ff_zeroed(profile->columns.count, sizeof *arrivals);
    for (size_t id = 0; arrivals && id < profile->columns.count; id++)
        arrivals[id].offset = UINT64_MAX;
    for (struct lane *lane = job->lanes; arrivals && lane < job->lanes + count; lane++) {
        const struct ff_profile *own = lane->worker.profile;
        for (ff_column_id i = 0; i < lane->first_seen.count; i++) {
            ff_column_id id = ff_column(profile, ff_string(own, own->columns.items[i].name),
                                        ff_column_unit(own, i), true);
            if (lane->first_seen.items[i] < arrivals[id].offset)
                arrivals[id] = (struct arrival){lane->first_seen.items[i], i};
        }
    }
    ff_column_id *places =
        arrivals ? ff_ranks(profile->columns.count, compare_arrivals, arrivals) : NULL;
    if (ff_profile_allocated(profile, places))
        ff_profile_order_columns(profile, places);
    free(places);
    free(arrivals);
}

bool ff_read_chunks(struct ff_read *read, const struct ff_chunk_parser *parser, const void *shared,
                    bool in_order)
{
    struct ff_profile *profile = read->profile;
    bool small =
        read->source->ended || (read->source->file >= 0 && read->source->size < SMALL_INPUT);
    unsigned count = in_order || small ? 1 : ff_thread_count(read->options->threads), ready = 0;
    struct job job = {.read = read,
                      .parser = parser,
                      .lock = PTHREAD_MUTEX_INITIALIZER,
                      .lanes = calloc(count, sizeof *job.lanes)};
    for (; job.lanes && ready < count; ready++) {
        struct lane *lane = &job.lanes[ready];
        if (ready && !ff_profile_init(&lane->own, profile->wants, read->err))
            break;
        lane->worker = (struct ff_chunk_worker){.profile = ready ? &lane->own : profile,
                                                .options = read->options,
                                                .shared = shared,
                                                .state = calloc(1, parser->state_size)};
        if (!lane->worker.state) {
            ff_profile_free(&lane->own);
            break;
        }
    }
    if (ff_profile_allocated(profile, ready > 0))
        ff_parallel(ready, work, &job);
    for (unsigned i = 0; i < ready; i++) {
        parser->release(&job.lanes[i].worker);
        gather_skips(&job, &job.lanes[i]);
        if (i)
            ff_profile_merge(profile, &job.lanes[i].own, NULL);
    }
    if (ready > 1 && profile->columns.count > 1 && !profile->failure &&
        !ff_profile_is_diff(profile))
        order_columns(&job, ready);
    if (job.too_long)
        ff_fail(read->err, "the line or sample at line %ju is longer than the limit of %zu MiB",
                (uintmax_t)lines_before(&job, job.line_counts.count) + 1, FF_MAX_LINE >> 20);
    for (unsigned i = 0; i < ready; i++) {
        free(job.lanes[i].worker.state);
        free(job.lanes[i].first_seen.items);
        ff_buf_free(&job.lanes[i].buffer);
        ff_profile_free(&job.lanes[i].own);
    }
    free(job.lanes);
    free(job.line_counts.items);
    ff_buf_free(&job.carry);
    return !job.too_long;
}
