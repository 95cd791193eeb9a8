/* One Node process. All its threads share this: an address means the same in each of them. */
#ifndef FF_RUNTIME_NODE_PROCESS_H
#define FF_RUNTIME_NODE_PROCESS_H

#include "runtime/node/async.h"
#include "runtime/node/code.h"
#include "runtime/node/processor.h"
#include "runtime/node/wasm.h"
#include "runtime/runtime.h"
#include "unwind/rules.h"

struct ff_v8_build {
    struct ff_v8_layout layout;
    const struct ff_v8_processor *processor;
    struct ff_binary *binary;
    struct ff_error failure; /* set if it is not understood */
    struct ff_rules rules;   /* V8's builtins are the part of the binary that has none */
};

struct ff_v8_process {
    struct ff_v8_build *build;
    uint64_t load_bias;
    int64_t stopped_at; /* when a thread was last seen stopped or blocked */
    struct ff_v8_heap heap;
    struct ff_v8_functions functions;
    struct ff_v8_codes codes;
    struct ff_v8_wasm wasm;
    struct ff_v8_async *async; /* or NULL */
    struct ff_map returns;     /* what is known of return addresses in builtins */
    struct ff_map mappings;    /* whether each anonymous one is a copy of the builtins */
};

/* The cookie of a frame says what its address is: a place in `names` or in `nests`. */
enum { FF_V8_NAME_COOKIE, FF_V8_NEST_COOKIE };

enum ff_step ff_v8_step(struct ff_v8_process *process, struct ff_runtime_walk *walk);

#endif
