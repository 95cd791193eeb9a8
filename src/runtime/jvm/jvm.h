/* Reads the frames of a HotSpot JVM, of JDK 11 to 25, from its memory. */
#ifndef FF_RUNTIME_JVM_JVM_H
#define FF_RUNTIME_JVM_JVM_H

#include "runtime/runtime.h"

enum { FF_OLDEST_JDK = 11, FF_NEWEST_JDK = 25 };

extern const struct ff_runtime ff_jvm_runtime;

/* Appends CLASS.METHOD without the address in the name of a hidden class, such as a lambda's. It
 * differs from run to run, and each profiler spells it in its own way. */
void ff_jvm_stable_name(struct ff_buf *into, struct ff_span name);

#endif
