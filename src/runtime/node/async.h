/* Puts a callback's frames under the stacks that arranged it, as its thread's journal tells. */
#ifndef FF_RUNTIME_NODE_ASYNC_H
#define FF_RUNTIME_NODE_ASYNC_H

#include "runtime/node/code.h"
#include "runtime/runtime.h"

struct ff_v8_async;

/* NULL unless the process was started with the script that writes journals. */
struct ff_v8_async *ff_v8_async_new(struct ff_v8_codes *codes);
/* Accepts NULL. */
void ff_v8_async_free(struct ff_v8_async *async);
/* Replaces the event loop's frames with the callers of what ran at `time`. */
void ff_v8_add_async_callers(struct ff_v8_async *async, struct ff_runtime_walk *walk, int64_t time);

#endif
