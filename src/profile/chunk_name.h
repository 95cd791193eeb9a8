/* The file names of an always-on recording, which tell each chunk's host and time without opening
 * it: flamefold-20250301T140200.000Z-60000ms-web1.pb.gz. They sort by time. */
#ifndef FF_PROFILE_CHUNK_NAME_H
#define FF_PROFILE_CHUNK_NAME_H

#include "base/buf.h"

struct ff_chunk_name {
    int64_t start, end;  /* nanoseconds since 1970; a name holds them rounded outwards to 1 ms */
    struct ff_span host; /* bytes other than letters, digits, '.', '-' and '_' become '_' */
};

void ff_chunk_name_format(struct ff_buf *name, struct ff_chunk_name chunk);
/* False unless the last part of `path` is exactly such a name. */
bool ff_chunk_name_parse(struct ff_span path, struct ff_chunk_name *chunk);

#endif
