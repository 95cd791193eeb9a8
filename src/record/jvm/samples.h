/* Moves the samples of a JFR file into a recording, under the events that were asked for. */
#ifndef FF_RECORD_JVM_SAMPLES_H
#define FF_RECORD_JVM_SAMPLES_H

#include "record/engine.h"
#include "record/jvm/clocks.h"

struct ff_jvm_sampling {
    /* Nanoseconds of CPU time with a stack and without, to which each file adds. */
    struct ff_jvm_coverage {
        double sampled, unsampled;
    } * coverage;
    int64_t cpu_period, wall_period;
    int64_t since; /* the start of the file's time, on the wall clock */
    /* For Flight Recorder, whose samples are completed from the threads' clocks. It has no wall
     * samples, so wall time is put together from running and waiting. Otherwise NULL. */
    const struct ff_jvm_clocks *clocks;
    /* It records a wait only when it ends. A thread dump from the end of the file's time, if not
     * empty, shows those that have not. */
    struct ff_buf dump;
};

/* Gives the recording's profile a column for each event, if it has none yet. */
void ff_jvm_add_columns(struct ff_recording *recording);
bool ff_jvm_add_samples(struct ff_recording *recording, struct ff_span file,
                        struct ff_jvm_sampling sampling, struct ff_error *err);

#endif
