/* What a session offers to the reader of a recording, beyond session.h. */
#ifndef FF_PERF_RECORDING_H
#define FF_PERF_RECORDING_H

#include <time.h>

#include "perf/session.h"

/* From now on samples are named and added in batches, on another thread where there is one. The
 * profile must be left alone until ff_perf_finish(). With `growing`, the program may still be
 * writing its JIT maps, so names are put off for as long as memory allows. */
void ff_perf_use_batches(struct ff_perf_session *session, bool growing);
/* Whether memory has run out or the profile has failed, as far as is known yet. */
bool ff_perf_failed(const struct ff_perf_session *session);
/* Adds every sample that is still held, and makes the first event that has any the primary one. */
void ff_perf_finish(struct ff_perf_session *session);

/* A pipe gives an event's name after its attributes. It has no effect after the first sample. */
void ff_perf_rename_event(struct ff_perf_session *session, uint32_t event, struct ff_span name);
/* The event that has this id, or FF_NONE. */
uint32_t ff_perf_event_with_id(const struct ff_perf_session *session, uint64_t id);
/* The file at `path`, or "[kernel.kallsyms]", had this build id. */
void ff_perf_expect_build_id(struct ff_perf_session *session, struct ff_span path,
                             struct ff_span build_id);
/* Warns of binaries that have no build id to vouch for them and were written after `recorded`. */
void ff_perf_doubt_newer_files(const struct ff_perf_session *session, struct timespec recorded,
                               const char *source, const struct ff_diag *diag);

#endif
