/* Finds what the code cache holds at an address. */
#include "runtime/jvm/hotspot.h"

enum { FREE_SEGMENT = 0xff, MAX_HOPS = 4096, MAX_BLOB = 64 << 20, MAX_FRAME_WORDS = 1 << 20 };

bool ff_hotspot_read_heaps(struct ff_hotspot *vm)
{
    uint64_t heaps = ff_hotspot_variable(vm, HS_HEAPS);
    uint64_t items = ff_hotspot_get(vm, heaps, HS_ARRAY_DATA);
    uint64_t count = ff_hotspot_get(vm, heaps, HS_ARRAY_LENGTH);
    if (!count || count > FF_HOTSPOT_MAX_HEAPS)
        return false;
    for (vm->heap_count = 0; vm->heap_count < count; vm->heap_count++) {
        uint64_t heap = ff_hotspot_word(vm, items + vm->heap_count * FF_ARCH_WORD);
        uint64_t space = heap + ff_hotspot_offset(vm, HS_HEAP_MEMORY);
        uint64_t shift = ff_hotspot_get(vm, heap, HS_HEAP_SEGMENT_SHIFT);
        if (shift >= 32)
            return false;
        vm->heaps[vm->heap_count] = (struct ff_hotspot_heap){
            ff_hotspot_get(vm, space, HS_SPACE_LOW), ff_hotspot_get(vm, space, HS_SPACE_HIGH),
            ff_hotspot_get(vm, heap + ff_hotspot_offset(vm, HS_HEAP_SEGMENT_MAP), HS_SPACE_LOW),
            (unsigned)shift};
    }
    return true;
}

const struct ff_hotspot_heap *ff_hotspot_heap_at(const struct ff_hotspot *vm, uint64_t address)
{
    for (size_t i = 0; i < vm->heap_count; i++)
        if (address >= vm->heaps[i].low && address < vm->heaps[i].high)
            return &vm->heaps[i];
    return NULL;
}

/* A heap has a byte for each segment, which says how far to hop back towards the start of its
 * block. 0 if the address is in none. */
static uint64_t blob_start(struct ff_hotspot *vm, const struct ff_hotspot_heap *heap,
                           uint64_t address)
{
    uint64_t segment = (address - heap->low) >> heap->shift;
    for (size_t hops = 0; hops < MAX_HOPS; hops++) {
        uint64_t hop = ff_hotspot_number(&vm->memory, heap->segment_map + segment, 1);
        if (hop == FREE_SEGMENT || hop > segment || vm->memory.failed)
            break;
        if (!hop)
            return heap->low + (segment << heap->shift) + ff_hotspot_offset(vm, HS_BLOCK_SIZE);
        segment -= hop;
    }
    return 0;
}

static bool is_used(struct ff_hotspot *vm, uint64_t start)
{
    return ff_hotspot_get(vm, start - ff_hotspot_offset(vm, HS_BLOCK_SIZE), HS_BLOCK_USED) == 1;
}

static struct ff_hotspot_identity identity_of(struct ff_hotspot *vm, uint64_t start,
                                              enum ff_hotspot_blob_kind kind)
{
    return (struct ff_hotspot_identity){
        ff_hotspot_get(vm, start, HS_BLOB_NAME), ff_hotspot_get(vm, start, HS_BLOB_SIZE),
        kind == FF_BLOB_COMPILED ? ff_hotspot_get(vm, start, HS_NMETHOD_ID) : 0};
}

bool ff_hotspot_blob_holds(struct ff_hotspot *vm, struct ff_hotspot_blob *blob)
{
    if (blob->freed || ff_hotspot_still_holds(vm, blob->check))
        return !blob->freed;
    vm->memory.failed = false;
    struct ff_hotspot_identity identity = identity_of(vm, blob->start, blob->kind);
    bool same = is_used(vm, blob->start) && !memcmp(&identity, &blob->identity, sizeof identity);
    blob->freed = !same && !(vm->memory.failed && ff_hotspot_exited(&vm->memory));
    blob->check.time = vm->memory.now;
    blob->check.unloaded = vm->unloading.count;
    blob->check.since = FF_MIN(blob->check.since, vm->unloading.quiet_since);
    return !blob->freed;
}

static enum ff_hotspot_blob_kind kind_named(const char *name)
{
    static const struct {
        const char *name;
        enum ff_hotspot_blob_kind kind;
    } kinds[] = {
        {"nmethod", FF_BLOB_COMPILED},          {"native nmethod", FF_BLOB_COMPILED},
        {"Interpreter", FF_BLOB_INTERPRETER},   {"vtable chunks", FF_BLOB_PASSING},
        {"I2C/C2I adapters", FF_BLOB_PASSING},  {"MethodHandles adapters", FF_BLOB_PASSING},
        {"InlineCacheBuffer", FF_BLOB_PASSING}, {"SafepointBlob", FF_BLOB_SAFEPOINT},
    };
    for (size_t i = 0; i < FF_COUNT(kinds); i++)
        if (strcmp(name, kinds[i].name) == 0)
            return kinds[i].kind;
    return ff_span_starts(ff_span_of(name), "upcall_stub") ? FF_BLOB_UPCALL : FF_BLOB_STUB;
}

/* For a field that is a pointer in older JDKs, and an offset from `origin` in newer ones. */
static uint64_t address_in(struct ff_hotspot *vm, uint64_t start, enum ff_hotspot_field field,
                           uint64_t origin)
{
    bool is_pointer = vm->layout->places[field].size == FF_ARCH_WORD;
    return ff_hotspot_get(vm, start, field) + (is_pointer ? 0 : origin);
}

/* The debugging information left the code cache in JDK 23, and the list of methods in JDK 25. */
static void read_compiled(struct ff_hotspot *vm, struct ff_hotspot_blob *blob)
{
    uint64_t start = blob->start;
    bool apart = ff_hotspot_has(vm, HS_NMETHOD_IMMUTABLE_DATA);
    uint64_t data = apart ? ff_hotspot_get(vm, start, HS_NMETHOD_IMMUTABLE_DATA) : start;
    blob->method = ff_hotspot_get(vm, start, HS_NMETHOD_METHOD);
    blob->stubs = address_in(vm, start, HS_NMETHOD_STUBS, start);
    blob->deopt_handlers[0] = address_in(vm, start, HS_NMETHOD_DEOPT, start);
    blob->deopt_handlers[1] = address_in(vm, start, HS_NMETHOD_HANDLE_DEOPT, start);
    blob->original_pc_offset = ff_hotspot_get(vm, start, HS_NMETHOD_ORIGINAL_PC);
    blob->scopes = address_in(vm, start, HS_NMETHOD_SCOPES, data);
    blob->pcs = address_in(vm, start, HS_NMETHOD_PCS, data);
    blob->pcs_end = apart ? blob->scopes : address_in(vm, start, HS_NMETHOD_DEPENDENCIES, start);
    if (ff_hotspot_has(vm, HS_BLOB_MUTABLE_DATA))
        blob->metadata = ff_hotspot_get(vm, start, HS_BLOB_MUTABLE_DATA) +
                         ff_hotspot_get(vm, start, HS_BLOB_RELOCATION_SIZE);
    else
        blob->metadata = address_in(vm, start, HS_NMETHOD_METADATA, apart ? blob->code_end : start);
}

static struct ff_hotspot_blob *read_blob(struct ff_hotspot *vm, uint64_t start)
{
    struct ff_hotspot_blob blob = {.start = start};
    blob.kind =
        kind_named(ff_hotspot_string(&vm->memory, ff_hotspot_get(vm, start, HS_BLOB_NAME)).text);
    blob.identity = identity_of(vm, start, blob.kind);
    blob.code = address_in(vm, start, HS_BLOB_CODE, start);
    blob.code_end = address_in(vm, start, HS_BLOB_DATA, start);
    uint64_t words = ff_hotspot_get(vm, start, HS_BLOB_FRAME_SIZE);
    blob.frame_size = words < MAX_FRAME_WORDS ? (uint32_t)words * FF_ARCH_WORD : 0;
    blob.frame_complete = address_in(vm, start, HS_BLOB_FRAME_COMPLETE, blob.code);
    if (blob.kind == FF_BLOB_COMPILED)
        read_compiled(vm, &blob);
    if (!is_used(vm, start) || vm->memory.failed || blob.code <= start ||
        blob.code > blob.code_end || blob.code_end - start > MAX_BLOB)
        return NULL;
    blob.function = blob.kind == FF_BLOB_COMPILED ? ff_hotspot_method(vm, blob.method)
                                                  : ff_hotspot_stub(vm, blob.identity.name);
    blob.check = ff_hotspot_new_check(vm);
    struct ff_hotspot_cache *cache = &vm->cache;
    struct ff_hotspot_blob *copy = ff_arena_alloc(&cache->arena, sizeof blob);
    if (!copy)
        return NULL;
    *copy = blob;
    return FF_PUSH(cache->blobs, copy) &&
                   ff_map_put(&cache->blob_at, start, 0, (uint32_t)cache->blobs.count - 1)
               ? copy
               : NULL;
}

static bool contains(const struct ff_hotspot_blob *blob, uint64_t address)
{
    return blob && address >= blob->code && address < blob->code_end;
}

static struct ff_hotspot_blob *last_seen_at(const struct ff_hotspot *vm, uint64_t address)
{
    for (size_t i = vm->cache.blobs.count; i-- > 0;)
        if (contains(vm->cache.blobs.items[i], address))
            return vm->cache.blobs.items[i]->freed ? NULL : vm->cache.blobs.items[i];
    return NULL;
}

struct ff_hotspot_blob *ff_hotspot_blob_at(struct ff_hotspot *vm, uint64_t address)
{
    const struct ff_hotspot_heap *heap = ff_hotspot_heap_at(vm, address);
    vm->memory.failed = false;
    uint64_t start = heap ? blob_start(vm, heap, address) : 0;
    if (!start)
        return heap && ff_hotspot_exited(&vm->memory) ? last_seen_at(vm, address) : NULL;
    uint32_t id = ff_map_get(&vm->cache.blob_at, start, 0);
    struct ff_hotspot_blob *blob = id == FF_NONE ? NULL : vm->cache.blobs.items[id];
    /* More is about to be read through it, so an earlier check will not do. */
    if (blob && blob->check.time < vm->memory.now)
        blob->check.time = 0;
    if (!blob || !ff_hotspot_blob_holds(vm, blob))
        blob = read_blob(vm, start);
    return contains(blob, address) ? blob : NULL;
}
