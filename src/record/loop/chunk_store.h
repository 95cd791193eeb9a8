/* The directory into which a looped recording writes its chunks. */
#ifndef FF_RECORD_LOOP_CHUNK_STORE_H
#define FF_RECORD_LOOP_CHUNK_STORE_H

#include <sys/utsname.h>

#include "profile/profile.h"
#include "record/loop/exec_queue.h"
#include "record/loop/retention.h"

/* Start zeroed, with `directory` and `retention` set. */
struct ff_chunk_store {
    struct ff_buf directory; /* ends in '/' */
    struct ff_retention retention;
    struct utsname machine;
    struct ff_buf path; /* the last result of ff_chunk_store_path() */
};

/* Learns the host's name and creates the directory. */
bool ff_chunk_store_open(struct ff_chunk_store *store, struct ff_error *err);
/* Creates the directory and its parents, where they are missing. */
bool ff_chunk_store_make_directory(struct ff_chunk_store *store, struct ff_error *err);
/* The path of this host's chunk for a span of time. Valid until the next call. */
const char *ff_chunk_store_path(struct ff_chunk_store *store, int64_t start, int64_t end);
/* Gives this host's name to each row that has no host label. */
void ff_chunk_store_label_host(const struct ff_chunk_store *store, struct ff_profile *profile);
/* Deletes chunks beyond the retention limits, except those that `exec` still needs. A failure is a
 * warning on the queue's `diag`. */
void ff_chunk_store_prune(struct ff_chunk_store *store, const struct ff_exec_queue *exec);
void ff_chunk_store_free(struct ff_chunk_store *store);

#endif
