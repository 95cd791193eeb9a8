/* Where one build of V8 keeps things. Offsets are in bytes, from the start of an object. */
#ifndef FF_RUNTIME_NODE_LAYOUT_H
#define FF_RUNTIME_NODE_LAYOUT_H

#include "base/error.h"
#include "symbols/symbols.h"

/* These are the same in every release that is understood. */
enum {
    FF_V8_WORD = 8,
    FF_V8_MAP_TYPE = 12,
    FF_V8_ARRAY_LENGTH = 8,
    FF_V8_ARRAY_DATA = 16,
    FF_V8_SHARED_DATA = 8, /* bytecode, baseline code or InterpreterData */
    FF_V8_STREAM_CODE = 8,
    FF_V8_CODE_ALIGNMENT = 16,
    FF_V8_CODE_KIND_MASK = 15,
    FF_V8_SCRIPT_SOURCE = 8,
    FF_V8_SCRIPT_NAME = 16,
    FF_V8_SCRIPT_LINE_OFFSET = 24,
    FF_V8_SCRIPT_ID = 64,
};

/* A field is -1 where the release has no such thing. */
struct ff_v8_layout {
    int32_t major, minor;
    bool tested;

    struct {
        int32_t map, shared, shared_wrapper, script, scope_info, debug_info;
        int32_t bytecode, interpreter_data, code, instruction_stream;
        int32_t fixed_array, trusted_array, protected_array, byte_array, trusted_byte_array;
        int32_t regexp, regexp_data, wasm_instance, wasm_module;
    } type;

    int32_t function_shared, shared_scope_info, shared_script;
    int32_t scope_first_local; /* in words after the map */
    int32_t regexp_source, regexp_data_source;

    struct {
        int32_t data; /* deoptimisation data, or the bytecode of baseline code */
        int32_t positions, stream, flags, size;
        int32_t start; /* of a pointer to the instructions; without a stream, of themselves */
        int32_t baseline_kind; /* optimised kinds are greater */
    } code;

    /* Indexes in deoptimisation data. */
    struct {
        int32_t shared, id, literals, inlinings;
    } deopt;

    /* From a frame pointer. */
    struct {
        int32_t marker, function, bytecode;
    } slot;
    struct {
        int32_t wasm, wasm_to_js;
    } frame_type;
    /* In a WasmCode. Both are 0 where they are not known. */
    struct {
        int32_t size, index;
    } wasm;
    bool positions_have_flags; /* a position's code offset has two flag bits, not a sign */

    uint64_t builtins; /* the symbol value of V8's embedded code, or 0 if it is stripped */
};

/* Whether the binary holds V8 and describes it. */
bool ff_v8_is_described(struct ff_binary *binary);
/* The quick, first part of the next: only what follows from the version. */
bool ff_v8_read_release(struct ff_binary *binary, struct ff_v8_layout *layout,
                        struct ff_error *err);
bool ff_v8_read_layout(struct ff_binary *binary, struct ff_v8_layout *layout, struct ff_error *err);
/* Whether libnode.so.N is of a release whose layout has been tested. */
bool ff_v8_is_tested_abi(uint64_t abi);

#endif
