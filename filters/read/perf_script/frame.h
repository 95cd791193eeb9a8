/* A frame in perf script text: "ip symbol+offset (dso)". */
#ifndef FF_READ_PERF_SCRIPT_FRAME_H
#define FF_READ_PERF_SCRIPT_FRAME_H

#include "filters/read/blocks.h"
#include "profile/shared_map.h"

/* Lines differ by address, so a long recording of JIT code never stops bringing new ones. */
enum { FF_PERF_MAX_KNOWN = 1 << 20 };

/* Turns lines into frames of the profile that is being read, parsing each distinct line once. Start
 * with only `worker` and the map of `known` set. */
struct ff_perf_frames {
    struct ff_block_worker *worker;
    /* By line, and by what is left of a line without its address and offset. */
    struct ff_shared_map_user known;
    struct ff_map chained;        /* the same, where that gives several frames */
    FF_ARRAY(ff_frame_id) chains; /* lines that hold several frames, each list ended by FF_NONE */
    struct ff_buf name;
};

/* Whether `line` starts with an address. */
bool ff_perf_is_frame(struct ff_span line);
/* Whether a frame's line ends in a module, which it does unless -F left that out. */
bool ff_perf_has_module(struct ff_span line);
/* Whether a module is a map of JIT code, or a file that perf inject made of such code. */
bool ff_perf_is_jit_file(struct ff_span path);

/* `source` is the row that -F+srcline prints below the frame, or empty. In a `java` process, names
 * lose the L of their class and "outer->inner" stands for inlining. */
struct ff_perf_line {
    struct ff_span text, source;
    bool java;
    struct ff_digest key;
};

/* Stands for a line of several frames, and the other bits are a place in `chains`. FF_NONE has it
 * too. */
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

/* The frame or chain of a line that is not in `known`; FF_NONE if it has none. */
uint32_t ff_perf_learn_line(struct ff_perf_frames *frames, const struct ff_perf_line *line);
void ff_perf_frames_free(struct ff_perf_frames *frames);

#endif
