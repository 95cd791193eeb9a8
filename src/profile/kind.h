/* Frame kinds as text. */
#ifndef FF_PROFILE_KIND_H
#define FF_PROFILE_KIND_H

#include "profile/profile.h"

/* "native", "kernel", "JIT" and so on. */
const char *ff_kind_name(enum ff_kind kind);

#define FF_SUFFIX_KERNEL "_[k]"
#define FF_SUFFIX_JIT "_[j]"
#define FF_SUFFIX_INLINED "_[i]"
/* Marks the waker's frames in an off-CPU chain graph. It stands for no kind. */
#define FF_SUFFIX_WAKER "_[w]"

/* The recorder's mark for time that it saw no stack of. */
#define FF_UNSAMPLED "[unsampled]"

/* Folded text marks kinds with a suffix such as `_[k]`. Names keep it, so that folding loses
 * nothing; pictures and tables drop it. Removes such a suffix from `name` and returns the kind it
 * stands for. */
enum ff_kind ff_take_kind_suffix(struct ff_span *name);
/* Lists those suffixes: NULL after the last. */
const char *ff_kind_suffix(size_t index);
/* The name as a box shows it: without a kind's suffix or the waker's. */
struct ff_span ff_without_suffix(struct ff_span name);

#endif
