#include "base/compression/deflate.h"

#include <endian.h>
#include <libdeflate.h>
#include <stdatomic.h>
#include <zlib.h>

#include "base/array.h"
#include "base/compression/last_block.h"
#include "base/parallel.h"

enum {
    PIECE_SIZE = 512 << 10,
    MIN_PIECE_SIZE = 8 << 10,
    PIECES_FOR_A_THREAD = 4,
    MAX_BATCH_SIZE = 32 << 20,
    DEFAULT_LEVEL = 7
};

struct piece {
    struct ff_span input;
    struct ff_buf output;
    uint32_t checksum;
};

struct batch {
    const struct ff_deflate *stream;
    FF_ARRAY(struct piece) pieces;
    bool last;
    atomic_size_t next;
};

/* libdeflate always ends its stream. This clears the bit that marks the last block, and adds an
 * empty stored block, after which the next piece starts on a whole byte (RFC 1951, 3.2.4). */
static bool leave_open(struct ff_buf *deflated)
{
    enum { HEADER_BITS = 3 };
    struct ff_deflate_block block;
    if (!ff_buf_reserve(deflated, FF_DEFLATE_PADDING))
        return false;
    memset(deflated->data + deflated->len, 0, FF_DEFLATE_PADDING);
    if (!ff_find_last_block(ff_buf_view(deflated), &block))
        return false;
    deflated->data[block.start / 8] &= (char)~(1 << block.start % 8);
    /* The header is all zeros, like the padding that it may fit in. */
    if (block.end + HEADER_BITS > deflated->len * 8)
        ff_buf_byte(deflated, 0);
    ff_buf_add(deflated, "\0\0\xff\xff", 4);
    return !deflated->failed;
}

static bool deflate_piece(struct libdeflate_compressor *compressor, enum ff_deflate_format format,
                          struct piece *piece, bool last)
{
    struct ff_span input = piece->input;
    size_t room = libdeflate_deflate_compress_bound(compressor, input.len);
    if (!ff_buf_reserve(&piece->output, room))
        return false;
    piece->output.len =
        libdeflate_deflate_compress(compressor, input.ptr, input.len, piece->output.data, room);
    piece->checksum = format == FF_DEFLATE_GZIP ? libdeflate_crc32(0, input.ptr, input.len)
                                                : libdeflate_adler32(1, input.ptr, input.len);
    return last || leave_open(&piece->output);
}

static void work(void *context, unsigned thread)
{
    (void)thread;
    struct batch *batch = context;
    const struct ff_deflate *stream = batch->stream;
    struct libdeflate_compressor *compressor =
        libdeflate_alloc_compressor(stream->level ? stream->level : DEFAULT_LEVEL);
    for (size_t i; (i = batch->next++) < batch->pieces.count;)
        batch->pieces.items[i].output.failed =
            !compressor || !deflate_piece(compressor, stream->format, &batch->pieces.items[i],
                                          batch->last && i + 1 == batch->pieces.count);
    libdeflate_free_compressor(compressor);
}

static void put_header(struct ff_deflate *stream, struct ff_buf *output)
{
    bool gzip = stream->format == FF_DEFLATE_GZIP;
    ff_buf_span(output, gzip ? FF_SPAN("\x1f\x8b\x08\0\0\0\0\0\0\x03") : FF_SPAN("\x78\x9c"));
    stream->checksum = gzip ? 0 : 1;
}

static void put_piece(struct ff_deflate *stream, const struct piece *piece, struct ff_buf *output)
{
    ff_buf_span(output, ff_buf_view(&piece->output));
    z_off_t size = (z_off_t)piece->input.len;
    stream->checksum = (uint32_t)(stream->format == FF_DEFLATE_GZIP
                                      ? crc32_combine(stream->checksum, piece->checksum, size)
                                      : adler32_combine(stream->checksum, piece->checksum, size));
    stream->done += piece->input.len;
}

static void put_trailer(const struct ff_deflate *stream, struct ff_buf *output)
{
    const uint32_t gzip[] = {htole32(stream->checksum), htole32((uint32_t)stream->done)};
    const uint32_t zlib = htobe32(stream->checksum);
    if (stream->format == FF_DEFLATE_GZIP)
        ff_buf_add(output, gzip, sizeof gzip);
    else
        ff_buf_add(output, &zlib, sizeof zlib);
}

static bool add_pieces(struct batch *batch, struct ff_span input)
{
    for (size_t at = 0; at < input.len; at += PIECE_SIZE)
        if (!FF_PUSH(batch->pieces,
                     (struct piece){.input = ff_span_head(ff_span_from(input, at), PIECE_SIZE)}))
            return false;
    return true;
}

static bool add_waiting(struct batch *batch, const struct ff_deflate *stream)
{
    struct ff_span all = ff_buf_view(&stream->waiting);
    for (size_t i = 0, start = 0, end; i <= stream->breaks.count; i++, start = end) {
        end = i < stream->breaks.count ? stream->breaks.items[i] : all.len;
        if (!add_pieces(batch, ff_span_between(all.ptr + start, all.ptr + end)))
            return false;
    }
    return !stream->waiting.failed;
}

/* 0 if it is full. */
static size_t size_of_last_piece(const struct ff_deflate *stream)
{
    size_t start = stream->breaks.count ? stream->breaks.items[stream->breaks.count - 1] : 0;
    return (stream->waiting.len - start) % PIECE_SIZE;
}

static bool deflate_batch(struct ff_deflate *stream, struct batch *batch, unsigned threads,
                          struct ff_buf *output)
{
    ff_parallel((unsigned)FF_MIN(threads, batch->pieces.count), work, batch);
    if (!stream->done)
        put_header(stream, output);
    bool ok = true;
    for (size_t i = 0; i < batch->pieces.count; i++) {
        struct piece *piece = &batch->pieces.items[i];
        ok = ok && !piece->output.failed;
        put_piece(stream, piece, output);
        ff_buf_free(&piece->output);
    }
    if (batch->last)
        put_trailer(stream, output);
    return ok && !output->failed;
}

size_t ff_deflate_batch_size(unsigned threads)
{
    return FF_MIN((size_t)FF_MAX(threads, 1) * PIECES_FOR_A_THREAD * PIECE_SIZE, MAX_BATCH_SIZE);
}

bool ff_deflate_feed(struct ff_deflate *stream, struct ff_span input, bool last, unsigned threads,
                     struct ff_buf *output)
{
    struct ff_buf *waiting = &stream->waiting;
    if (!last && waiting->len + input.len <= ff_deflate_batch_size(threads)) {
        ff_buf_span(waiting, input);
        return !waiting->failed;
    }
    /* What waits is filled up to whole pieces, and the rest is deflated where it lies. At least a
     * byte stays behind, since any piece may turn out to be the last. */
    struct ff_span filling =
        ff_span_head(input, (PIECE_SIZE - size_of_last_piece(stream)) % PIECE_SIZE);
    ff_buf_span(waiting, filling);
    input = ff_span_from(input, filling.len);
    if (!last && !input.len)
        return !waiting->failed;
    size_t ready = last ? input.len : (input.len - 1) / PIECE_SIZE * PIECE_SIZE;
    struct batch batch = {.stream = stream, .last = last};
    bool ok = add_waiting(&batch, stream) && add_pieces(&batch, ff_span_head(input, ready)) &&
              (batch.pieces.count || FF_PUSH(batch.pieces, (struct piece){.input = FF_SPAN("")})) &&
              deflate_batch(stream, &batch, FF_MAX(threads, 1), output);
    free(batch.pieces.items);
    waiting->len = stream->breaks.count = 0;
    ff_buf_span(waiting, ff_span_from(input, ready));
    return ok && !waiting->failed;
}

void ff_deflate_break(struct ff_deflate *stream)
{
    if (size_of_last_piece(stream) >= MIN_PIECE_SIZE)
        stream->waiting.failed |= !FF_PUSH(stream->breaks, stream->waiting.len);
}

void ff_deflate_free(struct ff_deflate *stream)
{
    free(stream->breaks.items);
    ff_buf_free(&stream->waiting);
}
