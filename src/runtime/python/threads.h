/* A thread's Python state: its chain of frames, and its name. */
#ifndef FF_RUNTIME_PYTHON_THREADS_H
#define FF_RUNTIME_PYTHON_THREADS_H

#include "runtime/python/code.h"

struct ff_python_frame {
    uint64_t address;
    uint32_t code;   /* in the process's codes, or FF_NONE if it could not be read */
    uint32_t offset; /* into the bytecode */
    /* One call of the interpreter's loop runs a frame and, from 3.11, the Python functions that it
     * calls directly. This marks the outermost of such a group. */
    bool starts_loop;
    uint64_t anchor; /* with `starts_loop`, from 3.11: an address in that call's C stack frame */
};

typedef FF_ARRAY(struct ff_python_frame) ff_python_frames;

struct ff_python_thread {
    int32_t tid, inner_tid;
    uint64_t state; /* its PyThreadState, or 0 */
    unsigned reads; /* of its frames */
    struct ff_buf name;
    /* The native frames outside its outermost Python frame, whose identity is `root_of`. */
    FF_ARRAY(struct ff_runtime_frame) root;
    uint64_t root_of;
};

/* Zeroed, it is empty. */
struct ff_python_threads {
    FF_ARRAY(struct ff_python_thread) all;
    struct ff_map index;
    uint32_t pthread_tid; /* where the C library keeps a thread's id in a pthread_t, once known */
};

/* Finds or adds a thread. The others may move or be forgotten. NULL if memory ran out. */
struct ff_python_thread *ff_python_thread(struct ff_python_threads *threads, int32_t tid);
/* Replaces `frames` with the thread's, innermost first. It has none if it is not running Python.
 * False if the chain broke off before its end. */
bool ff_python_read_frames(struct ff_python_threads *threads, struct ff_python_thread *thread,
                           struct ff_python_heap *heap, struct ff_python_codes *codes,
                           ff_python_frames *frames);
void ff_python_threads_free(struct ff_python_threads *threads);

#endif
