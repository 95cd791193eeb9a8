/* From the frame lines of a sample in perf script text to its ticket for the call tree. */
#ifndef FF_READ_PERF_SCRIPT_WALK_H
#define FF_READ_PERF_SCRIPT_WALK_H

#include "filters/read/blocks.h"
#include "filters/read/perf_script/advice.h"
#include "filters/read/perf_script/frame.h"
#include "profile/labels.h"

enum { FF_PERF_RECENT_THREADS = 32 };

/* Consecutive samples of a thread share most callers, which then need no parsing at all. */
struct ff_perf_recent {
    bool used, java;
    int64_t pid, tid;
    struct ff_buf name;
    ff_frame_id root; /* FF_NONE if its stacks have no frame for the thread */
    ff_labels_id labels;
    struct ff_span text;                 /* of the last sample in this block */
    FF_ARRAY(struct ff_perf_step) steps; /* of that sample, outermost first */
};

/* A frame's line, and the row that -F+srcline prints below it. */
struct ff_perf_listed {
    struct ff_span text, source;
};

/* Starts zeroed. */
struct ff_perf_walker {
    struct ff_block_worker *worker;
    bool names; /* the headers have process names */
    struct ff_perf_frames frames;
    struct ff_perf_recent recent[FF_PERF_RECENT_THREADS];
    struct ff_span run;        /* being walked */
    FF_ARRAY(uint32_t) starts; /* of its lines */
    size_t line_count;         /* of the runs of this block so far */
};

void ff_perf_walker_start_block(struct ff_perf_walker *walker, struct ff_block_worker *worker,
                                struct ff_shared_map *known_lines, bool names);
void ff_perf_walker_free(struct ff_perf_walker *walker);

struct ff_perf_recent *ff_perf_recent_of(struct ff_perf_walker *walker, struct ff_thread thread);
/* Both take the leaf first. A run is whole lines of the block that each start with a tab. */
ff_ticket ff_perf_walk_run(struct ff_perf_walker *walker, struct ff_perf_recent *recent,
                           struct ff_span text);
ff_ticket ff_perf_walk_list(struct ff_perf_walker *walker, struct ff_perf_recent *recent,
                            const struct ff_perf_listed *lines, size_t count);

#endif
