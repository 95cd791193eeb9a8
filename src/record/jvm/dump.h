/* A JVM's thread dump, with methods named as in its JFR files. */
#ifndef FF_RECORD_JVM_DUMP_H
#define FF_RECORD_JVM_DUMP_H

#include "profile/labels.h"
#include "profile/merge.h"

/* Takes the next thread that has Java frames off `dump`, and replaces `frames` with them, leaf
 * first. The thread's `pid` is not set. */
bool ff_jvm_dump_next(struct ff_span *dump, struct ff_profile *profile, struct ff_thread *thread,
                      ff_id_list *frames);

/* Interns the ff_jvm_stable_name() of CLASS.METHOD. */
ff_str ff_jvm_method_name(struct ff_profile *profile, struct ff_span name);

#endif
