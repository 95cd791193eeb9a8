/* Says when many of the stacks in perf script text stop short of their thread's start. */
#ifndef FF_READ_PERF_SCRIPT_ADVICE_H
#define FF_READ_PERF_SCRIPT_ADVICE_H

#include "filters/read/blocks.h"

/* A line of a sample: its last frame and that frame's ticket, and how far it starts from the end of
 * the frames' text. */
struct ff_perf_step {
    uint32_t from_end;
    ff_frame_id frame;
    ff_ticket ticket;
};

enum ff_perf_fault { FF_PERF_SHORT_COPY, FF_PERF_AT_LIMIT, FF_PERF_NO_POINTER, FF_PERF_FAULTS };

struct ff_perf_blame {
    ff_str module;
    uint64_t faults[FF_PERF_FAULTS];
};

struct ff_perf_fault_count {
    ff_frame_id frame;
    enum ff_perf_fault fault;
    uint64_t count;
};

/* The faults of all samples. Start with only `profile` set. */
struct ff_perf_advice {
    struct ff_profile *profile;
    FF_ARRAY(struct ff_perf_blame) blame;
    struct ff_map by_module; /* places in `blame` */
    uint64_t samples;
    bool reaches_start; /* some stack does, at _start */
};

/* One worker's findings. Start with only `worker` set. */
struct ff_perf_adviser {
    struct ff_block_worker *worker;
    FF_ARRAY(uint8_t) signs; /* by frame */
    struct ff_map faults;    /* places in `counts`, by frame and fault */
    FF_ARRAY(struct ff_perf_fault_count) counts;
    uint64_t samples;
    bool reaches_start;
};

/* Counts a sample, given outermost line first. Most are settled by their first few lines. `text`
 * holds its frames as printed, or is empty. */
void ff_perf_judge(struct ff_perf_adviser *adviser, const struct ff_perf_step *steps, size_t count,
                   struct ff_span text);
/* Adds the findings to the advice, once all workers have stopped, and frees the adviser. */
void ff_perf_adviser_finish(struct ff_perf_adviser *adviser, struct ff_perf_advice *advice);
void ff_perf_advise(const struct ff_perf_advice *advice, const struct ff_read *read);
void ff_perf_advice_free(struct ff_perf_advice *advice);

#endif
