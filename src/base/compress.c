#include "base/compress.h"

#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

enum { STEP = 64 << 10 };

struct ff_compressor {
    ZSTD_CCtx *zstd; /* NULL for gzip */
    z_stream gzip;
    struct ff_buf output;
};

struct ff_compressor *ff_compressor_new(enum ff_compression compression)
{
    struct ff_compressor *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    if (compression == FF_COMPRESS_ZSTD) {
        self->zstd = ZSTD_createCCtx();
        if (self->zstd && !ZSTD_isError(ZSTD_CCtx_setParameter(self->zstd, ZSTD_c_checksumFlag, 1)))
            return self;
    } else if (deflateInit2(&self->gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, 16 + MAX_WBITS, 8,
                            Z_DEFAULT_STRATEGY) == Z_OK) {
        return self;
    }
    ff_compressor_free(self);
    return NULL;
}

static bool feed_zstd(struct ff_compressor *self, struct ff_span input, bool last)
{
    ZSTD_inBuffer in = {input.ptr, input.len, 0};
    while (ff_buf_reserve(&self->output, STEP)) {
        ZSTD_outBuffer out = {self->output.data + self->output.len, STEP, 0};
        size_t left =
            ZSTD_compressStream2(self->zstd, &out, &in, last ? ZSTD_e_end : ZSTD_e_continue);
        if (ZSTD_isError(left))
            return false;
        self->output.len += out.pos;
        if (last ? left == 0 : in.pos == in.size)
            return true;
    }
    return false;
}

static bool feed_gzip(struct ff_compressor *self, struct ff_span input, bool last)
{
    z_stream *gzip = &self->gzip;
    while (ff_buf_reserve(&self->output, STEP)) {
        gzip->next_in = (const Bytef *)input.ptr;
        gzip->avail_in = (uInt)FF_MIN(input.len, 1U << 30);
        gzip->next_out = (Bytef *)self->output.data + self->output.len;
        gzip->avail_out = STEP;
        int status = deflate(gzip, last && gzip->avail_in == input.len ? Z_FINISH : Z_NO_FLUSH);
        input = ff_span_from(input, (size_t)((const char *)gzip->next_in - input.ptr));
        self->output.len += STEP - gzip->avail_out;
        if (last ? status == Z_STREAM_END : !input.len)
            return true;
    }
    return false;
}

bool ff_compressor_feed(struct ff_compressor *self, struct ff_span input, bool last,
                        struct ff_span *output)
{
    self->output.len = 0;
    bool ok = self->zstd ? feed_zstd(self, input, last) : feed_gzip(self, input, last);
    *output = ff_buf_view(&self->output);
    return ok;
}

void ff_compressor_free(struct ff_compressor *self)
{
    if (!self)
        return;
    ZSTD_freeCCtx(self->zstd);
    deflateEnd(&self->gzip);
    ff_buf_free(&self->output);
    free(self);
}
