/* Names JavaScript functions. V8 keeps one SharedFunctionInfo, here called `shared`, for all the
 * closures of a function. Closures are often young and move at any time; the rest seldom does. */
#ifndef FF_RUNTIME_NODE_FUNCTIONS_H
#define FF_RUNTIME_NODE_FUNCTIONS_H

#include "base/strtab.h"
#include "runtime/node/heap.h"

struct ff_v8_function {
    uint32_t name;      /* in `names`; FF_NONE if it cannot be read */
    int32_t start, end; /* in its script */
    bool is_builtin;    /* it has no script, and no name here */
};

struct ff_v8_functions {
    struct ff_v8_heap *heap;
    struct ff_strtab names;

    FF_ARRAY(struct ff_v8_known_function) known;
    FF_ARRAY(struct ff_v8_known_bytecode) bytecodes;
    FF_ARRAY(struct ff_v8_known_script) scripts;
    struct ff_map by_scope, by_bytecode, by_script;
    struct ff_buf text;
};

/* The id of a name such as "fib app.js:1", or FF_NONE. `line` is where the function starts. */
uint32_t ff_v8_intern_name(struct ff_v8_functions *functions, struct ff_span function,
                           struct ff_span script, uint64_t line);
struct ff_v8_function ff_v8_function_of_shared(struct ff_v8_functions *functions, uint64_t shared);
/* Another closure may have taken its place since the sample, so the answer needs confirming. */
struct ff_v8_function ff_v8_function_of_closure(struct ff_v8_functions *functions,
                                                uint64_t closure);
/* The name of the function that owns `bytecode`, or FF_NONE. Bytecode does not point to its owner,
 * so the first time it takes a closure that is still in place. */
uint32_t ff_v8_name_of_bytecode(struct ff_v8_functions *functions, uint64_t bytecode,
                                uint64_t closure);
/* Frees the caches, but not `names`. */
void ff_v8_forget_functions(struct ff_v8_functions *functions);

#endif
