/* JSON that is too large to hold. The pull parser sees a window of the source, which moves on
 * between values. The caller walks the outer brackets and commas, and has each value within them
 * parsed in one piece. */
#ifndef FF_CODEC_JSON_STREAM_H
#define FF_CODEC_JSON_STREAM_H

#include "base/io/source.h"
#include "codec/json_reader.h"

struct ff_json_stream {
    struct ff_json json; /* faults end up here; release it with ff_json_finish() */
    struct ff_source *source;
};

void ff_json_stream_init(struct ff_json_stream *stream, struct ff_source *source,
                         struct ff_error *err);
/* The next byte that is not blank; 0 at the end and after a fault. */
char ff_json_stream_peek(struct ff_json_stream *stream);
/* Takes that byte if it is `byte`. */
bool ff_json_stream_take(struct ff_json_stream *stream, char byte);
/* Has `parse` take a value of at most FF_MAX_LINE bytes; false after a fault. It is called again
 * if the window ended too soon, so it must only fill in `result`. Places and raw strings are valid
 * until the next call on the stream. */
bool ff_json_stream_parse(struct ff_json_stream *stream,
                          void (*parse)(struct ff_json *json, void *result), void *result);
/* Skips a value of any size. */
void ff_json_stream_skip(struct ff_json_stream *stream);
/* Reports that `what` should come next, or that the text is cut off. */
void ff_json_stream_expected(struct ff_json_stream *stream, const char *what);

#endif
