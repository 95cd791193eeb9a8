/* A JFR chunk's stack traces, classes and threads as nodes, frames and labels, each found once. */
#ifndef FF_READ_JFR_STACKS_H
#define FF_READ_JFR_STACKS_H

#include "filters/read/jfr/parser.h"
#include "profile/shared_tree.h"

struct ff_jfr_stacks {
    struct ff_jfr_chunk *jfr_chunk;
    struct ff_profile *profile;
    /* async-profiler wrote the JFR chunk, or we did: a native frame's class names its library. */
    bool has_native_code;

    const struct ff_jfr_type *trace_type, *method_type, *frame_kind_type, *class_type, *thread_type;
    struct ff_map nodes, frames, classes, threads;
    FF_ARRAY(ff_frame_id) path;
    struct ff_buf text, other;
    /* Set in a thread's own copy, which has its frames made by that one, under the lock. */
    struct ff_jfr_stacks *maker;
    pthread_mutex_t *lock;
};

void ff_jfr_stacks_open(struct ff_jfr_stacks *stacks, struct ff_jfr_chunk *jfr_chunk,
                        struct ff_profile *profile);
void ff_jfr_stacks_close(struct ff_jfr_stacks *stacks);

/* Finds the nodes of all stack traces on several threads, if there are enough to be worth it. */
void ff_jfr_find_all_stacks(struct ff_jfr_stacks *stacks, unsigned threads);

/* Each takes the key of a constant. */
ff_node_id ff_jfr_stack(struct ff_jfr_stacks *stacks, uint64_t key);
/* A frame named as Java source names the class; 0 if there is no such class. */
ff_frame_id ff_jfr_class_frame(struct ff_jfr_stacks *stacks, uint64_t key);
ff_labels_id ff_jfr_thread(struct ff_jfr_stacks *stacks, uint64_t key);

/* The text of a field, valid until the next call of any of these. */
struct ff_span ff_jfr_field_text(struct ff_jfr_stacks *stacks, struct ff_jfr_value value,
                                 const char *field);

#endif
