#include "runtime/node/code.h"

#include "codec/protobuf.h"
#include "os/process.h"

enum {
    MAX_CODES = 1 << 16,
    MAX_BLOCKS = 1 << 20,
    BLOCK = 64,
    PAGE = 4096,
    MAX_CODE_SIZE = 2 << 20,
    /* The last position in a table is followed by slow paths and exits from all over the code. */
    REACH_OF_LAST_POSITION = 64,
    REGEXP_DATA = 24,
    CODE_WRAPPER = 24,
};

/* From `offset` on, instructions come from this inlining; -1 is the function itself. */
struct ff_v8_run {
    uint32_t offset;
    int32_t inlining;
};

struct ff_v8_inlining {
    int32_t parent, literal;
    uint32_t nest;
};

static void retire(struct ff_v8_code *code)
{
    free(code->runs.items);
    free(code->inlinings.items);
    *code = (struct ff_v8_code){0};
}

void ff_v8_forget_codes(struct ff_v8_codes *codes)
{
    for (size_t i = 0; i < codes->all.count; i++)
        retire(&codes->all.items[i]);
    free(codes->all.items);
    ff_map_free(&codes->by_header);
    ff_map_free(&codes->by_block);
    ff_buf_free(&codes->bytes);
    *codes = (struct ff_v8_codes){.functions = codes->functions, .nests = codes->nests};
}

static enum ff_v8_tier tier_of(const struct ff_v8_layout *layout, int32_t kind)
{
    enum { FIRST_WASM_KIND = 5 };
    if (kind >= layout->code.baseline_kind)
        return kind == layout->code.baseline_kind ? FF_V8_BASELINE : FF_V8_OPTIMISED;
    return kind >= FIRST_WASM_KIND ? FF_V8_WASM_WRAPPER : FF_V8_STUB;
}

static uint64_t hash_instructions(struct ff_v8_heap *heap, const struct ff_v8_code *code)
{
    char bytes[4 * PAGE];
    size_t size = FF_MIN(code->size, sizeof bytes);
    return ff_v8_read(heap, code->start, bytes, size) ? ff_hash(bytes, size) : 0;
}

/* 0 for code that has no deoptimisation data, or has lost it. */
static uint64_t read_optimisation_id(struct ff_v8_heap *heap, const struct ff_v8_code *code)
{
    struct ff_v8_object data;
    ff_v8_load(heap, code->data, &data);
    return ff_v8_element(heap, &data, heap->layout->deopt.id);
}

/* Instructions follow an InstructionStream that points to their Code, or, in the oldest releases,
 * the Code itself. */
static bool read_code(struct ff_v8_heap *heap, uint64_t header, struct ff_v8_code *code)
{
    const struct ff_v8_layout *layout = heap->layout;
    bool has_stream = layout->code.stream >= 0;
    struct ff_v8_object object;
    int32_t type = ff_v8_load(heap, header + 1, &object);
    if (has_stream && (type != layout->type.instruction_stream ||
                       ff_v8_load(heap, ff_v8_field(&object, FF_V8_STREAM_CODE), &object) < 0 ||
                       ff_v8_field(&object, layout->code.stream) != header + 1))
        return false;
    int32_t kind = (int32_t)(ff_v8_field32(&object, layout->code.flags) & FF_V8_CODE_KIND_MASK);
    *code = (struct ff_v8_code){
        .start = has_stream ? ff_v8_field(&object, layout->code.start)
                            : header + (uint64_t)layout->code.start,
        .size = ff_v8_field32(&object, layout->code.size),
        .tier = tier_of(layout, kind),
        .name = FF_NONE,
        .header = header,
        .object = object.pointer,
        .data = ff_v8_field(&object, layout->code.data),
        .positions = ff_v8_field(&object, layout->code.positions),
        .since = ff_now(CLOCK_MONOTONIC),
    };
    if (code->tier == FF_V8_OPTIMISED)
        code->serial = read_optimisation_id(heap, code);
    if (object.type == layout->type.code && code->tier == FF_V8_STUB)
        code->serial = hash_instructions(heap, code);
    return object.type == layout->type.code;
}

/* Looks back from `address` for the nearest header. */
static bool search_code(struct ff_v8_heap *heap, uint64_t address, uint64_t floor,
                        struct ff_v8_code *code)
{
    const struct ff_v8_layout *layout = heap->layout;
    int32_t wanted = layout->code.stream >= 0 ? layout->type.instruction_stream : layout->type.code;
    uint64_t words[PAGE / FF_V8_WORD];
    for (uint64_t end = address & -(uint64_t)FF_V8_CODE_ALIGNMENT, start;
         end > floor && address - end < MAX_CODE_SIZE; end = start) {
        start = (end - 1) & -(uint64_t)PAGE;
        if (!ff_v8_read(heap, start, words, end - start))
            return false;
        for (uint64_t at = end; at > start;) {
            at -= FF_V8_CODE_ALIGNMENT;
            uint64_t map = words[(at - start) / FF_V8_WORD];
            if (ff_v8_is_pointer(map) && ff_v8_type_of_map(heap, map) == wanted &&
                read_code(heap, at, code))
                return true;
        }
    }
    return false;
}

static bool is_in_same_place(const struct ff_v8_code *a, const struct ff_v8_code *b)
{
    return a->start == b->start && a->size == b->size && a->object == b->object &&
           a->positions == b->positions;
}

static bool is_same(const struct ff_v8_code *a, const struct ff_v8_code *b)
{
    return is_in_same_place(a, b) && a->data == b->data && a->serial == b->serial;
}

static bool load_deopt_data(struct ff_v8_heap *heap, const struct ff_v8_code *code,
                            struct ff_v8_object *data)
{
    int32_t type = ff_v8_load(heap, code->data, data);
    return type == heap->layout->type.fixed_array || type == heap->layout->type.trusted_array ||
           type == heap->layout->type.protected_array;
}

/* When Node 18 deoptimises code, it gives it an empty array for data. Nothing has moved. */
static bool has_lost_data(struct ff_v8_heap *heap, const struct ff_v8_code *known,
                          const struct ff_v8_code *found)
{
    struct ff_v8_object data;
    return known->tier == FF_V8_OPTIMISED && known->data != found->data &&
           is_in_same_place(known, found) && load_deopt_data(heap, found, &data) &&
           !ff_v8_field(&data, FF_V8_ARRAY_LENGTH);
}

/* Whether what was just read through the code's pointers was still its own. */
static bool is_unchanged(struct ff_v8_heap *heap, const struct ff_v8_code *code)
{
    struct ff_v8_code again;
    return read_code(heap, code->header, &again) && is_same(code, &again);
}

static bool holds(const struct ff_v8_code *code, uint64_t address)
{
    return address - code->start < code->size;
}

/* A hash of the memory that decides what a search from `checked_to` finds, for the price of one
 * call instead of four or more; 0 if it cannot be had. */
static uint64_t hash_evidence(const struct ff_v8_heap *heap, const struct ff_v8_code *code)
{
    enum { MAX_BODY = 4 * PAGE, FIELDS = 64 };
    char bytes[MAX_BODY + 2 * FIELDS];
    size_t body = code->checked_to - code->header, count = code->serial ? 3 : 2;
    struct iovec ranges[] = {{(void *)(uintptr_t)code->header, body},
                             {(void *)(uintptr_t)(code->object - 1), FIELDS},
                             {(void *)(uintptr_t)(code->data - 1 + FF_V8_ARRAY_DATA), FIELDS}};
    bool fits = code->tier >= FF_V8_BASELINE && body <= MAX_BODY &&
                heap->layout->deopt.id < FIELDS / FF_V8_WORD;
    return fits && !heap->exited && ff_process_gather(heap->pid, ranges, count, bytes)
               ? ff_hash(bytes, body + (count - 1) * FIELDS)
               : 0;
}

/* Whether known code is still there. The evidence is read before the search that bears it out. */
static bool confirm(struct ff_v8_heap *heap, struct ff_v8_code *code, uint64_t floor)
{
    uint64_t evidence = hash_evidence(heap, code);
    struct ff_v8_code found;
    if ((!evidence || evidence != code->evidence) &&
        !(search_code(heap, code->checked_to, floor, &found) && is_same(code, &found)))
        return false;
    code->evidence = evidence;
    code->checked_at = heap->now;
    return true;
}

/* Dead code keeps its header while other code takes over its body. So only a search shows that
 * known code is still there, and only as far as the address from which it started. */
struct ff_v8_code *ff_v8_find_code(struct ff_v8_codes *codes, uint64_t address, uint64_t floor)
{
    struct ff_v8_heap *heap = codes->functions->heap;
    uint32_t index = ff_map_get(&codes->by_block, address / BLOCK, 0);
    struct ff_v8_code found, *code = index == FF_NONE ? NULL : &codes->all.items[index];
    if (code && holds(code, address) && address <= code->checked_to &&
        (ff_v8_is_fresh(heap, code->checked_at) || confirm(heap, code, floor)))
        return code;
    if (!search_code(heap, address, floor, &found) || !holds(&found, address))
        return NULL;
    if (codes->all.count > MAX_CODES || codes->by_block.count > MAX_BLOCKS)
        ff_v8_forget_codes(codes);
    index = ff_map_get(&codes->by_header, found.header, 0);
    if (index == FF_NONE) {
        index = (uint32_t)codes->all.count;
        if (!FF_PUSH(codes->all, found) || !ff_map_put(&codes->by_header, found.header, 0, index))
            return NULL;
    }
    code = &codes->all.items[index];
    if (has_lost_data(heap, code, &found)) {
        code->data = found.data;
        code->serial = found.serial;
    } else if (!is_same(code, &found)) {
        ff_v8_note_move(heap, code->checked_at);
        retire(code);
        *code = found;
    }
    code->checked_at = heap->now;
    code->checked_to = address;
    code->evidence = 0;
    ff_map_put(&codes->by_block, address / BLOCK, 0, index);
    return code;
}

/* Tables of source positions */

struct positions {
    struct ff_cursor cursor;
    bool have_flags;
    uint64_t offset, position;
};

/* An entry is two differences from the one before, of which the second is zigzag encoded. Older
 * releases put a flag in the sign of the first, which after zigzag is its lowest bit. */
static bool next_position(struct positions *table)
{
    table->offset += ff_pb_varint(&table->cursor) >> (table->have_flags ? 2 : 1);
    uint64_t zigzag = ff_pb_varint(&table->cursor);
    table->position += (zigzag >> 1) ^ -(zigzag & 1);
    return !table->cursor.failed;
}

static struct positions open_positions(struct ff_v8_codes *codes, const struct ff_v8_code *code)
{
    struct ff_v8_heap *heap = codes->functions->heap;
    ff_v8_read_bytes(heap, code->positions, &codes->bytes);
    return (struct positions){.cursor = ff_cursor_over(ff_buf_view(&codes->bytes)),
                              .have_flags = heap->layout->positions_have_flags};
}

/* A position has a flag, 30 bits of script offset and 16 of inlining. Both are stored plus one. */
static int32_t script_offset_of(uint64_t position)
{
    return (int32_t)(position >> 1 & 0x3fffffff) - 1;
}

static int32_t inlining_of(uint64_t position)
{
    return (int32_t)(position >> 31 & 0xffff) - 1;
}

/* Names */

/* Code that can never deoptimise does not say whose it is. The closure is believed if the code's
 * own positions lie within its function. */
static uint32_t name_by_closure(struct ff_v8_codes *codes, const struct ff_v8_code *code,
                                uint64_t closure)
{
    struct ff_v8_function function = ff_v8_function_of_closure(codes->functions, closure);
    bool confirmed = false;
    for (struct positions table = open_positions(codes, code); next_position(&table);) {
        int32_t offset = script_offset_of(table.position);
        if (inlining_of(table.position) >= 0 || offset < 0)
            continue;
        if (offset < function.start || offset > function.end)
            return FF_NONE;
        confirmed = true;
    }
    return confirmed ? function.name : FF_NONE;
}

static uint32_t read_name(struct ff_v8_codes *codes, const struct ff_v8_code *code,
                          uint64_t closure)
{
    struct ff_v8_functions *functions = codes->functions;
    struct ff_v8_heap *heap = functions->heap;
    struct ff_v8_object data;
    uint64_t shared = load_deopt_data(heap, code, &data)
                          ? ff_v8_element(heap, &data, heap->layout->deopt.shared)
                          : 0;
    uint32_t name = shared ? ff_v8_function_of_shared(functions, shared).name
                           : name_by_closure(codes, code, closure);
    return is_unchanged(heap, code) ? name : FF_NONE;
}

uint32_t ff_v8_name_code(struct ff_v8_codes *codes, struct ff_v8_code *code, uint64_t closure)
{
    struct ff_v8_heap *heap = codes->functions->heap;
    if (code->tier == FF_V8_BASELINE)
        code->name = ff_v8_name_of_bytecode(codes->functions, code->data, closure);
    if (code->name == FF_NONE && code->tier == FF_V8_OPTIMISED)
        code->name = read_name(codes, code, closure);
    /* Without a serial, it may be a successor of the code that was seen before. */
    bool is_distinct = code->tier != FF_V8_OPTIMISED || code->serial;
    if (code->name == FF_NONE || (is_distinct && ff_v8_was_there(heap, code->since)))
        return code->name;
    if (!ff_v8_is_calm(heap) ||
        ff_v8_function_of_closure(codes->functions, closure).name != code->name)
        return FF_NONE;
    code->since = FF_MIN(code->since, heap->sample_time);
    return code->name;
}

/* FF_NONE unless the code is that of `regexp`. */
static uint32_t read_regexp_name(struct ff_v8_codes *codes, const struct ff_v8_code *code,
                                 uint64_t regexp)
{
    struct ff_v8_heap *heap = codes->functions->heap;
    const struct ff_v8_layout *layout = heap->layout;
    struct ff_v8_object data;
    int32_t type = ff_v8_load(heap, regexp, &data);
    uint64_t source = ff_v8_field(&data, layout->regexp_data_source);
    if (type == layout->type.regexp) {
        source = ff_v8_field(&data, layout->regexp_source);
        ff_v8_load(heap, ff_v8_field(&data, REGEXP_DATA), &data);
    } else if (type != layout->type.regexp_data) {
        return FF_NONE;
    }
    /* Its data points to the code, in some releases through a wrapper. */
    enum { LAST_CODE_FIELD = 8 };
    uint64_t wrapper = ff_v8_read_field(heap, code->object, CODE_WRAPPER);
    bool confirmed = false;
    for (size_t i = 1; i <= LAST_CODE_FIELD; i++)
        confirmed |= data.words[i] == code->object ||
                     (data.words[i] == wrapper &&
                      ff_v8_read_field(heap, wrapper, FF_V8_WORD) == code->object);
    codes->bytes.len = 0;
    ff_buf_text(&codes->bytes, "RegExp:");
    if (!confirmed || !ff_v8_append_string(heap, source, &codes->bytes) || codes->bytes.failed ||
        !is_unchanged(heap, code))
        return FF_NONE;
    return ff_strtab_intern(&codes->functions->names, ff_buf_view(&codes->bytes));
}

uint32_t ff_v8_name_regexp(struct ff_v8_codes *codes, struct ff_v8_code *code, uint64_t regexp)
{
    struct ff_v8_heap *heap = codes->functions->heap;
    bool was_there = ff_v8_was_there(heap, code->since);
    if (was_there && code->name != FF_NONE)
        return code->name;
    uint32_t name =
        was_there || ff_v8_is_calm(heap) ? read_regexp_name(codes, code, regexp) : FF_NONE;
    if (name != FF_NONE) {
        code->name = name;
        code->since = FF_MIN(code->since, heap->sample_time);
    }
    return name;
}

/* Inlining */

static bool read_inlinings(struct ff_v8_codes *codes, struct ff_v8_code *code)
{
    struct ff_v8_heap *heap = codes->functions->heap;
    struct ff_v8_object data;
    struct {
        uint64_t call_position;
        int32_t literal, padding;
    } entry;
    if (!load_deopt_data(heap, code, &data) ||
        !ff_v8_read_bytes(heap, ff_v8_element(heap, &data, heap->layout->deopt.inlinings),
                          &codes->bytes))
        return false;
    for (size_t at = 0; at + sizeof entry <= codes->bytes.len; at += sizeof entry) {
        memcpy(&entry, codes->bytes.data + at, sizeof entry);
        if (!FF_PUSH(code->inlinings, (struct ff_v8_inlining){inlining_of(entry.call_position),
                                                              entry.literal, FF_NONE}))
            return false;
    }
    return code->inlinings.count != 0;
}

static bool read_runs(struct ff_v8_codes *codes, struct ff_v8_code *code)
{
    struct positions table = open_positions(codes, code);
    int32_t current = -1;
    while (next_position(&table)) {
        int32_t inlining = inlining_of(table.position);
        if (table.offset > code->size || inlining >= (int64_t)code->inlinings.count ||
            (inlining != current &&
             !FF_PUSH(code->runs, (struct ff_v8_run){(uint32_t)table.offset, inlining})))
            return false;
        current = inlining;
    }
    return FF_PUSH(code->runs,
                   (struct ff_v8_run){(uint32_t)table.offset + REACH_OF_LAST_POSITION, -1});
}

static uint32_t read_nest(struct ff_v8_codes *codes, const struct ff_v8_code *code, int32_t at)
{
    enum { WEAK_BIT = 2 };
    struct ff_v8_heap *heap = codes->functions->heap;
    struct ff_v8_object data, literals;
    uint32_t names[FF_MAX_INLINE_DEPTH], *first = names + FF_COUNT(names);
    if (!load_deopt_data(heap, code, &data) ||
        ff_v8_load(heap, ff_v8_element(heap, &data, heap->layout->deopt.literals), &literals) < 0)
        return FF_NONE;
    for (; at >= 0; at = code->inlinings.items[at].parent) {
        if ((size_t)at >= code->inlinings.count || first == names + 1)
            return FF_NONE;
        /* A function that is inlined into itself has no literal. */
        int32_t literal = code->inlinings.items[at].literal;
        uint64_t shared = ff_v8_element(heap, &literals, literal) & ~(uint64_t)WEAK_BIT;
        *--first =
            literal == -1 ? code->name : ff_v8_function_of_shared(codes->functions, shared).name;
        if (*first == FF_NONE)
            return FF_NONE;
    }
    if (!is_unchanged(heap, code))
        return FF_NONE;
    *--first = code->name;
    return ff_strtab_intern(
        &codes->nests,
        ff_span_between((const char *)first, (const char *)(names + FF_COUNT(names))));
}

uint32_t ff_v8_nest_at(struct ff_v8_codes *codes, struct ff_v8_code *code, uint64_t address)
{
    if (code->tier != FF_V8_OPTIMISED)
        return FF_NONE;
    if (!code->has_read_inlining && !(read_inlinings(codes, code) && read_runs(codes, code)))
        code->runs.count = 0;
    code->has_read_inlining = true;
    size_t low = 0, high = code->runs.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (code->runs.items[middle].offset <= address - code->start)
            low = middle + 1;
        else
            high = middle;
    }
    int32_t at = low ? code->runs.items[low - 1].inlining : -1;
    if (at < 0)
        return FF_NONE;
    if (code->inlinings.items[at].nest == FF_NONE)
        code->inlinings.items[at].nest = read_nest(codes, code, at);
    return code->inlinings.items[at].nest;
}
