/* The table of input formats, and reading through it. */
#ifndef FF_READ_READERS_H
#define FF_READ_READERS_H

#include "filters/read/reader.h"

extern const struct ff_reader *const ff_readers[];
extern const size_t ff_reader_count;

/* Detects the format of `source` and reads it into a profile that has no samples. Warns of skipped
 * lines and lost samples; an error names the source. */
bool ff_read_source(struct ff_profile *profile, struct ff_source *source,
                    const struct ff_read_options *options, const struct ff_diag *diag,
                    struct ff_error *err);
/* NULL with a usage error if there is no such format. */
const struct ff_reader *ff_reader_named(const char *name, struct ff_error *err);

#endif
