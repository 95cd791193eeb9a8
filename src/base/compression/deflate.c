#include "base/compression/deflate.h"

#include <endian.h>
#include <libdeflate.h>
#include <stdatomic.h>

#define ZLIB_CONST
#include <zlib.h>

#include "base/array.h"
#include "base/parallel.h"

enum { PIECE_SIZE = 512 << 10, PIECES_FOR_A_THREAD = 4, MAX_WAITING = 32 << 20, DEFAULT_LEVEL = 7 };

struct piece {
    struct ff_span input;
    struct ff_buf output;
    uint32_t checksum;
};

struct batch {
    const struct ff_deflate *stream;
    struct piece *pieces;
    size_t count;
    bool last;
    atomic_size_t next;
};

/* In bits from the start of the deflated data. */
struct block {
    size_t start, end;
};

/* Blocks do not say how long they are, so only inflating them finds the last one. */
static bool find_last_block(struct ff_span deflated, struct block *block)
{
    enum { UNUSED_BITS = 63, IN_LAST_BLOCK = 64, AT_END_OF_BLOCK = 128, SCRATCH_SIZE = 256 << 10 };
    Bytef *scratch = malloc(SCRATCH_SIZE);
    z_stream z = {.next_in = (const Bytef *)deflated.ptr, .avail_in = (uInt)deflated.len};
    bool ok = scratch && inflateInit2(&z, -MAX_WBITS) == Z_OK, found = false;
    for (*block = (struct block){0}; ok && !found;) {
        z.next_out = scratch;
        z.avail_out = SCRATCH_SIZE;
        ok = inflate(&z, Z_BLOCK) == Z_OK;
        if (ok && (z.data_type & AT_END_OF_BLOCK)) {
            *block = (struct block){block->end, z.total_in * 8 - (z.data_type & UNUSED_BITS)};
            found = z.data_type & IN_LAST_BLOCK;
        }
    }
    inflateEnd(&z);
    free(scratch);
    return ok;
}

/* libdeflate always ends its stream. This clears the bit that marks the last block, and adds an
 * empty stored block, after which the next piece starts on a whole byte (RFC 1951, 3.2.4). */
static bool leave_open(struct ff_buf *deflated)
{
    enum { HEADER_BITS = 3 };
    struct block block;
    if (!find_last_block(ff_buf_view(deflated), &block))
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
    for (size_t i; (i = batch->next++) < batch->count;)
        batch->pieces[i].output.failed =
            !compressor || !deflate_piece(compressor, stream->format, &batch->pieces[i],
                                          batch->last && i + 1 == batch->count);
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

static bool deflate_batch(struct ff_deflate *stream, struct ff_span input, bool last,
                          unsigned threads, struct ff_buf *output)
{
    struct batch batch = {.stream = stream, .last = last};
    batch.count = FF_MAX((input.len + PIECE_SIZE - 1) / PIECE_SIZE, 1);
    batch.pieces = ff_zeroed(batch.count, sizeof *batch.pieces);
    if (!batch.pieces)
        return false;
    for (size_t i = 0; i < batch.count; i++)
        batch.pieces[i].input = ff_span_head(ff_span_from(input, i * PIECE_SIZE), PIECE_SIZE);
    ff_parallel((unsigned)FF_MIN(threads, batch.count), work, &batch);
    if (!stream->done)
        put_header(stream, output);
    bool ok = true;
    for (size_t i = 0; i < batch.count; i++) {
        ok = ok && !batch.pieces[i].output.failed;
        put_piece(stream, &batch.pieces[i], output);
        ff_buf_free(&batch.pieces[i].output);
    }
    free(batch.pieces);
    if (last)
        put_trailer(stream, output);
    return ok && !output->failed;
}

bool ff_deflate_feed(struct ff_deflate *stream, struct ff_span input, bool last, unsigned threads,
                     struct ff_buf *output)
{
    threads = FF_MAX(threads, 1);
    if (last && !stream->waiting.len)
        return deflate_batch(stream, input, true, threads, output);
    ff_buf_span(&stream->waiting, input);
    struct ff_span ready = ff_buf_view(&stream->waiting);
    if (stream->waiting.failed)
        return false;
    if (last)
        return deflate_batch(stream, ready, true, threads, output);
    if (ready.len <= FF_MIN((size_t)threads * PIECES_FOR_A_THREAD * PIECE_SIZE, MAX_WAITING))
        return true;
    /* At least a byte stays behind, since any piece may turn out to be the last. */
    ready.len = (ready.len - 1) / PIECE_SIZE * PIECE_SIZE;
    bool ok = deflate_batch(stream, ready, false, threads, output);
    stream->waiting.len -= ready.len;
    memmove(stream->waiting.data, ready.ptr + ready.len, stream->waiting.len);
    return ok;
}

void ff_deflate_free(struct ff_deflate *stream)
{
    ff_buf_free(&stream->waiting);
}
