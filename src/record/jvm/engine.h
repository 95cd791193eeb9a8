/* What the engines that work inside a JVM share.
 *
 * A recording is a series of parts. Each is written by the JVM to a file of its own, when we end
 * it or when the JVM exits, and has a time limit in case nobody is left to end it. */
#ifndef FF_RECORD_JVM_ENGINE_H
#define FF_RECORD_JVM_ENGINE_H

#include "record/jvm/samples.h"
#include "record/jvm/scratch.h"

struct ff_jvm_engine;

/* One profiler. Parts count from 1; part N goes to N.jfr in the scratch directory. */
struct ff_jvm_driver {
    /* It is Flight Recorder: two parts can run at once, and share the JFR chunks of that time. */
    bool built_in;
    /* With a command, it also has the JVM start part 1 by itself. */
    bool (*prepare)(struct ff_jvm_engine *engine, struct ff_error *err);
    bool (*begin)(struct ff_jvm_engine *engine, unsigned part, struct ff_error *err);
    bool (*end)(struct ff_jvm_engine *engine, unsigned part, struct ff_error *err);
};

extern const struct ff_jvm_driver ff_jfr_driver;

struct ff_jvm_engine {
    /* What the janitor must know. It comes first, so that it leads to the rest. */
    struct ff_jvm_news {
        const struct ff_jvm_driver *driver;
        pid_t pid, inner_pid;
        unsigned part; /* the one that is running, or 0 */
    } now;

    struct ff_recording *recording;
    struct ff_jvm jvm;
    struct ff_jvm_scratch scratch;
    struct ff_jvm_sampling sampling;
    struct ff_jvm_clocks clocks;
    struct ff_jvm_coverage coverage;
    struct ff_buf reply, library;
    int lease;               /* a part's time limit, in seconds */
    int64_t renew_at;        /* on CLOCK_MONOTONIC */
    uint64_t last_jfr_chunk; /* the start of the last one read */
    bool reachable;          /* part 1 is known to have begun */
};

enum ff_fit ff_jvm_engine_fit(const struct ff_recording *recording, struct ff_error *why);
bool ff_jvm_engine_prepare(struct ff_recording *recording, const struct ff_jvm_driver *driver,
                           struct ff_error *err);
bool ff_jvm_engine_start(struct ff_recording *recording, struct ff_error *err);
bool ff_jvm_engine_poll(struct ff_recording *recording, int64_t *next, struct ff_error *err);
bool ff_jvm_engine_stop(struct ff_recording *recording, struct ff_error *err);
bool ff_jvm_engine_flush(struct ff_recording *recording, struct ff_error *err);
void ff_jvm_engine_release(struct ff_recording *recording);

/* Puts an option before those of the command, whose own therefore win. */
bool ff_jvm_add_option(struct ff_launch *launch, const char *option, struct ff_error *err);
/* Adds the options without which time in inlined code goes to the nearest safepoint. They change no
 * compiled code. */
bool ff_jvm_describe_inlining(const struct ff_recording *recording, struct ff_error *err);

#define FF_JVM_ENGINE_STEPS                                                                        \
    .state_size = sizeof(struct ff_jvm_engine), .start = ff_jvm_engine_start,                      \
    .poll = ff_jvm_engine_poll, .stop = ff_jvm_engine_stop, .flush = ff_jvm_engine_flush,          \
    .release = ff_jvm_engine_release

#endif
