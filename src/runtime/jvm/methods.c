/* The names and line numbers of methods. */
#include "runtime/jvm/hotspot.h"
#include "runtime/jvm/jvm.h"

enum { HAS_LINE_TABLE = 1, LONG_LINE_ENTRY = 0xff, MAX_LINES = 1 << 16, MAX_SYMBOL = 4096 };
enum key { METHOD_KEY, STUB_KEY };

void ff_jvm_stable_name(struct ff_buf *into, struct ff_span name)
{
    size_t address = ff_span_find(name, "0x"), method = ff_span_last_index(name, '.');
    if (address != FF_NOT_FOUND && address && strchr("+./", name.ptr[address - 1]) &&
        method != FF_NOT_FOUND && method > address) {
        ff_buf_span(into, ff_span_head(name, address - 1));
        name = ff_span_from(name, method);
    }
    ff_buf_span(into, name);
}

/* UNSIGNED5: up to five digits in base 64, lowest first, of which the last is below 192. From JDK
 * 20 on, each has 1 added so that no byte is 0. */
uint32_t ff_hotspot_compressed(struct ff_hotspot *vm, uint64_t *address)
{
    uint32_t sum = 0, excess = vm->version >= 20;
    for (unsigned digit = 0; digit < 5; digit++) {
        uint32_t byte = (uint32_t)ff_hotspot_number(&vm->memory, (*address)++, 1);
        sum += (byte - excess) << (6 * digit);
        if (byte < 192)
            break;
    }
    return sum;
}

static uint32_t compressed_difference(struct ff_hotspot *vm, uint64_t *address)
{
    uint32_t zigzag = ff_hotspot_compressed(vm, address);
    return zigzag >> 1 ^ -(zigzag & 1);
}

/* The table follows the bytecodes. Each entry is the step from the one before. */
static void read_lines(struct ff_hotspot *vm, struct ff_hotspot_function *method)
{
    FF_ARRAY(struct ff_hotspot_line) lines = {0};
    struct ff_hotspot_line line = {0};
    uint64_t at = method->bytecodes + method->code_size;
    for (uint32_t step; (step = (uint32_t)ff_hotspot_number(&vm->memory, at++, 1));) {
        line.bytecode += step == LONG_LINE_ENTRY ? compressed_difference(vm, &at) : step >> 3;
        line.line += step == LONG_LINE_ENTRY ? compressed_difference(vm, &at) : step & 7;
        if (line.bytecode > method->code_size || lines.count == MAX_LINES ||
            !FF_PUSH(lines, line)) {
            lines.count = 0;
            break;
        }
    }
    size_t size = lines.count * sizeof line;
    void *copy = size ? ff_arena_alloc(&vm->cache.arena, size) : NULL;
    if (copy) {
        method->lines = memcpy(copy, lines.items, size);
        method->line_count = (uint32_t)lines.count;
    }
    free(lines.items);
}

uint32_t ff_hotspot_line(const struct ff_hotspot_function *method, uint32_t bytecode)
{
    struct ff_hotspot_line best = {0};
    for (size_t i = 0; i < method->line_count; i++)
        if (method->lines[i].bytecode <= bytecode && method->lines[i].bytecode >= best.bytecode)
            best = method->lines[i];
    return best.line;
}

/* Symbols are modified UTF-8, which has no NUL. */
static bool append_symbol(struct ff_hotspot *vm, uint64_t symbol, struct ff_buf *into)
{
    size_t length = ff_hotspot_get(vm, symbol, HS_SYMBOL_LENGTH);
    return length && length <= MAX_SYMBOL &&
           ff_hotspot_append(&vm->memory, symbol + ff_hotspot_offset(vm, HS_SYMBOL_BODY), length,
                             into) &&
           !memchr(into->data + into->len - length, 0, length);
}

static bool append_constant(struct ff_hotspot *vm, uint64_t pool, uint64_t index,
                            struct ff_buf *into)
{
    uint64_t slot = pool + ff_hotspot_offset(vm, HS_POOL_SIZE) + index * FF_ARCH_WORD;
    return index && index < ff_hotspot_get(vm, pool, HS_POOL_LENGTH) &&
           append_symbol(vm, ff_hotspot_word(vm, slot), into);
}

static struct ff_span keep(struct ff_hotspot *vm, struct ff_span text)
{
    const char *copy = ff_arena_copy(&vm->cache.arena, text);
    return copy ? (struct ff_span){copy, text.len} : FF_SPAN("");
}

static struct ff_hotspot_function *add_function(struct ff_hotspot *vm, uint64_t address,
                                                enum key key, struct ff_span name)
{
    struct ff_hotspot_cache *cache = &vm->cache;
    struct ff_hotspot_function *function = ff_arena_alloc(&cache->arena, sizeof *function);
    if (!function)
        return NULL;
    *function = (struct ff_hotspot_function){.id = (uint32_t)cache->functions.count,
                                             .name = keep(vm, name),
                                             .file = FF_SPAN(""),
                                             .is_stub = key == STUB_KEY};
    return function->name.len && FF_PUSH(cache->functions, function) &&
                   ff_map_put(&cache->function_at, address, key, function->id)
               ? function
               : NULL;
}

static struct ff_hotspot_function *known(const struct ff_hotspot *vm, uint64_t address,
                                         enum key key)
{
    uint32_t id = ff_map_get(&vm->cache.function_at, address, key);
    return id == FF_NONE ? NULL : vm->cache.functions.items[id];
}

/* A class file names its source without a directory, so the package is put before it. */
static struct ff_span source_of(struct ff_hotspot *vm, uint64_t pool, uint64_t class,
                                struct ff_span name)
{
    uint64_t index = ff_hotspot_has(vm, HS_POOL_SOURCE)
                         ? ff_hotspot_get(vm, pool, HS_POOL_SOURCE)
                         : ff_hotspot_get(vm, class, HS_CLASS_SOURCE);
    vm->text.len = 0;
    ff_buf_span(&vm->text, ff_span_head(name, ff_span_last_index(name, '/') + 1));
    return append_constant(vm, pool, index, &vm->text) ? keep(vm, ff_buf_view(&vm->text))
                                                       : FF_SPAN("");
}

/* Only the boot loader's named classes are sure never to be unloaded. */
static bool is_permanent(struct ff_hotspot *vm, uint64_t class)
{
    uint64_t loader = ff_hotspot_get(vm, class, HS_CLASS_LOADER_DATA);
    return !ff_hotspot_get(vm, loader, HS_LOADER_OBJECT) &&
           !ff_hotspot_get(vm, loader, HS_LOADER_OF_HIDDEN_CLASS) && !vm->memory.failed;
}

const struct ff_hotspot_function *ff_hotspot_method(struct ff_hotspot *vm, uint64_t address)
{
    struct ff_hotspot_function *method = known(vm, address, METHOD_KEY);
    if (method && (method->is_permanent || ff_hotspot_still_holds(vm, method->check)))
        return method;
    if (!address || address % FF_ARCH_WORD)
        return NULL;
    vm->memory.failed = false;
    uint64_t fixed = ff_hotspot_get(vm, address, HS_METHOD_CONST);
    uint64_t pool = ff_hotspot_get(vm, fixed, HS_CONST_POOL);
    uint64_t class = ff_hotspot_get(vm, pool, HS_POOL_CLASS);
    uint64_t bytecodes = fixed + ff_hotspot_offset(vm, HS_CONST_SIZE);
    uint64_t pool_cache = ff_hotspot_get(vm, pool, HS_POOL_CACHE);
    vm->text.len = vm->name.len = 0;
    /* A redefined class has a newer pool than its old methods, but both lead back to it. */
    bool valid =
        ff_hotspot_get(vm, ff_hotspot_get(vm, class, HS_CLASS_POOL), HS_POOL_CLASS) == class &&
        append_symbol(vm, ff_hotspot_get(vm, class, HS_CLASS_NAME), &vm->text);
    ff_buf_byte(&vm->text, '.');
    valid = valid && append_constant(vm, pool, ff_hotspot_get(vm, fixed, HS_CONST_NAME), &vm->text);
    if (!valid || vm->memory.failed)
        return ff_hotspot_exited(&vm->memory) ? method : NULL;
    ff_jvm_stable_name(&vm->name, ff_buf_view(&vm->text));
    /* Even the same name may be a class that was loaded again, with another in between. */
    struct ff_hotspot_check check = ff_hotspot_new_check(vm);
    if (method && method->bytecodes == bytecodes && method->pool_cache == pool_cache &&
        ff_span_equal(method->name, ff_buf_view(&vm->name))) {
        method->check = check;
        return method;
    }
    if (vm->name.failed ||
        !(method = add_function(vm, address, METHOD_KEY, ff_buf_view(&vm->name))))
        return NULL;
    method->check = check;
    method->bytecodes = bytecodes;
    method->pool_cache = pool_cache;
    method->code_size = (uint32_t)ff_hotspot_get(vm, fixed, HS_CONST_CODE_SIZE);
    method->is_permanent = check.since != INT64_MAX && is_permanent(vm, class);
    method->file = source_of(vm, pool, class, method->name);
    if (ff_hotspot_get(vm, fixed, HS_CONST_FLAGS) & HAS_LINE_TABLE)
        read_lines(vm, method);
    return method;
}

const struct ff_hotspot_function *ff_hotspot_stub(struct ff_hotspot *vm, uint64_t name)
{
    const struct ff_hotspot_function *stub = known(vm, name, STUB_KEY);
    return stub ? stub
                : add_function(vm, name, STUB_KEY,
                               ff_span_of(ff_hotspot_string(&vm->memory, name).text));
}
