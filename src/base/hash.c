#include "base/hash.h"

#ifndef __clang_analyzer__
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

uint64_t ff_hash(const void *bytes, size_t len)
{
    return XXH3_64bits(bytes, len);
}

struct ff_digest ff_digest(const void *bytes, size_t len)
{
    XXH128_hash_t hash = XXH3_128bits(bytes, len);
    return (struct ff_digest){hash.low64, hash.high64};
}

static void place(struct ff_index *index, struct ff_index_slot slot)
{
    uint32_t at = slot.tag;
    while (index->slots[at & index->mask].id_plus_one)
        at++;
    index->slots[at & index->mask] = slot;
}

bool ff_index_reserve(struct ff_index *index, size_t count)
{
    if (ff_index_can_hold(index, count))
        return true;
    struct ff_index grown = {.mask = 63, .count = index->count};
    while (!ff_index_can_hold(&grown, count)) {
        if (grown.mask >> 31)
            return false;
        grown.mask = grown.mask * 2 | 1;
    }
    grown.slots = ff_zeroed((size_t)grown.mask + 1, sizeof *grown.slots);
    if (!grown.slots)
        return false;
    for (size_t i = 0; index->slots && i <= index->mask; i++)
        if (index->slots[i].id_plus_one)
            place(&grown, index->slots[i]);
    free(index->slots);
    *index = grown;
    return true;
}

bool ff_index_add(struct ff_index *index, uint64_t hash, uint32_t id)
{
    if (!ff_index_reserve(index, (size_t)index->count + 1))
        return false;
    place(index, (struct ff_index_slot){ff_index_probe(hash).tag, id + 1});
    index->count++;
    return true;
}

void ff_index_clear(struct ff_index *index)
{
    if (index->count)
        memset(index->slots, 0, ((size_t)index->mask + 1) * sizeof *index->slots);
    index->count = 0;
}

void ff_index_free(struct ff_index *index)
{
    free(index->slots);
    *index = (struct ff_index){0};
}

bool ff_map_reserve(struct ff_map *map, size_t count)
{
    if (count <= map->mask / 2)
        return true;
    struct ff_map grown = {.mask = 63, .count = map->count};
    while (count > grown.mask / 2)
        grown.mask = grown.mask * 2 | 1;
    grown.slots = ff_zeroed(grown.mask + 1, sizeof *grown.slots);
    if (!grown.slots)
        return false;
    for (size_t i = 0; map->slots && i <= map->mask; i++)
        if (map->slots[i].id_plus_one)
            *ff_map_slot(&grown, map->slots[i].a, map->slots[i].b) = map->slots[i];
    free(map->slots);
    *map = grown;
    return true;
}

bool ff_map_put(struct ff_map *map, uint64_t a, uint64_t b, uint32_t id)
{
    if (map->count >= map->mask / 2 && !ff_map_reserve(map, map->count + 1))
        return false;
    struct ff_map_slot *slot = ff_map_slot(map, a, b);
    map->count += !slot->id_plus_one;
    *slot = (struct ff_map_slot){a, b, id + 1};
    return true;
}

void ff_map_free(struct ff_map *map)
{
    free(map->slots);
    *map = (struct ff_map){0};
}
