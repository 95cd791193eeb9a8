/* The machine code that V8 generates, and which functions each address in it belongs to. */
#ifndef FF_RUNTIME_NODE_CODE_H
#define FF_RUNTIME_NODE_CODE_H

#include "runtime/node/functions.h"

/* The first two are not a function's code. */
enum ff_v8_tier { FF_V8_STUB, FF_V8_WASM_WRAPPER, FF_V8_BASELINE, FF_V8_OPTIMISED };

struct ff_v8_code {
    uint64_t start, size; /* of its instructions; 0 once they are gone */
    enum ff_v8_tier tier;
    uint32_t name; /* of the outermost function; FF_NONE until it is known */

    /* Together, these tell it from a successor. One of the same shape can get all its addresses,
     * but not its `serial`: the id of an optimisation, or a hash of a stub's instructions. */
    uint64_t header, object, data, positions, serial;
    int64_t since, checked_at;
    uint64_t checked_to; /* the address from which a search last found it */
    uint64_t evidence;   /* a hash of what that search read, or 0 */

    bool has_read_inlining;
    FF_ARRAY(struct ff_v8_run) runs;
    FF_ARRAY(struct ff_v8_inlining) inlinings;
};

struct ff_v8_codes {
    struct ff_v8_functions *functions;
    /* Arrays of names, outermost first: a function and those inlined at one place in it. */
    struct ff_strtab nests;

    FF_ARRAY(struct ff_v8_code) all;
    struct ff_map by_header, by_block;
    struct ff_buf bytes;
};

/* The code that holds `address`, which lies in a mapping that starts at `floor`, or NULL. It is
 * valid until the next call. */
struct ff_v8_code *ff_v8_find_code(struct ff_v8_codes *codes, uint64_t address, uint64_t floor);
/* The name of a function's code that the sample found running as `closure`, or FF_NONE. */
uint32_t ff_v8_name_code(struct ff_v8_codes *codes, struct ff_v8_code *code, uint64_t closure);
/* The same for a stub that may be the compiled form of `regexp`. */
uint32_t ff_v8_name_regexp(struct ff_v8_codes *codes, struct ff_v8_code *code, uint64_t regexp);
/* The nest at an address of named code, or FF_NONE if nothing is known to be inlined there. */
uint32_t ff_v8_nest_at(struct ff_v8_codes *codes, struct ff_v8_code *code, uint64_t address);
/* Frees the caches, but not `nests`. */
void ff_v8_forget_codes(struct ff_v8_codes *codes);

#endif
