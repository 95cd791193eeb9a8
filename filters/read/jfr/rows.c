#include "filters/read/jfr/rows.h"

#include <stdatomic.h>

enum { FIRST_SIZE = 256, AHEAD = 16 };

struct key {
    uint32_t target, stack, thread, leaf_class;
};

/* A slot never changes once its row is set. A table that is outgrown stays, for whoever is still
 * looking in it. */
struct ff_jfr_row_table {
    struct ff_jfr_row_table *outgrown;
    size_t mask, count;
    struct slot {
        struct key key;
        _Atomic uint32_t row_plus_one;
    } slots[];
};

/* Keys are serial numbers. A sample with one that does not fit is looked up the slow way. */
static bool make_key(const struct ff_jfr_rows *rows, const struct ff_jfr_sample *sample,
                     struct key *key)
{
    uint64_t thread = rows->by_thread ? sample->thread : 0;
    *key = (struct key){sample->target, (uint32_t)sample->stack, (uint32_t)thread,
                        (uint32_t)sample->leaf_class};
    return (sample->stack | thread | sample->leaf_class) <= UINT32_MAX;
}

static size_t first_place(const struct ff_jfr_row_table *table, struct key key)
{
    return (ff_hash_pair((uint64_t)key.target << 32 | key.stack,
                         (uint64_t)key.thread << 32 | key.leaf_class) >>
            32) &
           table->mask;
}

static ff_row_id find(const struct ff_jfr_row_table *table, struct key key)
{
    for (size_t at = first_place(table, key);; at++) {
        const struct slot *slot = &table->slots[at & table->mask];
        uint32_t row_plus_one = slot->row_plus_one;
        if (!row_plus_one || memcmp(&slot->key, &key, sizeof key) == 0)
            return row_plus_one - 1;
    }
}

void ff_jfr_find_rows(const struct ff_jfr_rows *rows, struct ff_jfr_sample *samples, size_t count)
{
    const struct ff_jfr_row_table *table = rows->table;
    struct key key;
    for (size_t i = 0; table && i < count; i++) {
        if (i + AHEAD < count && make_key(rows, &samples[i + AHEAD], &key))
            ff_prefetch(&table->slots[first_place(table, key)]);
        if (samples[i].row == FF_NONE && make_key(rows, &samples[i], &key))
            samples[i].row = find(table, key);
    }
}

static void insert(struct ff_jfr_row_table *table, struct key key, uint32_t row_plus_one)
{
    size_t at = first_place(table, key);
    while (table->slots[at].row_plus_one)
        at = (at + 1) & table->mask;
    table->slots[at].key = key;
    atomic_store_explicit(&table->slots[at].row_plus_one, row_plus_one, memory_order_release);
    table->count++;
}

static struct ff_jfr_row_table *grow(struct ff_jfr_rows *rows)
{
    struct ff_jfr_row_table *old = rows->table;
    size_t size = old ? 4 * (old->mask + 1) : FIRST_SIZE;
    struct ff_jfr_row_table *table = ff_zeroed(1, sizeof *table + size * sizeof *table->slots);
    if (!table)
        return NULL;
    table->outgrown = old;
    table->mask = size - 1;
    for (size_t i = 0; old && i <= old->mask; i++)
        if (old->slots[i].row_plus_one)
            insert(table, old->slots[i].key, old->slots[i].row_plus_one);
    rows->table = table;
    return table;
}

bool ff_jfr_remember_row(struct ff_jfr_rows *rows, const struct ff_jfr_sample *sample)
{
    struct key key;
    if (sample->row == FF_NONE || !make_key(rows, sample, &key))
        return true;
    struct ff_jfr_row_table *table = rows->table;
    if (!table || table->count > table->mask / 3 * 2)
        table = grow(rows);
    if (table)
        insert(table, key, sample->row + 1);
    return table != NULL;
}

void ff_jfr_rows_free(struct ff_jfr_rows *rows)
{
    for (struct ff_jfr_row_table *table = rows->table, *next; table; table = next) {
        next = table->outgrown;
        free(table);
    }
}
