#include "base/compression/compress.h"

#include <stdlib.h>
#include <zstd.h>

#include "base/compression/deflate.h"

enum { STEP = 64 << 10 };

struct ff_compressor {
    ZSTD_CCtx *zstd; /* NULL for gzip */
    struct ff_deflate gzip;
    struct ff_buf output;
};

struct ff_compressor *ff_compressor_new(enum ff_compression compression)
{
    struct ff_compressor *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    if (compression != FF_COMPRESS_ZSTD)
        return self;
    self->zstd = ZSTD_createCCtx();
    if (self->zstd && !ZSTD_isError(ZSTD_CCtx_setParameter(self->zstd, ZSTD_c_checksumFlag, 1)))
        return self;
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

bool ff_compressor_feed(struct ff_compressor *self, struct ff_span input, bool last,
                        unsigned threads, int gzip_level, struct ff_span *output)
{
    self->output.len = 0;
    self->gzip.level = gzip_level;
    bool ok = self->zstd ? feed_zstd(self, input, last)
                         : ff_deflate_feed(&self->gzip, input, last, threads, &self->output);
    *output = ff_buf_view(&self->output);
    return ok;
}

void ff_compressor_break(struct ff_compressor *self)
{
    if (!self->zstd)
        ff_deflate_break(&self->gzip);
}

void ff_compressor_free(struct ff_compressor *self)
{
    if (!self)
        return;
    ZSTD_freeCCtx(self->zstd);
    ff_deflate_free(&self->gzip);
    ff_buf_free(&self->output);
    free(self);
}
