/* The compressions and text encodings that a source undoes. */
#ifndef FF_BASE_COMPRESSION_DECODE_H
#define FF_BASE_COMPRESSION_DECODE_H

#include "base/io/source.h"

enum ff_encoding {
    FF_ENCODING_PLAIN,
    FF_ENCODING_GZIP,
    FF_ENCODING_ZSTD,
    FF_ENCODING_UTF16_LE,
    FF_ENCODING_UTF16_BE,
    FF_ENCODING_CR_LINES,
};

enum ff_encoding ff_encoding_of(struct ff_source *source);
/* Takes over a copy of `inner`, unless it returns NULL for lack of memory. */
struct ff_stream *ff_decoder_new(enum ff_encoding encoding, const struct ff_source *inner);

#endif
