/* The CPU time of a JVM's threads, against which Flight Recorder's samples are checked. */
#ifndef FF_RECORD_JVM_CLOCKS_H
#define FF_RECORD_JVM_CLOCKS_H

#include "record/native/threads.h"

struct ff_jvm_thread {
    pid_t tid, inner_tid;
    char name[16]; /* as the kernel has it */
    struct ff_thread_clocks clocks;
    int64_t still_since; /* the first look that found these clocks */
    unsigned seen;       /* in which look */
};

/* What a thread used between two looks. */
struct ff_jvm_usage {
    uint32_t thread;
    int64_t from, to; /* on the wall clock */
    int64_t ran, queued;
};

/* Zeroed, it is empty. */
struct ff_jvm_clocks {
    FF_ARRAY(struct ff_jvm_thread) threads;
    FF_ARRAY(struct ff_jvm_usage) usage;
    struct ff_map by_tid;
    unsigned looks;
    int64_t looked;
};

/* Logs what was used since the last look. These two are false if memory ran out. */
bool ff_jvm_clocks_look(struct ff_jvm_clocks *clocks, pid_t pid);
/* Empties the log, and forgets the threads that have exited. */
bool ff_jvm_clocks_forget(struct ff_jvm_clocks *clocks);
void ff_jvm_clocks_free(struct ff_jvm_clocks *clocks);

#endif
