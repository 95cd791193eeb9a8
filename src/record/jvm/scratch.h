/* A private directory in a JVM's /tmp, and a process that clears up if we are killed. */
#ifndef FF_RECORD_JVM_SCRATCH_H
#define FF_RECORD_JVM_SCRATCH_H

#include "record/jvm/attach.h"

/* Zeroed, it can be removed. */
struct ff_jvm_scratch {
    char name[32]; /* below /tmp; empty until it is made */
    int directory;
    pid_t janitor;
    int line; /* to the janitor */
};

bool ff_jvm_scratch_make(struct ff_jvm_scratch *scratch, const struct ff_jvm *jvm,
                         struct ff_error *err);
/* Makes a new file that belongs to the JVM's user. */
bool ff_jvm_scratch_write(const struct ff_jvm_scratch *scratch, const struct ff_jvm *jvm,
                          const char *name, struct ff_span bytes, struct ff_error *err);
/* Replaces `bytes` with a file that the JVM wrote, or with nothing. */
void ff_jvm_scratch_read(const struct ff_jvm_scratch *scratch, const struct ff_jvm *jvm,
                         const char *name, struct ff_buf *bytes);

/* Forks the janitor. Should we die before ff_jvm_scratch_remove(), it calls `undo` and removes the
 * directory. In its copy of our memory, the `size` bytes at `news` are as last told. */
bool ff_jvm_scratch_guard(struct ff_jvm_scratch *scratch, const struct ff_jvm *jvm, void *news,
                          size_t size, void (*undo)(void *news), struct ff_error *err);
void ff_jvm_scratch_tell(const struct ff_jvm_scratch *scratch, const void *news, size_t size);
void ff_jvm_scratch_remove(struct ff_jvm_scratch *scratch, const struct ff_jvm *jvm);

#endif
