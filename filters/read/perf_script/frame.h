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

/* Set in an entry of `known` for a line of several frames, whose other bits are a place in
 * `chains`. FF_NONE has it too. */
#define FF_PERF_CHAIN 0x80000000U

/* A line's key in `known`. Its low address digits stand in for half of a wider hash. */
static inline struct ff_digest ff_perf_line_key(struct ff_span text, bool java)
{
    enum { ADDRESS_END = 17 };
    uint64_t digits = 0;
    if (text.len >= ADDRESS_END)
        memcpy(&digits, text.ptr + ADDRESS_END - sizeof digits, sizeof digits);
    return (struct ff_digest){ff_hash(text.ptr, text.len) + java, digits + text.len};
}

/* Parses a line that is not yet in `known`, and returns its entry; FF_NONE if it is not one. */
uint32_t ff_perf_learn_line(struct ff_perf_frames *frames, const struct ff_perf_line *line);
void ff_perf_frames_free(struct ff_perf_frames *frames);

#endif
