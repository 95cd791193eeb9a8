/* Hashing, and the two hash tables that everything else is built on. */
#ifndef FF_BASE_HASH_H
#define FF_BASE_HASH_H

#include <string.h>

#include "base/array.h"

uint64_t ff_hash(const void *bytes, size_t len);

/* A hash so wide that collisions can be ignored: equal digests are taken to mean equal bytes. */
struct ff_digest {
    uint64_t low, high;
};
struct ff_digest ff_digest(const void *bytes, size_t len);

/* The same in half the time, for the names or lines of one input. Its second half is the length and
 * the last bytes, so only texts that share those have just 64 bits to tell them apart. */
static inline struct ff_digest ff_quick_digest(const char *text, size_t len)
{
    uint64_t end = 0;
    if (len >= sizeof end)
        memcpy(&end, text + len - sizeof end, sizeof end);
    return (struct ff_digest){ff_hash(text, len), end + len};
}

static inline uint64_t ff_hash_pair(uint64_t a, uint64_t b)
{
    unsigned __int128 product =
        (unsigned __int128)(a ^ 0x9e3779b97f4a7c15U) * (b ^ 0xd6e8feb86659fd93U);
    return ((uint64_t)product ^ (uint64_t)(product >> 64)) * 0x9fb21c651e98df25U;
}

/* Finds ids by hash; the caller keeps the keys and compares them:
 *
 *     struct ff_probe probe = ff_index_probe(hash);
 *     for (uint32_t id; (id = ff_index_next(&index, &probe)) != FF_NONE;)
 *         if (same(items[id], key))
 *             return id;
 *     ff_index_add(&index, hash, new_id);
 *
 * A zeroed index is empty. Any other has a multiple of 64 slots. */
struct ff_index {
    struct ff_index_slot {
        _Alignas(8) uint32_t tag; /* aligned so that threads can exchange a whole slot */
        uint32_t id_plus_one;
    } * slots;
    uint32_t mask, count;
};

struct ff_probe {
    uint32_t tag, at;
};

static inline struct ff_probe ff_index_probe(uint64_t hash)
{
    return (struct ff_probe){(uint32_t)(hash >> 32), (uint32_t)(hash >> 32)};
}

static inline uint32_t ff_index_next(const struct ff_index *index, struct ff_probe *probe)
{
    while (index->slots) {
        struct ff_index_slot slot = index->slots[probe->at++ & index->mask];
        if (!slot.id_plus_one || slot.tag == probe->tag)
            return slot.id_plus_one - 1;
    }
    return FF_NONE;
}

/* Starts to load what ff_index_next() will need. */
static inline void ff_index_prefetch(const struct ff_index *index, uint64_t hash)
{
    if (index->slots)
        ff_prefetch(&index->slots[ff_index_probe(hash).at & index->mask]);
}

static inline bool ff_index_can_hold(const struct ff_index *index, size_t count)
{
    return count <= index->mask / 2;
}

/* Both are false if memory ran out. */
bool ff_index_reserve(struct ff_index *index, size_t count);
bool ff_index_add(struct ff_index *index, uint64_t hash, uint32_t id);
void ff_index_clear(struct ff_index *index);
void ff_index_free(struct ff_index *index);

/* Maps a pair of 64-bit keys to any id but FF_NONE. A zeroed map is empty. */
struct ff_map {
    struct ff_map_slot {
        uint64_t a, b;
        uint32_t id_plus_one;
    } * slots;
    size_t mask, count;
};

static inline struct ff_map_slot *ff_map_slot(const struct ff_map *map, uint64_t a, uint64_t b)
{
    for (size_t at = ff_hash_pair(a, b) >> 32;; at++) {
        struct ff_map_slot *slot = &map->slots[at & map->mask];
        if (!slot->id_plus_one || (slot->a == a && slot->b == b))
            return slot;
    }
}

/* FF_NONE if the key is absent. */
static inline uint32_t ff_map_get(const struct ff_map *map, uint64_t a, uint64_t b)
{
    return map->slots ? ff_map_slot(map, a, b)->id_plus_one - 1 : FF_NONE;
}

/* Starts to load what ff_map_get() will need. */
static inline void ff_map_prefetch(const struct ff_map *map, uint64_t a, uint64_t b)
{
    if (!map->slots)
        return;
    /* A slot may lie across two cache lines, and a lookup often goes on to the next. */
    const struct ff_map_slot *slot = &map->slots[(ff_hash_pair(a, b) >> 32) & map->mask];
    ff_prefetch(slot);
    ff_prefetch(slot + 1);
}

/* Makes room for `count` entries in all; false if memory ran out. */
bool ff_map_reserve(struct ff_map *map, size_t count);
/* Adds or replaces; false if memory ran out. */
bool ff_map_put(struct ff_map *map, uint64_t a, uint64_t b, uint32_t id);
void ff_map_free(struct ff_map *map);

#endif
