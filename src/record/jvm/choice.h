/* Whether a JVM's frames are read from outside, by the native engines, or by an engine that works
 * inside it. Nothing here changes the JVM. */
#ifndef FF_RECORD_JVM_CHOICE_H
#define FF_RECORD_JVM_CHOICE_H

#include "record/engine.h"

/* What the `release` file of a JDK says. Without one, the version is 0. */
struct ff_jdk_release {
    long version;
    bool lacks_recorder;
};

/* Of the JVM that is the recording's command or process. */
struct ff_jdk_release ff_jdk_release_of(const struct ff_recording *recording);

/* For a target that is a JVM. Each sets `why` if it is false. */
bool ff_jvm_is_readable(const struct ff_recording *recording, struct ff_error *why);
/* It is readable, and a native engine can sample it here. For events that only the engines inside
 * the JVM have, `why` stays empty. */
bool ff_jvm_suits_native_engine(const struct ff_recording *recording, struct ff_error *why);

#endif
