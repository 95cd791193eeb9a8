/* A cache from digests to ids that several threads fill together, so that each distinct line is
 * parsed by only one of them. A lookup takes no lock, and may miss what was just added. */
#ifndef FF_PROFILE_SHARED_MAP_H
#define FF_PROFILE_SHARED_MAP_H

#include <pthread.h>

#include "base/hash.h"

/* At most three quarters full. A table that has been replaced stays as it is until its last user
 * leaves. */
struct ff_shared_table {
    struct ff_shared_slot {
        uint64_t low;
        uint32_t high;
        uint32_t id_plus_one; /* written last */
    } * slots;
    size_t mask;
    size_t *users; /* the map itself counts as one */
};

/* Start with `lock` and `max_count` set. Once it holds that many, it starts again empty. */
struct ff_shared_map {
    pthread_mutex_t lock;
    size_t max_count, count;
    struct ff_shared_table table;
};

/* One thread's access. Start with only `map` set. */
struct ff_shared_map_user {
    struct ff_shared_map *map;
    struct ff_shared_table table;
};

/* The low half of a key must be a hash. Of the high half, 32 bits are kept. */
static inline uint32_t ff_shared_map_check(struct ff_digest key)
{
    return (uint32_t)(key.high ^ key.high >> 32);
}

/* FF_NONE if the key is absent. */
static inline uint32_t ff_shared_map_get(const struct ff_shared_map_user *user,
                                         struct ff_digest key)
{
    for (size_t at = key.low; user->table.slots; at++) {
        const struct ff_shared_slot *slot = &user->table.slots[at & user->table.mask];
        uint32_t id_plus_one = __atomic_load_n(&slot->id_plus_one, __ATOMIC_ACQUIRE);
        if (!id_plus_one || (slot->low == key.low && slot->high == ff_shared_map_check(key)))
            return id_plus_one - 1;
    }
    return FF_NONE;
}

/* Starts to load what ff_shared_map_get() will need. */
static inline void ff_shared_map_prefetch(const struct ff_shared_map_user *user,
                                          struct ff_digest key)
{
    if (user->table.slots)
        ff_prefetch(&user->table.slots[key.low & user->table.mask]);
}

/* Leaves a key that is there as it is. False if memory ran out. */
bool ff_shared_map_put(struct ff_shared_map_user *user, struct ff_digest key, uint32_t id);
void ff_shared_map_leave(struct ff_shared_map_user *user);
/* After its users have left. */
void ff_shared_map_free(struct ff_shared_map *map);

#endif
