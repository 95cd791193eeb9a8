/* V8 describes most of its layout in v8dbg_ symbols, for debuggers. Which facts they cover changes
 * from release to release, and the table of releases fills the gaps. */
#include "runtime/node/layout.h"

#include <stddef.h>

#include "base/array.h"
#include "symbols/elf_symbols.h"

#define PREFIX "v8dbg_"
#define VERSION "_ZN2v88internal7Version6"

/* Releases that are not `tested` have the layout of their neighbours, as far as is known. */
static const struct release {
    int32_t major, minor, node_abi;
    int32_t code_data, code_positions, code_stream, code_flags, code_size, code_start;
    int32_t wasm_size, wasm_index;
    bool positions_have_flags, tested;
} releases[] = {
    {10, 2, 108, 16, 24, -1, 48, 40, 128, 32, 48, false, true}, /* Node 18 */
    {10, 8, 111, 16, 24, -1, 48, 40, 128, 0, 0, false, false},  /* 19 */
    {11, 3, 115, 16, 24, 32, 48, 56, 40, 24, 44, false, true},  /* 20 */
    {11, 8, 120, 8, 16, 24, 40, 44, 32, 24, 44, false, false},  /* 21 */
    {12, 4, 127, 8, 16, 32, 48, 52, 40, 24, 44, false, true},   /* 22 */
    {12, 9, 131, 8, 16, 32, 48, 52, 40, 0, 0, false, false},    /* 23 */
    {13, 6, 137, 8, 16, 32, 52, 56, 40, 32, 56, false, true},   /* 24 */
    {14, 1, 141, 8, 16, 32, 52, 56, 40, 32, 56, true, true},    /* 25 */
    {14, 6, 147, 8, 16, 32, 52, 56, 40, 32, 56, true, true},    /* 26 */
};

/* A name that ends in "__" stands for any C++ type after it. */
#define AT(field) offsetof(struct ff_v8_layout, field)
static const struct fact {
    const char *name;
    size_t at;
    bool required;
} facts[] = {
    {"type_Map__", AT(type.map), true},
    {"type_SharedFunctionInfo__", AT(type.shared), true},
    {"type_SharedFunctionInfoWrapper__", AT(type.shared_wrapper), false},
    {"type_Script__", AT(type.script), true},
    {"type_ScopeInfo__", AT(type.scope_info), true},
    {"type_DebugInfo__", AT(type.debug_info), false},
    {"type_BytecodeArray__", AT(type.bytecode), true},
    {"type_InterpreterData__", AT(type.interpreter_data), false},
    {"type_Code__", AT(type.code), true},
    {"type_InstructionStream__", AT(type.instruction_stream), false},
    {"type_FixedArray__", AT(type.fixed_array), true},
    {"type_ProtectedFixedArray__", AT(type.protected_array), false},
    {"type_TrustedFixedArray__", AT(type.trusted_array), false},
    {"type_ByteArray__", AT(type.byte_array), true},
    {"type_TrustedByteArray__", AT(type.trusted_byte_array), false},
    {"type_JSRegExp__", AT(type.regexp), false},
    {"type_IrRegExpData__", AT(type.regexp_data), false},
    {"type_WasmInstanceObject__", AT(type.wasm_instance), false},
    {"type_WasmModuleObject__", AT(type.wasm_module), false},
    {"class_JSFunction__shared__", AT(function_shared), true},
    {"class_SharedFunctionInfo__name_or_scope_info__", AT(shared_scope_info), true},
    {"class_SharedFunctionInfo__script_or_debug_info__", AT(shared_script), true},
    {"class_SharedFunctionInfo__script__", AT(shared_script), true},
    {"scopeinfo_idx_first_vars", AT(scope_first_local), true},
    {"class_JSRegExp__source__", AT(regexp_source), false},
    {"class_RegExpData__source__", AT(regexp_data_source), false},
    {"class_Code__instruction_start__", AT(code.start), false},
    {"class_Code__instruction_stream__", AT(code.stream), false},
    {"class_Code__instruction_size__", AT(code.size), false},
    {"class_Code__flags__", AT(code.flags), false},
    {"CodeKindBaseline", AT(code.baseline_kind), true},
    {"DeoptimizationDataSharedFunctionInfoIndex", AT(deopt.shared), false},
    {"DeoptimizationDataSharedFunctionInfoWrapperIndex", AT(deopt.shared), false},
    {"DeoptimizationDataWrappedSharedFunctionInfoIndex", AT(deopt.shared), false},
    {"DeoptimizationDataOptimizationIdIndex", AT(deopt.id), false},
    {"DeoptimizationDataLiteralArrayIndex", AT(deopt.literals), false},
    {"DeoptimizationDataInliningPositionsIndex", AT(deopt.inlinings), false},
    {"off_fp_context", AT(slot.marker), true},
    {"off_fp_function", AT(slot.function), true},
    {"off_fp_bytecode_array", AT(slot.bytecode), true},
    {"frametype_WasmFrame", AT(frame_type.wasm), false},
    {"frametype_WasmToJsFrame", AT(frame_type.wasm_to_js), false},
};

struct search {
    uint64_t addresses[FF_COUNT(facts)];
};

static bool note_symbol(void *context, const struct ff_elf_symbol *symbol)
{
    struct search *search = context;
    struct ff_span name = ff_span_from(symbol->name, strlen(PREFIX));
    for (size_t i = 0; i < FF_COUNT(facts); i++)
        if (ff_span_starts(name, facts[i].name) &&
            (name.len == strlen(facts[i].name) || ff_span_ends(ff_span_of(facts[i].name), "__")))
            search->addresses[i] = symbol->value;
    return true;
}

/* -1 if there is no such symbol. */
static int32_t read_number(struct ff_binary *binary, const char *name)
{
    struct ff_elf_symbol symbol;
    int32_t value;
    bool found = ff_binary_find_symbol(binary, name, &symbol) &&
                 ff_binary_read(binary, symbol.value, &value, sizeof value);
    return found ? value : -1;
}

bool ff_v8_is_described(struct ff_binary *binary)
{
    return read_number(binary, PREFIX "SmiTagMask") > 0;
}

bool ff_v8_is_tested_abi(uint64_t abi)
{
    for (size_t i = 0; i < FF_COUNT(releases); i++)
        if ((uint64_t)releases[i].node_abi == abi)
            return releases[i].tested;
    return false;
}

static bool start_from_release(struct ff_v8_layout *layout)
{
    for (const struct release *row = releases; row < releases + FF_COUNT(releases); row++) {
        if (row->major != layout->major || row->minor != layout->minor)
            continue;
        layout->code.data = row->code_data;
        layout->code.positions = row->code_positions;
        layout->code.stream = row->code_stream;
        layout->code.flags = row->code_flags;
        layout->code.size = row->code_size;
        layout->code.start = row->code_start;
        layout->wasm.size = row->wasm_size;
        layout->wasm.index = row->wasm_index;
        layout->positions_have_flags = row->positions_have_flags;
        layout->tested = row->tested;
        /* The oldest releases do not give these. */
        layout->deopt.literals = 2;
        layout->deopt.id = 5;
        layout->deopt.shared = 6;
        layout->deopt.inlinings = 7;
        return true;
    }
    return false;
}

static int32_t *field_of(struct ff_v8_layout *layout, const struct fact *fact)
{
    return (int32_t *)((char *)layout + fact->at);
}

bool ff_v8_read_release(struct ff_binary *binary, struct ff_v8_layout *layout, struct ff_error *err)
{
    *layout = (struct ff_v8_layout){.major = read_number(binary, VERSION "major_E"),
                                    .minor = read_number(binary, VERSION "minor_E")};
    for (size_t i = 0; i < FF_COUNT(facts); i++)
        *field_of(layout, &facts[i]) = -1;
    if (!ff_v8_is_described(binary))
        return ff_fail(err, "it has no " PREFIX " symbols");
    if (!start_from_release(layout))
        return ff_fail(err, "its V8, version %d.%d, is not one of Node 18 to 26", layout->major,
                       layout->minor);
    int32_t pointer_size = read_number(binary, PREFIX "TaggedSize");
    if (pointer_size < 0)
        return ff_fail(err, "it lacks the symbol " PREFIX "TaggedSize");
    return pointer_size == FF_V8_WORD || ff_fail(err, "its V8 compresses pointers");
}

bool ff_v8_read_layout(struct ff_binary *binary, struct ff_v8_layout *layout, struct ff_error *err)
{
    if (!ff_v8_read_release(binary, layout, err))
        return false;
    struct search search = {0};
    ff_binary_each_symbol(binary, PREFIX, note_symbol, &search);
    for (size_t i = 0; i < FF_COUNT(facts); i++)
        if (search.addresses[i] && !ff_binary_read(binary, search.addresses[i],
                                                   field_of(layout, &facts[i]), sizeof(int32_t)))
            return ff_fail(err, "its symbol " PREFIX "%s cannot be read", facts[i].name);
    for (size_t i = 0; i < FF_COUNT(facts); i++)
        if (facts[i].required && *field_of(layout, &facts[i]) == -1)
            return ff_fail(err, "it lacks the symbol " PREFIX "%s", facts[i].name);
    struct ff_elf_symbol builtins;
    if (ff_binary_find_symbol(binary, "v8_Default_embedded_blob_code_", &builtins))
        layout->builtins = builtins.value;
    return true;
}
