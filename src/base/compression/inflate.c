#include "base/compression/inflate.h"

#include <libdeflate.h>
#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>

#include "base/module.h"

/* Below this, loading the module takes longer than it saves. */
enum { MIN_SIZE_FOR_MODULE = 256 << 10 };

static void *open_zlib(void)
{
    z_stream *gzip = calloc(1, sizeof *gzip);
    if (gzip && inflateInit2(gzip, 16 + MAX_WBITS) == Z_OK)
        return gzip;
    free(gzip);
    return NULL;
}

static struct ff_inflated step_zlib(void *state, struct ff_span input, char *into, size_t room)
{
    z_stream *gzip = state;
    gzip->next_in = (const Bytef *)input.ptr;
    gzip->avail_in = (uInt)input.len;
    gzip->next_out = (Bytef *)into;
    gzip->avail_out = (uInt)room;
    int status = inflate(gzip, Z_NO_FLUSH);
    struct ff_inflated result = {input.len - gzip->avail_in, room - gzip->avail_out,
                                 status == Z_STREAM_END, NULL};
    if (result.member_ended)
        inflateReset(gzip);
    else if (status != Z_OK && status != Z_BUF_ERROR)
        result.damage = gzip->msg ? gzip->msg : "out of memory";
    return result;
}

static void *copy_zlib(void *state)
{
    z_stream *copy = malloc(sizeof *copy);
    if (copy && inflateCopy(copy, state) == Z_OK)
        return copy;
    free(copy);
    return NULL;
}

static void close_zlib(void *state)
{
    inflateEnd(state);
    free(state);
}

const struct ff_inflater *ff_inflater_for(uint64_t size)
{
    static const struct ff_inflater zlib = {open_zlib, step_zlib, copy_zlib, close_zlib};
    const struct ff_inflater *module =
        size && size < MIN_SIZE_FOR_MODULE
            ? NULL
            : ff_module_load("inflate", "faster gzip", "libisal2", &(struct ff_error){0});
    return module ? module : &zlib;
}

bool ff_inflate_zlib(struct ff_span from, char *into, size_t size)
{
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    bool ok = decompressor && libdeflate_zlib_decompress(decompressor, from.ptr, from.len, into,
                                                         size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(decompressor);
    return ok;
}
