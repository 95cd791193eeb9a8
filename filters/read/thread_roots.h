/* --pid and --tid for the formats that keep threads as labels. */
#ifndef FF_READ_THREAD_ROOTS_H
#define FF_READ_THREAD_ROOTS_H

#include "filters/read/reader.h"

/* Adds each sample's ids to its thread's root frame, or adds such a frame if there is none. The
 * input must have been read with FF_WANT_LABELS; without `keep_labels` they are dropped here. Sets
 * `named_by_pid` and `named_by_tid`. */
void ff_name_roots_by_labels(struct ff_read *read, bool keep_labels);

#endif
