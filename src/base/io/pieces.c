#include "base/io/pieces.h"

#include "base/parallel.h"
#include "base/stages.h"

enum { BUFFER_SIZE = 3 * FF_PIECE_SIZE };

struct piece {
    _Alignas(FF_CACHE_LINE) struct ff_buf buf;
    struct queue *queue;
    size_t number;
};

struct queue {
    struct ff_sink *sink;
    struct ff_piece_maker maker;
    size_t chosen;
    struct piece pieces[FF_MAX_THREADS]; /* by lane */

    pthread_mutex_t lock;
    pthread_cond_t moved;
    size_t written;
    bool failed;
};

static void write_out(struct piece *piece)
{
    struct ff_sink *sink = piece->queue->sink;
    sink->buf.failed |= piece->buf.failed;
    if (!sink->buf.failed)
        ff_sink_write(sink, piece->buf.data, piece->buf.len);
    piece->buf.len = 0;
    piece->buf.failed = sink->buf.failed;
}

/* A piece that fills its buffer waits until those before it are written. */
static void drain(struct ff_buf *buf)
{
    struct piece *piece = (struct piece *)buf;
    struct queue *queue = piece->queue;
    pthread_mutex_lock(&queue->lock);
    for (unsigned round = 0; queue->written < piece->number; round++)
        ff_wait_briefly(&queue->moved, &queue->lock, round);
    pthread_mutex_unlock(&queue->lock);
    write_out(piece);
}

static bool choose(void *context, unsigned lane)
{
    struct queue *queue = context;
    queue->pieces[lane].number = queue->chosen++;
    ff_lock_soon(&queue->lock);
    bool failed = queue->failed;
    pthread_mutex_unlock(&queue->lock);
    return !failed && queue->maker.choose(queue->maker.context, lane);
}

static void make(void *context, unsigned lane)
{
    struct queue *queue = context;
    if (ff_buf_reserve(&queue->pieces[lane].buf, BUFFER_SIZE))
        queue->maker.make(queue->maker.context, lane, &queue->pieces[lane].buf);
}

/* Goes on after a failure, since later pieces may be waiting in drain(). */
static bool finish(void *context, unsigned lane)
{
    struct queue *queue = context;
    write_out(&queue->pieces[lane]);
    ff_lock_soon(&queue->lock);
    queue->failed = queue->pieces[lane].buf.failed;
    queue->written++;
    pthread_cond_broadcast(&queue->moved);
    pthread_mutex_unlock(&queue->lock);
    return true;
}

void ff_sink_write_pieces(struct ff_sink *sink, struct ff_piece_maker maker, double size)
{
    unsigned threads = FF_MIN(sink->threads, FF_MAX_THREADS / FF_LANES_FOR_A_THREAD);
    threads = (unsigned)FF_MIN(threads, size / BUFFER_SIZE);
    if (threads <= 1) {
        while (!sink->buf.failed && maker.choose(maker.context, 0))
            maker.make(maker.context, 0, &sink->buf);
        return;
    }
    struct queue queue = {.sink = sink,
                          .maker = maker,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .moved = PTHREAD_COND_INITIALIZER};
    for (size_t i = 0; i < FF_MAX_THREADS; i++)
        queue.pieces[i] = (struct piece){.buf.drain = drain, .queue = &queue};
    ff_run_stages(&(struct ff_stages){choose, make, finish, &queue}, threads);
    for (size_t i = 0; i < FF_MAX_THREADS; i++)
        ff_buf_free(&queue.pieces[i].buf);
}
