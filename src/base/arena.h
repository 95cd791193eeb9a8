/* Memory that never moves and is released all at once. */
#ifndef FF_BASE_ARENA_H
#define FF_BASE_ARENA_H

#include "base/span.h"

/* A zeroed arena is empty. */
struct ff_arena {
    struct ff_arena_block *blocks;
    size_t used, room;
    size_t total;
};

/* Aligned to 8 bytes and not zeroed; NULL if memory ran out. */
void *ff_arena_alloc(struct ff_arena *arena, size_t size);
/* A copy followed by a NUL; NULL if memory ran out. */
char *ff_arena_copy(struct ff_arena *arena, struct ff_span text);
void ff_arena_free(struct ff_arena *arena);

#endif
