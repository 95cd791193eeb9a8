/* What the kinds of binary have in common. */
#ifndef FF_SYMBOLS_BINARY_H
#define FF_SYMBOLS_BINARY_H

#include <pthread.h>

#include "symbols/names.h"
#include "symbols/symbols.h"

/* Each kind's own struct starts with this one. */
struct ff_binary {
    const struct ff_binary_kind *kind;
    const struct ff_symbol_options *options;
    struct ff_debug_index *debug_index; /* the store's */
    uint32_t id;
    const char *path;
    const char *root; /* or NULL */
    struct ff_build_id build_id;
    pthread_mutex_t lock; /* guards what follows, and is held for every operation but `open` */
    bool loaded;
    enum ff_binary_state state;
    struct ff_names names;
};

struct ff_binary_kind {
    size_t size;
    /* Optional. It may be called again, and takes the locks that it needs. */
    void (*open)(struct ff_binary *binary);
    /* Called once, before the two that follow. */
    enum ff_binary_state (*load)(struct ff_binary *binary);
    size_t (*lookup)(struct ff_binary *binary, uint64_t place, struct ff_symbol *found);
    bool (*refresh)(struct ff_binary *binary); /* optional */
    void (*release)(struct ff_binary *binary);
};

/* These set up a zeroed binary of their kind. The strings last as long as it does. */
extern const struct ff_binary_kind ff_elf_binary_kind, ff_kernel_kind, ff_jit_map_kind,
    ff_jitdump_kind;
void ff_elf_binary_init(struct ff_binary *binary, const char *mapped_file,
                        const struct ff_binary_spec *spec);
void ff_kernel_init(struct ff_binary *binary, const char *anchor, uint64_t anchor_address);
void ff_jit_map_init(struct ff_binary *binary, uint32_t pid);
struct ff_jitdump_mapping;
void ff_jitdump_init(struct ff_binary *binary, uint64_t inode,
                     const struct ff_jitdump_mapping *mapping);

/* Takes the lock, and loads the binary on first use. */
void ff_binary_enter(struct ff_binary *binary);
void ff_binary_leave(struct ff_binary *binary);

/* Stores `name` as the only symbol. Returns 1, or 0 if it is empty. */
static inline size_t ff_symbol_named(struct ff_symbol *found, struct ff_span name)
{
    *found = (struct ff_symbol){.name = name, .file = FF_SPAN(""), .module = FF_SPAN("")};
    return name.len != 0;
}

#endif
