/* What a language runtime needs done so that the native engines can name its functions. */
#ifndef FF_RECORD_PERF_MAPS_PERF_MAPS_H
#define FF_RECORD_PERF_MAPS_PERF_MAPS_H

#include "record/engine.h"

/* Every runtime is called for every native recording, and decides for itself whether it is
 * concerned: a command may be a script that starts it later. Any function may be NULL. */
struct ff_perf_map_runtime {
    size_t state_size; /* of `state`, which starts zeroed */
    /* Before sampling starts. It may change recording->launch; with a pid, that is NULL. */
    bool (*prepare)(struct ff_recording *recording, void *state, struct ff_error *err);
    /* A process is seen for the first time, or has called exec. A short-lived one may be gone. */
    void (*process)(struct ff_recording *recording, void *state, pid_t pid);
    /* Before each batch of samples is named from the JIT maps, up to a thousand times a second. */
    void (*before_names)(struct ff_recording *recording, void *state);
    /* As in struct ff_stacks_options. The first runtime that returns true wins. */
    bool (*rename_jit)(void *state, struct ff_span symbol, struct ff_buf *name, enum ff_kind *kind);
    /* After the last name was resolved, or after a failure. The target may still be running. */
    void (*release)(struct ff_recording *recording, void *state);
};

enum { FF_MAX_RUNTIMES = 8 };

/* All runtimes of one recording. A zeroed set can be released. */
struct ff_runtimes {
    void *states[FF_MAX_RUNTIMES];
};

bool ff_runtimes_prepare(struct ff_runtimes *runtimes, struct ff_recording *recording,
                         struct ff_error *err);
void ff_runtimes_process(struct ff_runtimes *runtimes, struct ff_recording *recording, pid_t pid);
void ff_runtimes_before_names(struct ff_runtimes *runtimes, struct ff_recording *recording);
bool ff_runtimes_rename_jit(void *runtimes, struct ff_span symbol, struct ff_buf *name,
                            enum ff_kind *kind);
void ff_runtimes_release(struct ff_runtimes *runtimes, struct ff_recording *recording);

#endif
