/* One Python process, for the files of this folder. */
#ifndef FF_RUNTIME_PYTHON_PROCESS_H
#define FF_RUNTIME_PYTHON_PROCESS_H

#include "runtime/python/threads.h"

/* A machine frame of the sample that is being walked. */
struct ff_python_native {
    uint64_t address, sp;
    uint32_t loop; /* for a call of the interpreter's loop, its place in `loops`; else FF_NONE */
};

struct ff_python_process {
    const struct ff_python_build *build;
    struct ff_runtime_target target;
    struct ff_python_heap heap;
    struct ff_python_codes codes;
    struct ff_python_threads threads;
    bool has_trampolines; /* under -X perf, the native stack names the Python functions already */

    /* The frames that were last read, and whether their chain was whole. */
    ff_python_frames frames;
    bool whole;

    FF_ARRAY(struct ff_python_native) natives; /* innermost first */
    FF_ARRAY(struct ff_registers) loops;
};

/* Each replaces the walk's frames with native and Python ones, in order. The first is for `frames`
 * that were read while the thread stood still, and the second for those read some time after. */
enum ff_unwind_end ff_python_join(struct ff_python_process *process,
                                  struct ff_python_thread *thread, struct ff_runtime_walk *walk,
                                  enum ff_unwind_end end);
void ff_python_join_late(struct ff_python_process *process, struct ff_runtime_walk *walk);

/* An unknown frame if `code` is FF_NONE, and one without a line if `offset` is. */
void ff_python_yield(const struct ff_python_process *process, struct ff_runtime_walk *walk,
                     uint32_t code, uint32_t offset);
/* Where the stack frame of `natives[index]` ends; 0 for the last, whose end is not known. */
static inline uint64_t ff_python_frame_end(const struct ff_python_process *process, size_t index)
{
    return index + 1 < process->natives.count ? process->natives.items[index + 1].sp : 0;
}

#endif
