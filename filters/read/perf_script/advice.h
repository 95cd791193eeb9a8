/* Says when many of the stacks in perf script text stop short of their thread's start. */
#ifndef FF_READ_PERF_SCRIPT_ADVICE_H
#define FF_READ_PERF_SCRIPT_ADVICE_H

#include "filters/read/reader.h"

/* A line of a sample: its last frame and node, and how far it starts from the end of the frames'
 * text. */
struct ff_perf_step {
    uint32_t from_end;
    ff_frame_id frame;
    ff_node_id node;
};

enum ff_perf_fault { FF_PERF_SHORT_COPY, FF_PERF_AT_LIMIT, FF_PERF_NO_POINTER, FF_PERF_FAULTS };

struct ff_perf_blame {
    ff_str module;
    uint64_t faults[FF_PERF_FAULTS];
};

/* The faults of the samples in one profile. Start with only `profile` set. */
struct ff_perf_adviser {
    struct ff_profile *profile;
    FF_ARRAY(uint8_t) signs; /* by frame */
    FF_ARRAY(struct ff_perf_blame) blame;
    struct ff_map by_module; /* places in `blame` */
    uint64_t samples;
    bool reaches_start; /* some stack does, at _start */
};

/* Counts a sample, given outermost line first. Most are settled by their first few lines. `text`
 * holds its frames as printed, or is empty. */
void ff_perf_judge(struct ff_perf_adviser *adviser, const struct ff_perf_step *steps, size_t count,
                   struct ff_span text);
void ff_perf_adviser_add(struct ff_perf_adviser *into, const struct ff_perf_adviser *from);
void ff_perf_advise(const struct ff_perf_adviser *adviser, const struct ff_read *read);
void ff_perf_adviser_free(struct ff_perf_adviser *adviser);

#endif
