/* How a language's frames are found and named. A runtime is a folder here and a row of table.c.
 *
 * One stack set makes its calls from one thread at a time. Every byte of the target is untrusted:
 * bound each read and loop, and yield an unknown frame rather than a wrong name. */
#ifndef FF_RUNTIME_RUNTIME_H
#define FF_RUNTIME_RUNTIME_H

#include "base/buf.h"
#include "base/error.h"
#include "profile/profile.h"
#include "unwind/unwind.h"

/* FF_KIND_NATIVE is an address in a binary, named from its symbols. FF_KIND_UNKNOWN is a frame that
 * could not be read, and is counted in a warning. For other kinds, `address` and `cookie` mean what
 * the runtime likes, but within a process equal frames must have equal names: describe() is called
 * once for them. So put a compile id or the like in the cookie where addresses are reused. */
struct ff_runtime_frame {
    enum ff_kind kind;
    uint64_t address, cookie;
};

/* Only `name` and `kind` are required. */
struct ff_runtime_function {
    struct ff_span name, file;
    struct ff_span module; /* the default is the runtime's name */
    uint32_t line;
    enum ff_kind kind;
};

/* The walk of one sample, from the leaf outwards. */
struct ff_runtime_walk {
    int32_t tid;
    int64_t time; /* when the sample was taken, on CLOCK_MONOTONIC; 0 if the sampler does not say */
    bool captured;                       /* capture() was called for this sample */
    const struct ff_unwind_input *input; /* the sample: its registers, stack copy and mappings */
    const struct ff_owned_frame *frame;  /* the machine frame that step() is offered */

    struct ff_runtime_frame *frames; /* so far, innermost first */
    size_t count, capacity;
    bool was_late; /* set it if something was lost that an earlier walk might have found */
};

/* Adds a frame outside those so far. False if the stack is too deep, which the walker reports. */
static inline bool ff_runtime_yield(struct ff_runtime_walk *walk, struct ff_runtime_frame frame)
{
    if (walk->count == walk->capacity)
        return false;
    walk->frames[walk->count++] = frame;
    return true;
}

/* A running process. Read its memory through src/os. */
struct ff_runtime_target {
    int32_t pid;
    struct ff_binary *binary; /* the one that was recognised */
    uint64_t load_bias;       /* add it to the value of a symbol of `binary` to get its address */
};

enum ff_runtime_attach {
    FF_ATTACH_DONE,
    FF_ATTACH_LATER,  /* the VM has not started yet: ask again at the next sample */
    FF_ATTACH_FAILED, /* `err`, if set, says why and becomes a warning */
};

struct ff_runtime {
    const char *name;

    /* Optional, and used for recordings too. For a mapping of generated code whose names in a JIT
     * map start with `jit_prefix`: how many bytes lie between SP and the return address. False
     * leaves the frame to its frame pointer. */
    const char *jit_prefix;
    bool (*jit_frame_size)(const struct ff_registers *registers, uint32_t *size);

    /* The rest reads live processes. Without recognises(), none of it is called. */

    /* How many nanoseconds a sample should wait, at most, before it is walked. 0 is any time. */
    int64_t max_delay;
    /* Optional. A longer wait that costs only a few names, for a recording that is always on. */
    int64_t thrifty_delay;
    /* Optional. If it is set, those two are reached only once a process has settled. Walks that say
     * that they were late shorten the wait, down to this. */
    int64_t min_delay;
    /* Its programs give each thread a name of its own, so stacks are rooted at the process's name
     * unless --tid asks for threads. */
    bool threads_are_labels;
    /* Views leave out the frames of its binary, so no warning is due if they have no names. */
    bool hidden_in_views;

    /* Asked once of every binary, so look at ff_binary_path() before its symbols. */
    bool (*recognises)(struct ff_binary *binary);
    /* What is fixed for the binary, such as its version and offsets. NULL, with `err` set, if it is
     * not understood. A build outlives its processes. */
    void *(*read_build)(struct ff_binary *binary, struct ff_error *err);
    void (*free_build)(void *build);

    /* Called at a process's first sample; a forked child is attached by itself. detach() follows an
     * exec, or an exit once no more samples can come. Reads may fail at any time before that. */
    enum ff_runtime_attach (*attach)(void *build, const struct ff_runtime_target *target,
                                     void **process, struct ff_error *err);
    void (*detach)(void *process);

    /* Optional, for frames that are not on the stack. While needs_stops() is true, the recorder
     * samples a running thread by stopping it. capture() is called while a thread is stopped or
     * blocked, and that sample is walked next. Other samples may still come, without it. With no
     * needs_stops(), capture() is called where the sampler stops a thread anyway. */
    bool (*needs_stops)(const void *process);
    void (*capture)(void *process, int32_t tid);

    /* Optional. Whether the address is in memory that is set aside for generated code. That grows
     * faster than a sampler can afford to read the mappings, and step() is offered all of it. */
    bool (*reserves)(const void *process, uint64_t address);
    /* Offered every machine frame, so that it can claim generated code and an interpreter's native
     * functions alike. The frames that it yields stand for the machine frame. If it declines, the
     * walker unwinds the frame, and keeps it as a native one unless something was yielded. */
    enum ff_step (*step)(void *process, struct ff_runtime_walk *walk);
    /* Optional. Called when the walk has ended, however early. It may yield the frames that were
     * not reached, or rewrite `frames` and `count`. It returns the end to report. */
    enum ff_unwind_end (*finish)(void *process, struct ff_runtime_walk *walk,
                                 enum ff_unwind_end end);
    /* Fills in the frame's function and then, outermost first, those inlined there, and returns how
     * many. It is called straight after the walk, and the text is copied before the next call. 0
     * makes the frame unknown, and it is asked again when next seen. */
    size_t (*describe)(void *process, struct ff_runtime_frame frame,
                       struct ff_runtime_function found[FF_MAX_INLINE_DEPTH]);
    /* Optional. The language's name for a thread, or an empty span to keep the system's. It is
     * called after each walk, so cache the answer. */
    struct ff_span (*thread_name)(void *process, int32_t tid);
};

/* Ends with NULL. A process is followed by one runtime: that of its first recognised mapping. */
extern const struct ff_runtime *const ff_runtime_table[];

#endif
