#include "base/pieces.h"

#include "base/parallel.h"

enum { PIECES_A_THREAD = 2, BUFFER_SIZE = 3 * FF_PIECE_SIZE };

struct piece {
    _Alignas(FF_CACHE_LINE) struct ff_buf buf;
    struct queue *queue;
    size_t number;
    bool ready;
};

struct queue {
    struct ff_sink *sink;
    struct ff_piece_maker maker;
    pthread_mutex_t lock;
    pthread_cond_t moved;
    size_t chosen, written, room; /* in pieces */
    bool writing, ended;
    struct piece pieces[PIECES_A_THREAD * FF_MAX_THREADS];
};

/* Only the first piece that is not yet written may be. */
static void write_out(struct piece *piece)
{
    struct ff_sink *sink = piece->queue->sink;
    sink->buf.failed |= piece->buf.failed;
    if (!sink->buf.failed)
        ff_sink_write(sink, piece->buf.data, piece->buf.len);
    piece->buf.len = 0;
    piece->buf.failed = sink->buf.failed;
}

static void drain(struct ff_buf *buf)
{
    struct piece *piece = (struct piece *)buf;
    struct queue *queue = piece->queue;
    pthread_mutex_lock(&queue->lock);
    while (queue->written < piece->number)
        pthread_cond_wait(&queue->moved, &queue->lock);
    pthread_mutex_unlock(&queue->lock);
    write_out(piece);
}

/* One thread writes all that is ready, so that the others can go on making pieces. */
static void write_ready(struct queue *queue)
{
    queue->writing = true;
    for (struct piece *next; (next = &queue->pieces[queue->written % queue->room])->ready;) {
        pthread_mutex_unlock(&queue->lock);
        write_out(next);
        ff_lock_soon(&queue->lock);
        next->ready = false;
        queue->ended |= next->buf.failed;
        queue->written++;
        pthread_cond_broadcast(&queue->moved);
    }
    queue->writing = false;
}

static void work(void *context, unsigned lane)
{
    struct queue *queue = context;
    pthread_mutex_lock(&queue->lock);
    for (;;) {
        while (queue->chosen - queue->written == queue->room)
            pthread_cond_wait(&queue->moved, &queue->lock);
        queue->ended = queue->ended || !queue->maker.choose(queue->maker.context, lane);
        if (queue->ended)
            break;
        struct piece *piece = &queue->pieces[queue->chosen % queue->room];
        piece->number = queue->chosen++;
        pthread_mutex_unlock(&queue->lock);
        if (ff_buf_reserve(&piece->buf, BUFFER_SIZE))
            queue->maker.make(queue->maker.context, lane, &piece->buf);
        ff_lock_soon(&queue->lock);
        piece->ready = true;
        if (!queue->writing)
            write_ready(queue);
    }
    pthread_mutex_unlock(&queue->lock);
}

void ff_sink_write_pieces(struct ff_sink *sink, struct ff_piece_maker maker, double size)
{
    unsigned threads = (unsigned)FF_MIN(sink->threads, size / BUFFER_SIZE);
    if (threads <= 1) {
        while (!sink->buf.failed && maker.choose(maker.context, 0))
            maker.make(maker.context, 0, &sink->buf);
        return;
    }
    struct queue queue = {.sink = sink,
                          .maker = maker,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .moved = PTHREAD_COND_INITIALIZER,
                          .room = PIECES_A_THREAD * (size_t)threads};
    for (size_t i = 0; i < queue.room; i++)
        queue.pieces[i] = (struct piece){.buf.drain = drain, .queue = &queue};
    ff_parallel(threads, work, &queue);
    for (size_t i = 0; i < queue.room; i++)
        ff_buf_free(&queue.pieces[i].buf);
}
