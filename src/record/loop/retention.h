/* Deleting the old chunks of an always-on recording. */
#ifndef FF_RECORD_LOOP_RETENTION_H
#define FF_RECORD_LOOP_RETENTION_H

#include "profile/chunk_name.h"

/* 0 is no limit. */
struct ff_retention {
    int64_t age, bytes;
};

/* Adds a limit: an age such as 24h or 30m, or a size such as 2G or 500M. */
bool ff_retention_add(struct ff_retention *retention, const char *text, struct ff_error *err);

/* Deletes, oldest first, the regular files in `directory` that are named as chunks of `host`, until
 * the limits hold. The newest chunk stays, and so do those that end at `needed_from` or later, and
 * the one at the path `in_use`, which may be NULL. Goes on after a failure, and reports the last.
 */
bool ff_retention_apply(struct ff_retention retention, const char *directory, struct ff_span host,
                        int64_t needed_from, const char *in_use, struct ff_error *err);

#endif
