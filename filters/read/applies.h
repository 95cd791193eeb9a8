/* Which reading options act on which formats, so that one that does nothing can say so. */
#ifndef FF_READ_APPLIES_H
#define FF_READ_APPLIES_H

#include <stdatomic.h>

#include "filters/read/reader.h"

/* What the inputs of one command did with the options. Start it zeroed; threads may share it. */
struct ff_option_use {
    atomic_uint applied;          /* a bit for each option that acted on some input */
    _Atomic(const char *) format; /* of the inputs, or "this" if they differ; NULL before any */
};

/* Whether the reader of `format` acts on an option itself. */
bool ff_reader_takes(const char *format, const char *option);
/* Counts an input that has been read. */
void ff_note_option_use(struct ff_option_use *use, const struct ff_read *read);
/* Warns of each option that was given and acted on no input. */
void ff_warn_of_idle_options(struct ff_option_use *use, const struct ff_read_options *options,
                             const struct ff_diag *diag);

#endif
