/* Attaches runtimes to live processes, and keeps the names of the frames that they yield. */
#ifndef FF_STACKS_RUNTIMES_H
#define FF_STACKS_RUNTIMES_H

#include "stacks/tasks.h"

/* A copy of what a runtime said of a frame. It never changes or moves, so the builder can read it
 * on another thread and after the process has gone. */
struct ff_stacks_description {
    struct ff_stacks_module *module;
    size_t count; /* 0 for an unknown frame */
    struct ff_runtime_function functions[];
};

/* Start with only `table` and `modules` set. */
struct ff_stacks_runtimes {
    const struct ff_runtime *const *table;
    struct ff_stacks_modules *modules;
    uint64_t attachments;
    int64_t max_delay;       /* the shortest of the runtimes that have attached, or 0 */
    int64_t thrifty_delay;   /* the same */
    int64_t min_delay;       /* the same */
    int64_t settled_since;   /* the wait grows with the time since then; late walks move it on */
    struct ff_error failure; /* the last reason why a recognised process could not be followed */

    struct ff_arena arena;
    FF_ARRAY(const struct ff_stacks_description *) descriptions;
    struct ff_map cookies; /* numbers each attachment, kind and cookie */
    struct ff_map frames;  /* from that number and an address to a place in `descriptions` */
};

/* Attaches the process's runtime if it has one that is ready, and says whether one is attached. */
bool ff_stacks_attach(struct ff_stacks_runtimes *runtimes, struct ff_stacks_process *process);
/* Call it after a walk that says that it was late. */
void ff_stacks_hurry(struct ff_stacks_runtimes *runtimes);
/* The frame's place in `descriptions`, or FF_NONE if memory ran out. */
uint32_t ff_stacks_describe(struct ff_stacks_runtimes *runtimes,
                            const struct ff_stacks_attachment *attachment,
                            struct ff_runtime_frame frame);
/* Frees the descriptions. Processes stay attached. */
void ff_stacks_forget_descriptions(struct ff_stacks_runtimes *runtimes);

#endif
