/* Address ranges that may overlap, searched by address. */
#ifndef FF_SYMBOLS_RANGES_H
#define FF_SYMBOLS_RANGES_H

#include "base/array.h"
#include "base/span.h"

struct ff_range {
    uint64_t start;
    uint32_t size, id;
};

/* A zeroed set is empty. Add, sort, then search; adding more takes another sort. */
struct ff_ranges {
    struct ff_range *items;
    size_t count, capacity;
    uint64_t *reach; /* the furthest end among the ranges up to each; made by the first search */
};

/* Both are false if memory ran out. Ranges with one start stay in the order they were added. */
bool ff_ranges_add(struct ff_ranges *ranges, uint64_t start, uint64_t size, uint32_t id);
bool ff_ranges_sort(struct ff_ranges *ranges);

/* How many ranges start at or before `address`. */
size_t ff_ranges_upto(const struct ff_ranges *ranges, uint64_t address);
/* Steps through the ranges that share an address with `within`, of which only start and size count.
 * `*cursor` starts as FF_NOT_FOUND. NULL after the last. */
const struct ff_range *ff_ranges_next(struct ff_ranges *ranges, struct ff_range within,
                                      size_t *cursor);
/* The highest id among the ranges that hold `address`, or FF_NONE. */
uint32_t ff_ranges_find(struct ff_ranges *ranges, uint64_t address);
void ff_ranges_free(struct ff_ranges *ranges);

static inline bool ff_range_holds(struct ff_range range, uint64_t address)
{
    return address >= range.start && address - range.start < range.size;
}

#endif
