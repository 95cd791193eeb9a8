#include "symbols/symbols.h"

#include <libelf.h>
#include <stdio.h>

#include "symbols/binary.h"
#include "symbols/debug/debug_index.h"
#include "symbols/jitdump/jitdump.h"

struct ff_symbols {
    const struct ff_symbol_options *options;
    pthread_mutex_t lock;
    FF_ARRAY(struct ff_binary *) binaries;
    struct ff_map by_identity;
    struct ff_arena arena;
    struct ff_buf identity;
    struct ff_debug_index debug_index;
};

struct ff_symbols *ff_symbols_new(const struct ff_symbol_options *options)
{
    struct ff_symbols *symbols = calloc(1, sizeof *symbols);
    if (symbols) {
        symbols->options = options;
        pthread_mutex_init(&symbols->lock, NULL);
        pthread_mutex_init(&symbols->debug_index.lock, NULL);
        elf_version(EV_CURRENT);
    }
    return symbols;
}

void ff_symbols_free(struct ff_symbols *symbols)
{
    if (!symbols)
        return;
    for (size_t i = 0; i < symbols->binaries.count; i++) {
        struct ff_binary *binary = symbols->binaries.items[i];
        binary->kind->release(binary);
        ff_names_free(&binary->names);
        pthread_mutex_destroy(&binary->lock);
    }
    free(symbols->binaries.items);
    ff_map_free(&symbols->by_identity);
    ff_arena_free(&symbols->arena);
    ff_buf_free(&symbols->identity);
    ff_debug_index_free(&symbols->debug_index);
    pthread_mutex_destroy(&symbols->lock);
    free(symbols);
}

static const char *keep(struct ff_symbols *symbols, const char *text)
{
    return text ? ff_arena_copy(&symbols->arena, ff_span_of(text)) : NULL;
}

static struct ff_digest identify(struct ff_symbols *symbols, const struct ff_binary_kind *kind,
                                 const struct ff_binary_spec *spec)
{
    struct ff_buf *identity = &symbols->identity;
    uintptr_t tag = (uintptr_t)kind;
    identity->len = 0;
    ff_buf_add(identity, &tag, sizeof tag);
    if (kind != &ff_kernel_kind) {
        uint8_t padded[sizeof spec->build_id.bytes] = {0};
        memcpy(padded, spec->build_id.bytes, FF_MIN(spec->build_id.len, sizeof padded));
        ff_buf_add(identity, padded, sizeof padded);
        ff_buf_add(identity, &spec->inode, sizeof spec->inode);
        ff_buf_add(identity, &spec->version, sizeof spec->version);
        ff_buf_add(identity, &spec->is_gone, sizeof spec->is_gone);
        ff_buf_span(identity, spec->path);
    }
    return ff_digest(identity->data, identity->len);
}

/* If the binary is new, the caller completes it before unlocking the store. */
static struct ff_binary *find_or_add(struct ff_symbols *symbols, const struct ff_binary_kind *kind,
                                     const struct ff_binary_spec *spec, bool *is_new)
{
    struct ff_digest key = identify(symbols, kind, spec);
    uint32_t id = ff_map_get(&symbols->by_identity, key.low, key.high);
    *is_new = false;
    if (symbols->identity.failed)
        return NULL;
    if (id != FF_NONE)
        return symbols->binaries.items[id];

    id = (uint32_t)symbols->binaries.count;
    struct ff_binary *binary = ff_arena_alloc(&symbols->arena, kind->size);
    const char *path = ff_arena_copy(&symbols->arena, spec->path);
    if (!binary || !path || !FF_RESERVE(symbols->binaries, id + 1) ||
        !ff_map_put(&symbols->by_identity, key.low, key.high, id))
        return NULL;
    memset(binary, 0, kind->size);
    *binary = (struct ff_binary){
        .kind = kind,
        .options = symbols->options,
        .debug_index = &symbols->debug_index,
        .id = id,
        .path = path,
        .root = keep(symbols, spec->root),
        .build_id = spec->build_id,
        .names.mangled = symbols->options->no_demangle,
    };
    binary->build_id.len = FF_MIN(binary->build_id.len, sizeof binary->build_id.bytes);
    pthread_mutex_init(&binary->lock, NULL);
    symbols->binaries.items[symbols->binaries.count++] = binary;
    *is_new = true;
    return binary;
}

struct ff_binary *ff_symbols_binary(struct ff_symbols *symbols, const struct ff_binary_spec *spec)
{
    bool is_new;
    pthread_mutex_lock(&symbols->lock);
    struct ff_binary *binary = find_or_add(symbols, &ff_elf_binary_kind, spec, &is_new);
    if (is_new)
        ff_elf_binary_init(binary, keep(symbols, spec->mapped_file), spec);
    pthread_mutex_unlock(&symbols->lock);
    return binary;
}

struct ff_binary *ff_symbols_kernel(struct ff_symbols *symbols, const struct ff_build_id *build_id,
                                    struct ff_span anchor, uint64_t anchor_address)
{
    struct ff_binary_spec spec = {.path = FF_SPAN("[kernel.kallsyms]")};
    if (build_id)
        spec.build_id = *build_id;
    bool is_new;
    pthread_mutex_lock(&symbols->lock);
    struct ff_binary *binary = find_or_add(symbols, &ff_kernel_kind, &spec, &is_new);
    if (is_new && anchor.len && anchor_address)
        ff_kernel_init(binary, ff_arena_copy(&symbols->arena, anchor), anchor_address);
    pthread_mutex_unlock(&symbols->lock);
    return binary;
}

struct ff_binary *ff_symbols_jit(struct ff_symbols *symbols, uint32_t pid, const char *root)
{
    char path[32];
    snprintf(path, sizeof path, "/tmp/perf-%u.map", pid);
    struct ff_binary_spec spec = {.path = ff_span_of(path), .root = root};
    bool is_new;
    pthread_mutex_lock(&symbols->lock);
    struct ff_binary *binary = find_or_add(symbols, &ff_jit_map_kind, &spec, &is_new);
    if (is_new)
        ff_jit_map_init(binary, pid);
    pthread_mutex_unlock(&symbols->lock);
    return binary;
}

struct ff_binary *ff_symbols_jitdump(struct ff_symbols *symbols, const struct ff_binary_spec *spec,
                                     struct ff_jitdump_mapping mapping)
{
    bool is_new;
    pthread_mutex_lock(&symbols->lock);
    struct ff_binary *binary = find_or_add(symbols, &ff_jitdump_kind, spec, &is_new);
    if (is_new)
        ff_jitdump_init(binary, spec->inode, &mapping);
    pthread_mutex_unlock(&symbols->lock);
    return binary;
}

void ff_binary_open(struct ff_binary *binary)
{
    if (binary->kind->open)
        binary->kind->open(binary);
}

void ff_binary_enter(struct ff_binary *binary)
{
    pthread_mutex_lock(&binary->lock);
    if (!binary->loaded)
        binary->state = binary->kind->load(binary);
    binary->loaded = true;
}

void ff_binary_leave(struct ff_binary *binary)
{
    pthread_mutex_unlock(&binary->lock);
}

bool ff_binary_refresh(struct ff_binary *binary)
{
    if (!binary->kind->refresh)
        return false;
    pthread_mutex_lock(&binary->lock);
    /* A binary that is not loaded yet has given no answers that could be outdated. */
    bool changed = binary->loaded && binary->kind->refresh(binary);
    pthread_mutex_unlock(&binary->lock);
    return changed;
}

size_t ff_binary_lookup(struct ff_binary *binary, uint64_t place,
                        struct ff_symbol found[FF_MAX_INLINE_DEPTH])
{
    ff_binary_enter(binary);
    size_t count = binary->kind->lookup(binary, place, found);
    ff_binary_leave(binary);
    return count;
}

enum ff_binary_state ff_binary_state(struct ff_binary *binary)
{
    ff_binary_enter(binary);
    enum ff_binary_state state = binary->state;
    ff_binary_leave(binary);
    return state;
}

bool ff_binary_is_jit_map(const struct ff_binary *binary)
{
    return binary->kind == &ff_jit_map_kind;
}

const char *ff_binary_path(const struct ff_binary *binary)
{
    return binary->path;
}

uint32_t ff_binary_id(const struct ff_binary *binary)
{
    return binary->id;
}
