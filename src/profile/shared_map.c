#include "profile/shared_map.h"

#include "base/parallel.h"

enum { FIRST_SIZE = 256 };

static void let_go(struct ff_shared_table *table)
{
    if (table->users && --*table->users == 0) {
        free(table->slots);
        free(table->users);
    }
    *table = (struct ff_shared_table){0};
}

/* The slot that has the key, or the empty one where it belongs. */
static struct ff_shared_slot *slot_for(struct ff_shared_table table, uint64_t low, uint32_t high)
{
    for (size_t at = low;; at++) {
        struct ff_shared_slot *slot = &table.slots[at & table.mask];
        if (!slot->id_plus_one || (slot->low == low && slot->high == high))
            return slot;
    }
}

static bool replace_table(struct ff_shared_map *map)
{
    struct ff_shared_table old = map->table;
    if (map->count >= map->max_count)
        map->count = 0;
    size_t size = map->count ? 2 * (old.mask + 1) : FIRST_SIZE;
    struct ff_shared_table fresh = {ff_zeroed(size, sizeof *fresh.slots), size - 1,
                                    malloc(sizeof *fresh.users)};
    if (!fresh.slots || !fresh.users) {
        free(fresh.slots);
        free(fresh.users);
        map->count = map->max_count;
        return false;
    }
    *fresh.users = 1;
    for (size_t i = 0; map->count && i <= old.mask; i++)
        if (old.slots[i].id_plus_one)
            *slot_for(fresh, old.slots[i].low, old.slots[i].high) = old.slots[i];
    let_go(&map->table);
    map->table = fresh;
    return true;
}

bool ff_shared_map_put(struct ff_shared_map_user *user, struct ff_digest key, uint32_t id)
{
    struct ff_shared_map *map = user->map;
    ff_lock_soon(&map->lock);
    bool has_room = map->count < (map->table.mask + 1) / 4 * 3 && map->count < map->max_count;
    bool ok = has_room || replace_table(map);
    if (ok && user->table.slots != map->table.slots) {
        let_go(&user->table);
        user->table = map->table;
        ++*user->table.users;
    }
    struct ff_shared_slot *slot =
        ok ? slot_for(map->table, key.low, ff_shared_map_check(key)) : NULL;
    if (slot && !slot->id_plus_one) {
        slot->low = key.low;
        slot->high = ff_shared_map_check(key);
        __atomic_store_n(&slot->id_plus_one, id + 1, __ATOMIC_RELEASE);
        map->count++;
    }
    pthread_mutex_unlock(&map->lock);
    return ok;
}

void ff_shared_map_leave(struct ff_shared_map_user *user)
{
    if (!user->table.slots)
        return;
    pthread_mutex_lock(&user->map->lock);
    let_go(&user->table);
    pthread_mutex_unlock(&user->map->lock);
}

void ff_shared_map_free(struct ff_shared_map *map)
{
    let_go(&map->table);
}
