#include "base/gzip.h"

#include <endian.h>
#include <stdatomic.h>

#define ZLIB_CONST
#include <zlib.h>

#include "base/parallel.h"

enum {
    PIECE_SIZE = 128 << 10,
    WINDOW_SIZE = 32 << 10,
    PIECES_IN_A_BATCH = 32,
    /* Most files end within the first batch and get zlib's default level. The rest of a large one
     * gets a level that is twice as fast and about 6% larger. */
    FIRST_LEVEL = 6,
    LATER_LEVEL = 4,
};

struct batch {
    const struct ff_gzip *gzip;
    size_t size, count;
    bool last;
    atomic_size_t next;
    struct piece {
        struct ff_buf output;
        uLong checksum;
        size_t size;
    } pieces[PIECES_IN_A_BATCH];
};

static void deflate_piece(struct batch *batch, size_t index)
{
    struct piece *piece = &batch->pieces[index];
    size_t start = batch->gzip->dictionary_size + index * PIECE_SIZE,
           known = FF_MIN(start, WINDOW_SIZE);
    const Bytef *input = (const Bytef *)ff_buf_view(&batch->gzip->waiting).ptr + start;
    piece->size = FF_MIN(batch->size - index * PIECE_SIZE, PIECE_SIZE);
    piece->checksum = crc32_z(0, input, piece->size);
    z_stream stream = {.next_in = input, .avail_in = (uInt)piece->size};
    if (deflateInit2(&stream, batch->gzip->done ? LATER_LEVEL : FIRST_LEVEL, Z_DEFLATED, -MAX_WBITS,
                     8, Z_DEFAULT_STRATEGY) != Z_OK) {
        piece->output.failed = true;
        return;
    }
    deflateSetDictionary(&stream, input - known, (uInt)known);
    /* The bound leaves out the empty block that ends a piece on a whole byte. */
    size_t room = deflateBound(&stream, piece->size) + 16;
    if (ff_buf_reserve(&piece->output, room)) {
        stream.next_out = (Bytef *)piece->output.data;
        stream.avail_out = (uInt)room;
        deflate(&stream, batch->last && index + 1 == batch->count ? Z_FINISH : Z_SYNC_FLUSH);
        piece->output.len = room - stream.avail_out;
    }
    deflateEnd(&stream);
}

static void work(void *context, unsigned thread)
{
    (void)thread;
    struct batch *batch = context;
    for (size_t index; (index = batch->next++) < batch->count;)
        deflate_piece(batch, index);
}

static bool deflate_waiting(struct ff_gzip *gzip, bool last, unsigned threads,
                            struct ff_buf *output)
{
    static const char header[] = {0x1f, (char)0x8b, Z_DEFLATED, 0, 0, 0, 0, 0, 0, 3};
    if (!gzip->done)
        ff_buf_add(output, header, sizeof header);
    struct batch batch = {
        .gzip = gzip, .size = gzip->waiting.len - gzip->dictionary_size, .last = last};
    batch.count = FF_MAX((batch.size + PIECE_SIZE - 1) / PIECE_SIZE, 1);
    ff_parallel((unsigned)FF_MIN(FF_MAX(threads, 1), batch.count), work, &batch);
    bool ok = true;
    for (struct piece *piece = batch.pieces; piece < batch.pieces + batch.count; piece++) {
        ok = ok && !piece->output.failed;
        ff_buf_span(output, ff_buf_view(&piece->output));
        ff_buf_free(&piece->output);
        gzip->checksum =
            (uint32_t)crc32_combine(gzip->checksum, piece->checksum, (z_off_t)piece->size);
    }
    gzip->done += batch.size;
    if (last) {
        const uint32_t trailer[] = {htole32(gzip->checksum), htole32((uint32_t)gzip->done)};
        ff_buf_add(output, trailer, sizeof trailer);
    } else {
        memmove(gzip->waiting.data, gzip->waiting.data + gzip->waiting.len - WINDOW_SIZE,
                WINDOW_SIZE);
        gzip->waiting.len = gzip->dictionary_size = WINDOW_SIZE;
    }
    return ok && !output->failed;
}

bool ff_gzip_feed(struct ff_gzip *gzip, struct ff_span input, bool last, unsigned threads,
                  struct ff_buf *output)
{
    while (input.len) {
        size_t room = PIECES_IN_A_BATCH * PIECE_SIZE - (gzip->waiting.len - gzip->dictionary_size);
        if (!room && !deflate_waiting(gzip, false, threads, output))
            return false;
        ff_buf_span(&gzip->waiting, ff_span_head(input, room));
        input = ff_span_from(input, FF_MIN(room, input.len));
        if (gzip->waiting.failed)
            return false;
    }
    return !last || deflate_waiting(gzip, true, threads, output);
}

void ff_gzip_free(struct ff_gzip *gzip)
{
    ff_buf_free(&gzip->waiting);
}
