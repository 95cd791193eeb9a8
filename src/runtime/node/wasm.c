/* A frame holds its instance, which leads to a NativeModule: a C++ object with the module's bytes
 * and its compiled code. V8 does not describe these, and their offsets vary with the C library, so
 * they are searched for. What is found proves itself: code points back to its module, and holds the
 * address. */
#include "runtime/node/wasm.h"

#include "codec/protobuf.h"

#define MAGIC "\0asm\1\0\0\0"
enum {
    INSTANCE_WORDS = 64,
    MODULE_WORDS = 96,
    MODULE_OBJECT_MANAGED = 24,
    MAX_FUNCTIONS = 1 << 20,
    MAX_TREE_DEPTH = 64,
    MAX_SECTIONS = 256,
    MAX_SECTION_SIZE = 64 << 20,
    MAX_CODES = 1 << 16,
    MAX_NAMES = 1 << 21,
    MAX_NAME = 1024,
};
enum { CUSTOM_SECTION = 0, EXPORT_SECTION = 7, FUNCTION_EXPORT = 0, FUNCTION_NAMES = 1 };

struct module {
    uint64_t address;
    uint64_t words[MODULE_WORDS];
};

struct extent {
    uint64_t start, size;
};

void ff_v8_forget_wasm(struct ff_v8_wasm *wasm)
{
    free(wasm->codes.items);
    ff_map_free(&wasm->modules);
    ff_map_free(&wasm->names);
    ff_buf_free(&wasm->bytes);
    *wasm = (struct ff_v8_wasm){.functions = wasm->functions};
}

/* 0 if it cannot be read. */
static uint64_t read_word(struct ff_v8_heap *heap, uint64_t address)
{
    return ff_v8_read_field(heap, address + 1, 0);
}

/* Code */

static bool read_code(struct ff_v8_heap *heap, uint64_t object, struct ff_v8_wasm_code *code)
{
    struct ff_v8_object fields;
    if (!ff_v8_read(heap, object, fields.words, (size_t)heap->layout->wasm.index + FF_V8_WORD))
        return false;
    *code = (struct ff_v8_wasm_code){.start = fields.words[1],
                                     .size = ff_v8_field32(&fields, heap->layout->wasm.size),
                                     .object = object,
                                     .module = fields.words[0],
                                     .index =
                                         (int32_t)ff_v8_field32(&fields, heap->layout->wasm.index)};
    return true;
}

static bool holds(const struct ff_v8_wasm_code *code, uint64_t address)
{
    return address - code->start < code->size;
}

/* A std::map from start to code. */
static bool search_tree(struct ff_v8_heap *heap, uint64_t module, uint64_t root, uint64_t address,
                        struct ff_v8_wasm_code *code)
{
    struct {
        uint64_t colour, parent, left, right, start, code;
    } node;
    uint64_t nearest = 0;
    for (int depth = 0; root && depth < MAX_TREE_DEPTH; depth++) {
        if (!ff_v8_read(heap, root, &node, sizeof node))
            return false;
        if (node.start <= address)
            nearest = node.code;
        root = node.start <= address ? node.right : node.left;
    }
    return nearest && read_code(heap, nearest, code) && code->module == module &&
           holds(code, address);
}

/* A std::vector of the code that has yet to be put in the tree. The newest is likeliest. */
static bool search_list(struct ff_v8_heap *heap, uint64_t module, uint64_t begin, uint64_t end,
                        uint64_t address, struct ff_v8_wasm_code *code)
{
    if ((end - begin) / FF_V8_WORD > MAX_FUNCTIONS)
        return false;
    for (; end > begin; end -= FF_V8_WORD) {
        if (!read_code(heap, read_word(heap, end - FF_V8_WORD), code) || code->module != module)
            return false;
        if (holds(code, address))
            return true;
    }
    return false;
}

static bool search_module(struct ff_v8_heap *heap, const struct module *module, uint64_t address,
                          struct ff_v8_wasm_code *code)
{
    enum { ROOT, FIRST, LAST, COUNT, LIST_BEGIN, LIST_END };
    for (const uint64_t *at = module->words; at + LIST_END < module->words + MODULE_WORDS; at++)
        if (at[FIRST] && at[LAST] && at[COUNT] <= MAX_FUNCTIONS && !at[ROOT] == !at[COUNT] &&
            (search_tree(heap, module->address, at[ROOT], address, code) ||
             search_list(heap, module->address, at[LIST_BEGIN], at[LIST_END], address, code)))
            return true;
    return false;
}

/* A module object has a Managed, whose destructor record points to a shared_ptr to the module. */
static bool search_module_object(struct ff_v8_heap *heap, const struct ff_v8_object *object,
                                 uint64_t address, struct module *module,
                                 struct ff_v8_wasm_code *code)
{
    enum { FIRST_PLACE = 3, LAST_PLACE = 6 };
    uint64_t record =
        ff_v8_read_field(heap, ff_v8_field(object, MODULE_OBJECT_MANAGED), FF_V8_WORD);
    for (uint64_t i = FIRST_PLACE; i <= LAST_PLACE; i++) {
        module->address = read_word(heap, read_word(heap, record + i * FF_V8_WORD));
        if (module->address &&
            ff_v8_read(heap, module->address, module->words, sizeof module->words) &&
            search_module(heap, module, address, code))
            return true;
    }
    return false;
}

/* From Node 22, a frame has the instance's data, which points to the instance. */
static bool search_instance(struct ff_v8_heap *heap, uint64_t instance, uint64_t address,
                            struct module *module, struct ff_v8_wasm_code *code)
{
    enum { INSTANCE_MODULE_OBJECT = 32 };
    uint64_t words[INSTANCE_WORDS];
    if (!ff_v8_is_pointer(instance) || !ff_v8_read(heap, instance - 1, words, sizeof words))
        return false;
    for (size_t i = 1; i < INSTANCE_WORDS; i++) {
        struct ff_v8_object object;
        if (ff_v8_load(heap, words[i], &object) == heap->layout->type.wasm_instance)
            ff_v8_load(heap, ff_v8_field(&object, INSTANCE_MODULE_OBJECT), &object);
        if (object.type == heap->layout->type.wasm_module)
            return search_module_object(heap, &object, address, module, code);
    }
    return false;
}

/* Names, from the module's bytes. Their numbers are in the form of protobuf's. */

/* They are held by a shared_ptr, whose second word points to the counts just before the object. */
static bool find_bytes(struct ff_v8_heap *heap, const struct module *module, struct extent *bytes)
{
    enum { SHARED_COUNTS = 16 };
    char magic[sizeof MAGIC - 1];
    for (size_t i = 0; i + 1 < MODULE_WORDS; i++)
        if (module->words[i] == module->words[i + 1] + SHARED_COUNTS &&
            ff_v8_read(heap, module->words[i], bytes, sizeof *bytes) &&
            ff_v8_read(heap, bytes->start, magic, sizeof magic) &&
            memcmp(magic, MAGIC, sizeof magic) == 0)
            return true;
    return false;
}

static struct ff_span take_sized(struct ff_cursor *cursor)
{
    return ff_cursor_bytes(cursor, ff_pb_varint(cursor));
}

/* A section that has been read into wasm->bytes. */
struct section {
    uint64_t module, offset;
    struct ff_cursor cursor;
};

static uint32_t offset_in_module(const struct ff_v8_wasm *wasm, const struct section *section)
{
    return (uint32_t)(section->offset + (uint64_t)(section->cursor.at - wasm->bytes.data));
}

static void list_exports(struct ff_v8_wasm *wasm, struct section *section)
{
    struct ff_cursor *cursor = &section->cursor;
    for (ff_pb_varint(cursor); ff_cursor_left(cursor);) {
        uint32_t offset = offset_in_module(wasm, section);
        take_sized(cursor);
        uint8_t kind = ff_cursor_byte(cursor);
        uint64_t index = ff_pb_varint(cursor);
        if (kind == FUNCTION_EXPORT && !cursor->failed &&
            ff_map_get(&wasm->names, section->module, index) == FF_NONE)
            ff_map_put(&wasm->names, section->module, index, offset);
    }
}

static void list_function_names(struct ff_v8_wasm *wasm, struct section *section)
{
    struct ff_cursor *cursor = &section->cursor;
    take_sized(cursor);
    while (ff_cursor_left(cursor) && ff_cursor_byte(cursor) != FUNCTION_NAMES)
        take_sized(cursor);
    *cursor = ff_cursor_over(take_sized(cursor));
    for (ff_pb_varint(cursor); ff_cursor_left(cursor);) {
        uint64_t index = ff_pb_varint(cursor);
        uint32_t offset = offset_in_module(wasm, section);
        if (take_sized(cursor).len)
            ff_map_put(&wasm->names, section->module, index, offset);
    }
}

static void list_names(struct ff_v8_wasm *wasm, uint64_t module, struct extent bytes)
{
    struct ff_v8_heap *heap = wasm->functions->heap;
    uint64_t offset = sizeof MAGIC - 1;
    for (int count = 0; count < MAX_SECTIONS && offset < bytes.size; count++) {
        char head[16] = {0};
        if (!ff_v8_read(heap, bytes.start + offset, head, FF_MIN(sizeof head, bytes.size - offset)))
            break;
        struct ff_cursor cursor = ff_cursor_over((struct ff_span){head, sizeof head});
        uint8_t id = ff_cursor_byte(&cursor);
        uint32_t size = (uint32_t)ff_pb_varint(&cursor);
        offset += (uint64_t)(cursor.at - head);
        bool has_names = id == CUSTOM_SECTION && ff_span_is(take_sized(&cursor), "name");
        if ((has_names || id == EXPORT_SECTION) && size && size <= MAX_SECTION_SIZE &&
            ff_buf_reserve(&wasm->bytes, size) &&
            ff_v8_read(heap, bytes.start + offset, wasm->bytes.data, size)) {
            struct section section = {module, offset,
                                      ff_cursor_over((struct ff_span){wasm->bytes.data, size})};
            (has_names ? list_function_names : list_exports)(wasm, &section);
        }
        offset += size;
    }
    ff_buf_free(&wasm->bytes);
}

/* A later module may get the same addresses, so its start and its end, where the names are, are
 * part of what identifies it. */
static uint64_t identify(struct ff_v8_heap *heap, struct extent bytes)
{
    char ends[2][2048] = {0};
    size_t size = FF_MIN(sizeof *ends, bytes.size);
    ff_v8_read(heap, bytes.start, ends[0], size);
    ff_v8_read(heap, bytes.start + bytes.size - size, ends[1], size);
    return ff_hash_pair(ff_hash(ends, sizeof ends) ^ bytes.start, bytes.size);
}

static uint64_t find_name(struct ff_v8_wasm *wasm, const struct module *module, int32_t index)
{
    struct extent bytes;
    if (index < 0 || !find_bytes(wasm->functions->heap, module, &bytes))
        return 0;
    uint64_t identity = identify(wasm->functions->heap, bytes);
    if (ff_map_get(&wasm->modules, identity, 0) == FF_NONE &&
        ff_map_put(&wasm->modules, identity, 0, 0))
        list_names(wasm, identity, bytes);
    uint32_t offset = ff_map_get(&wasm->names, identity, (uint64_t)index);
    return offset == FF_NONE ? 0 : bytes.start + offset;
}

/* Without a name, a function is called what V8's stack traces call it. */
static uint32_t read_name(struct ff_v8_functions *functions, const struct ff_v8_wasm_code *code)
{
    struct ff_buf *text = &functions->text;
    text->len = 0;
    if (code->index < 0) {
        ff_buf_text(text, FF_V8_UNNAMED_WASM);
    } else if (!code->name_address) {
        ff_buf_printf(text, "wasm-function[%d]", code->index);
    } else {
        char head[5], name[MAX_NAME];
        struct ff_cursor cursor = ff_cursor_over((struct ff_span){head, sizeof head});
        if (!ff_v8_read(functions->heap, code->name_address, head, sizeof head))
            return FF_NONE;
        uint64_t size = ff_pb_varint(&cursor);
        size = FF_MIN(size, sizeof name);
        if (!ff_v8_read(functions->heap, code->name_address + (uint64_t)(cursor.at - head), name,
                        size))
            return FF_NONE;
        ff_buf_add(text, name, size);
    }
    return text->len && !text->failed ? ff_strtab_intern(&functions->names, ff_buf_view(text))
                                      : FF_NONE;
}

/* The cache */

static bool is_unchanged(struct ff_v8_functions *functions, const struct ff_v8_wasm_code *code)
{
    struct ff_v8_wasm_code again;
    return read_name(functions, code) == code->name &&
           read_code(functions->heap, code->object, &again) && again.module == code->module &&
           again.start == code->start && again.size == code->size && again.index == code->index;
}

/* How many known pieces of code end at or before `address`. */
static size_t count_before(const struct ff_v8_wasm *wasm, uint64_t address)
{
    size_t low = 0, high = wasm->codes.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (wasm->codes.items[middle].start + wasm->codes.items[middle].size <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* It replaces those that it overlaps. */
static const struct ff_v8_wasm_code *add_code(struct ff_v8_wasm *wasm, struct ff_v8_wasm_code code)
{
    if (!FF_RESERVE(wasm->codes, wasm->codes.count + 1))
        return NULL;
    struct ff_v8_wasm_code *codes = wasm->codes.items;
    size_t first = count_before(wasm, code.start), end = first;
    while (end < wasm->codes.count && codes[end].start < code.start + code.size)
        end++;
    memmove(codes + first + 1, codes + end, (wasm->codes.count - end) * sizeof *codes);
    wasm->codes.count += first + 1 - end;
    codes[first] = code;
    return &codes[first];
}

const struct ff_v8_wasm_code *ff_v8_find_wasm(struct ff_v8_wasm *wasm, uint64_t address,
                                              uint64_t instance)
{
    struct ff_v8_heap *heap = wasm->functions->heap;
    size_t at = count_before(wasm, address);
    struct ff_v8_wasm_code *known = at < wasm->codes.count ? &wasm->codes.items[at] : NULL;
    if (known && holds(known, address) && ff_v8_was_there(heap, known->since)) {
        if (!ff_v8_is_fresh(heap, known->checked_at) && is_unchanged(wasm->functions, known))
            known->checked_at = heap->now;
        if (ff_v8_is_fresh(heap, known->checked_at))
            return known;
    }
    if (wasm->codes.count > MAX_CODES || wasm->names.count > MAX_NAMES)
        ff_v8_forget_wasm(wasm);
    struct module module;
    struct ff_v8_wasm_code code;
    if (!heap->layout->wasm.index || !search_instance(heap, instance, address, &module, &code))
        return NULL;
    code.name_address = find_name(wasm, &module, code.index);
    code.name = read_name(wasm->functions, &code);
    /* The sample's own instance led to it, which counts as much as a closure that agrees. */
    code.since = ff_v8_is_calm(heap) ? heap->sample_time : ff_now(CLOCK_MONOTONIC);
    code.checked_at = heap->now;
    if (code.name == FF_NONE || !is_unchanged(wasm->functions, &code))
        return NULL;
    const struct ff_v8_wasm_code *added = add_code(wasm, code);
    return ff_v8_was_there(heap, code.since) ? added : NULL;
}
