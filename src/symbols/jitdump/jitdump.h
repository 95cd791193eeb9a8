/* jit-PID.dump, in which a runtime logs the code that it compiles, with times, lines and unwinding
 * data. The runtime maps the file, which is how a profiler learns of it. */
#ifndef FF_SYMBOLS_JITDUMP_JITDUMP_H
#define FF_SYMBOLS_JITDUMP_JITDUMP_H

#include "symbols/frame_info.h"

bool ff_is_jitdump_path(struct ff_span path);
bool ff_is_jitdump(const struct ff_binary *binary);

/* The mapping through which it was found. */
struct ff_jitdump_mapping {
    int32_t pid;
    uint64_t time;    /* on the samples' clock; 0 if it is older than the recording */
    bool other_clock; /* that clock is not CLOCK_MONOTONIC, which runtimes use */
};

/* Of `spec`, the path, inode and root count. NULL if memory ran out. */
struct ff_binary *ff_symbols_jitdump(struct ff_symbols *symbols, const struct ff_binary_spec *spec,
                                     struct ff_jitdump_mapping mapping);

/* Sets the time that ff_jitdump_find() answers for, and reads what the file has gained. True if
 * its answers may have changed. */
bool ff_jitdump_seek(struct ff_binary *binary, uint64_t time);

struct ff_jitdump_function {
    uint64_t start;
    uint64_t place; /* of `start`. It means this code for good, whatever takes over its address */
    struct ff_span bytes;
    bool has_cfi;
};

bool ff_jitdump_find(struct ff_binary *binary, uint64_t address,
                     struct ff_jitdump_function *function);
/* Whether an address that held several functions was sought, with no clock to tell which. */
bool ff_jitdump_has_guessed(struct ff_binary *binary);

/* As ff_binary_frame_info() and ff_jit_unload(). */
struct ff_frame_info ff_jitdump_frame_info(struct ff_binary *binary, uint64_t place,
                                           unsigned machine,
                                           void (*read)(void *context, Dwarf_Frame *frame),
                                           void *context);
void ff_jitdump_unload(struct ff_binary *binary);

#endif
