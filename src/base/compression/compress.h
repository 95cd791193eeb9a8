/* Streaming gzip and zstd compression, for sinks. */
#ifndef FF_BASE_COMPRESSION_COMPRESS_H
#define FF_BASE_COMPRESSION_COMPRESS_H

#include "base/io/sink.h"

/* NULL if memory ran out. */
struct ff_compressor *ff_compressor_new(enum ff_compression compression);
/* Returns the output that is ready, valid until the next call. False if memory ran out. */
bool ff_compressor_feed(struct ff_compressor *self, struct ff_span input, bool last,
                        unsigned threads, int gzip_level, struct ff_span *output);
/* See ff_sink_break(). */
void ff_compressor_break(struct ff_compressor *self);
void ff_compressor_free(struct ff_compressor *self);

#endif
