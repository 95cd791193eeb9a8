/* Label sets, and the root frames and labels that stand for a thread. */
#ifndef FF_PROFILE_LABELS_H
#define FF_PROFILE_LABELS_H

#include "profile/profile.h"

#define FF_LABEL_THREAD "thread" /* its name */
#define FF_LABEL_TID "tid"
#define FF_LABEL_PID "pid"
#define FF_LABEL_HOST "host"
#define FF_LABEL_SOURCE "source"
#define FF_LABEL_COMMAND "command" /* a process's command line */

/* Sorted by the text of the key; a key occurs once. The items never move. */
struct ff_labels {
    const struct ff_label *items;
    size_t count;
};

struct ff_labels ff_labels(const struct ff_profile *profile, ff_labels_id set);
/* `set` with the label added or replaced. */
ff_labels_id ff_labels_with(struct ff_profile *profile, ff_labels_id set, struct ff_span key,
                            struct ff_span value);
ff_labels_id ff_labels_with_number(struct ff_profile *profile, ff_labels_id set, const char *key,
                                   int64_t value);
/* The value, or FF_NONE if the set lacks the key. */
ff_str ff_label_value(const struct ff_profile *profile, ff_labels_id set, struct ff_span key);

#define FF_NO_ID INT64_MIN

struct ff_thread {
    struct ff_span name;
    int64_t pid, tid; /* or FF_NO_ID */
};

/* The thread's labels if they are wanted, otherwise the empty set. */
ff_labels_id ff_thread_labels(struct ff_profile *profile, struct ff_thread thread);
/* The root frame of perf's stacks: NAME, NAME-PID with `pid`, NAME-PID/TID with `tid`. */
ff_frame_id ff_thread_frame(struct ff_profile *profile, struct ff_thread thread, bool pid,
                            bool tid);

#endif
