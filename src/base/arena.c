#include "base/arena.h"

#include <stdlib.h>

struct ff_arena_block {
    struct ff_arena_block *next;
    char bytes[];
};

void *ff_arena_alloc(struct ff_arena *arena, size_t size)
{
    if (size > PTRDIFF_MAX / 2)
        return NULL;
    size = (size + 7) & ~(size_t)7;
    if (!arena->blocks || size > arena->room - arena->used) {
        size_t room = FF_MAX(size, FF_MIN(arena->total + 4096, (size_t)1 << 20));
        struct ff_arena_block *block = malloc(sizeof *block + room);
        if (!block)
            return NULL;
        block->next = arena->blocks;
        *arena = (struct ff_arena){block, 0, room, arena->total + room};
    }
    void *memory = arena->blocks->bytes + arena->used;
    arena->used += size;
    return memory;
}

char *ff_arena_copy(struct ff_arena *arena, struct ff_span text)
{
    char *copy = ff_arena_alloc(arena, text.len + 1);
    if (copy) {
        memcpy(copy, text.ptr, text.len);
        copy[text.len] = '\0';
    }
    return copy;
}

void ff_arena_free(struct ff_arena *arena)
{
    for (struct ff_arena_block *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    *arena = (struct ff_arena){0};
}
