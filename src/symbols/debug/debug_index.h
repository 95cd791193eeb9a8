/* The ELF files under --debug-dir, by build id, whatever they are called. */
#ifndef FF_SYMBOLS_DEBUG_INDEX_H
#define FF_SYMBOLS_DEBUG_INDEX_H

#include <pthread.h>

#include "base/arena.h"
#include "base/hash.h"
#include "symbols/symbols.h"

/* Zero it and initialise its lock. The directories are read on the first search. */
struct ff_debug_index {
    pthread_mutex_t lock;
    bool is_read;
    struct ff_arena arena;
    FF_ARRAY(const char *) paths;
    struct ff_map by_id;
};

/* The path of a file with symbols that has this id, or NULL. Any thread may ask. */
const char *ff_debug_index_find(struct ff_debug_index *index, const ff_strings *directories,
                                const struct ff_build_id *id);
void ff_debug_index_free(struct ff_debug_index *index);

#endif
