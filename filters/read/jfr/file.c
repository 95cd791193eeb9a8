#include "filters/read/jfr/file.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/parallel.h"
#include "os/file_copy.h"

/* No further JFR chunk is taken while those in memory are this large. */
enum { MAX_HELD = 256 << 20, READ_STEP = 1 << 20, SHARED_STEP = 4 << 20 };

struct job {
    struct ff_source *source;
    const struct ff_jfr_visitor *visitor;
    const struct ff_diag *diag;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    unsigned threads, lanes;
    size_t taken, surveyed; /* JFR chunks */
    size_t held;            /* bytes */
    bool done;
    const char *fault; /* the first in the file */
    uint64_t fault_offset;
};

/* The buffer grows as data arrives, since the size in a damaged header may be far too large. */
static void copy_jfr_chunk(struct ff_source *source, struct ff_jfr_chunk *jfr_chunk,
                           struct ff_buf *buffer)
{
    buffer->len = 0;
    for (size_t got = 1; got && buffer->len < jfr_chunk->size; buffer->len += got) {
        size_t step = FF_MIN(jfr_chunk->size - buffer->len, READ_STEP);
        got = ff_buf_reserve(buffer, step)
                  ? ff_source_read(source, buffer->data + buffer->len, step)
                  : 0;
    }
    if (buffer->len < jfr_chunk->size)
        ff_jfr_fault(jfr_chunk, buffer->failed ? "out of memory" : "it is cut off");
    jfr_chunk->bytes = ff_buf_view(buffer);
}

struct copying {
    int fd;
    char *into;
    size_t size;
    atomic_size_t next;
    atomic_bool cut;
};

static void copy_steps(void *context, unsigned thread)
{
    (void)thread;
    struct copying *copying = context;
    for (size_t at; (at = atomic_fetch_add(&copying->next, SHARED_STEP)) < copying->size;) {
        size_t step = FF_MIN(copying->size - at, SHARED_STEP);
        if (ff_read_at(copying->fd, copying->into + at, step, at) < step)
            copying->cut = true;
    }
}

/* A file that is one large JFR chunk is read by all threads. False if it is left to the source. */
static bool copy_whole_file(const struct job *job, struct ff_jfr_chunk *jfr_chunk,
                            struct ff_buf *buffer)
{
    const struct ff_source *source = job->source;
    unsigned threads = (unsigned)FF_MIN(job->threads, jfr_chunk->size / SHARED_STEP);
    if (source->file < 0 || jfr_chunk->offset || jfr_chunk->size != source->size ||
        !jfr_chunk->finished || !threads || !ff_buf_reserve(buffer, jfr_chunk->size))
        return false;
    struct copying copying = {.fd = source->file, .into = buffer->data, .size = jfr_chunk->size};
    ff_parallel(threads, copy_steps, &copying);
    jfr_chunk->bytes = (struct ff_span){buffer->data, copying.size};
    return !copying.cut;
}

static bool take_jfr_chunk(struct job *job, struct ff_jfr_chunk *jfr_chunk, struct ff_buf *buffer)
{
    struct ff_source *source = job->source;
    while (!job->done && job->held >= MAX_HELD)
        pthread_cond_wait(&job->changed, &job->lock);
    if (job->done || !ff_source_peek(source, 1).len)
        return false;
    *jfr_chunk = (struct ff_jfr_chunk){.offset = source->offset};
    ff_jfr_read_header(jfr_chunk, ff_source_peek(source, FF_JFR_HEADER_SIZE));
    bool is_all = !jfr_chunk->fault && copy_whole_file(job, jfr_chunk, buffer);
    if (!jfr_chunk->fault && !is_all)
        copy_jfr_chunk(source, jfr_chunk, buffer);
    job->held += jfr_chunk->bytes.len;
    /* A JVM that is running or was killed leaves events that no checkpoint covers yet. */
    job->done = jfr_chunk->fault || is_all ||
                (!jfr_chunk->finished &&
                 !ff_span_equal(ff_span_head(ff_source_peek(source, 4), 4), FF_SPAN(FF_JFR_MAGIC)));
    jfr_chunk->last = job->done || !ff_source_peek(source, 1).len;
    return true;
}

static void survey_in_turn(struct job *job, unsigned lane, struct ff_jfr_chunk *jfr_chunk,
                           size_t turn, bool sound)
{
    pthread_mutex_lock(&job->lock);
    while (job->surveyed < turn)
        pthread_cond_wait(&job->changed, &job->lock);
    pthread_mutex_unlock(&job->lock);
    if (sound && job->visitor->survey)
        job->visitor->survey(job->visitor->context, lane, jfr_chunk);
    if (sound && !jfr_chunk->finished)
        ff_warn(job->diag,
                "%s: the chunk at byte %ju was not finished; read it up to its last flush",
                job->source->name, (uintmax_t)jfr_chunk->offset);
    pthread_mutex_lock(&job->lock);
    job->surveyed++;
    pthread_cond_broadcast(&job->changed);
    pthread_mutex_unlock(&job->lock);
}

static void work(void *context, unsigned index)
{
    (void)index;
    struct job *job = context;
    struct ff_buf buffer = {0};
    struct ff_jfr_chunk jfr_chunk;
    pthread_mutex_lock(&job->lock);
    for (unsigned lane = FF_MAX_THREADS; take_jfr_chunk(job, &jfr_chunk, &buffer);) {
        lane = lane == FF_MAX_THREADS ? job->lanes++ : lane;
        size_t turn = job->taken++;
        pthread_mutex_unlock(&job->lock);
        if (!jfr_chunk.fault)
            ff_jfr_index_chunk(&jfr_chunk);
        bool sound = !jfr_chunk.fault;
        survey_in_turn(job, lane, &jfr_chunk, turn, sound);
        bool ok = sound && job->visitor->read(job->visitor->context, lane, &jfr_chunk);
        ff_jfr_free_chunk(&jfr_chunk);
        pthread_mutex_lock(&job->lock);
        if (jfr_chunk.fault && (!job->fault || jfr_chunk.offset < job->fault_offset)) {
            job->fault = jfr_chunk.fault;
            job->fault_offset = jfr_chunk.offset;
        }
        job->done |= !ok || jfr_chunk.fault;
        job->held -= jfr_chunk.bytes.len;
        pthread_cond_broadcast(&job->changed);
    }
    pthread_mutex_unlock(&job->lock);
    ff_buf_free(&buffer);
}

bool ff_jfr_read_file(struct ff_source *source, unsigned lanes, unsigned threads,
                      const struct ff_jfr_visitor *visitor, const struct ff_diag *diag,
                      struct ff_error *err)
{
    struct job job = {.source = source,
                      .visitor = visitor,
                      .diag = diag,
                      .threads = threads,
                      .lock = PTHREAD_MUTEX_INITIALIZER,
                      .changed = PTHREAD_COND_INITIALIZER};
    ff_parallel(lanes, work, &job);
    uintmax_t offset = job.fault_offset;
    if (job.fault && !offset)
        return ff_fail(err, "unreadable JFR chunk at byte 0: %s", job.fault);
    return !job.fault || ff_fail(err, "unreadable JFR chunk at byte %ju: %s", offset, job.fault) ||
           ff_way_out(err, "`head -c %ju` keeps those before it", offset);
}
