/* A frame in perf script text: "ip symbol+offset (dso)". */
#ifndef FF_READ_PERF_SCRIPT_FRAME_H
#define FF_READ_PERF_SCRIPT_FRAME_H

#include "filters/read/reader.h"

/* Turns lines into frames, parsing each distinct line once. Start with only the first two set. */
struct ff_perf_frames {
    struct ff_profile *profile;
    const struct ff_read_options *options;
    struct ff_map known;          /* by line */
    struct ff_map symbols;        /* by what is left of a line without its address and offset */
    FF_ARRAY(ff_frame_id) chains; /* lines that hold several frames, each list ended by FF_NONE */
    struct ff_buf name;
};

/* Whether `line` starts with an address. */
bool ff_perf_is_frame(struct ff_span line);
/* Whether a module is a map of JIT code, or a file that perf inject made of such code. */
bool ff_perf_is_jit_file(struct ff_span path);

/* `source` is the row that -F+srcline prints below the frame, or empty. In a `java` process, names
 * lose the L of their class and "outer->inner" stands for inlining. */
struct ff_perf_line {
    struct ff_span text, source;
    bool java;
    struct ff_digest key;
};

/* Sets `key`. Doing so for several lines before adding them lets their cache misses overlap. */
void ff_perf_prepare_line(const struct ff_perf_frames *frames, struct ff_perf_line *line);
/* The node for the frame or frames of a prepared line, called from `parent`; FF_NONE if it is not
 * a frame. */
ff_node_id ff_perf_add_frame(struct ff_perf_frames *frames, ff_node_id parent,
                             const struct ff_perf_line *line);
void ff_perf_frames_free(struct ff_perf_frames *frames);

#endif
