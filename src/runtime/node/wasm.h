/* Names WebAssembly functions. Their code is not in the heap, and never moves. */
#ifndef FF_RUNTIME_NODE_WASM_H
#define FF_RUNTIME_NODE_WASM_H

#include "runtime/node/functions.h"

#define FF_V8_UNNAMED_WASM "[WebAssembly]"

struct ff_v8_wasm_code {
    uint64_t start, size;
    uint32_t name;

    uint64_t object, module; /* V8's WasmCode and NativeModule */
    int32_t index;           /* of its function; negative for a stub */
    uint64_t name_address;   /* in the module's bytes, or 0 */
    int64_t since, checked_at;
};

struct ff_v8_wasm {
    struct ff_v8_functions *functions;
    FF_ARRAY(struct ff_v8_wasm_code) codes; /* by address */
    struct ff_map modules;                  /* those whose names are listed */
    struct ff_map names; /* from a module and a function to the offset of its name */
    struct ff_buf bytes;
};

/* The code that held `address` at the time of the sample, or NULL. It is valid until the next call.
 * Code that is not known yet is looked for in the module of `instance`, which may be any word. */
const struct ff_v8_wasm_code *ff_v8_find_wasm(struct ff_v8_wasm *wasm, uint64_t address,
                                              uint64_t instance);
void ff_v8_forget_wasm(struct ff_v8_wasm *wasm);

#endif
