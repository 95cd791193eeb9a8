#include "symbols/ranges.h"

enum { FEW = 48, DIGIT_BITS = 9, DIGITS = 1 << DIGIT_BITS };

bool ff_ranges_add(struct ff_ranges *ranges, uint64_t start, uint64_t size, uint32_t id)
{
    size = FF_MIN(size, FF_MIN(UINT32_MAX, UINT64_MAX - start));
    return FF_PUSH(*ranges, (struct ff_range){start, (uint32_t)size, id});
}

static void insertion_sort(struct ff_range *items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct ff_range item = items[i];
        size_t at = i;
        for (; at && items[at - 1].start > item.start; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

static void distribute(const struct ff_range *from, struct ff_range *to, size_t count,
                       unsigned shift)
{
    size_t next[DIGITS] = {0};
    for (size_t i = 0; i < count; i++)
        next[from[i].start >> shift & (DIGITS - 1)]++;
    for (size_t digit = 0, total = 0; digit < DIGITS; digit++) {
        total += next[digit];
        next[digit] = total - next[digit];
    }
    for (size_t i = 0; i < count; i++)
        to[next[from[i].start >> shift & (DIGITS - 1)]++] = from[i];
}

/* A radix sort over only those bits in which the starts differ. */
bool ff_ranges_sort(struct ff_ranges *ranges)
{
    free(ranges->reach);
    ranges->reach = NULL;
    size_t count = ranges->count;
    uint64_t varying = 0;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        varying |= ranges->items[i].start ^ ranges->items[0].start;
        sorted &= ranges->items[i].start >= ranges->items[i - 1].start;
    }
    if (sorted)
        return true;
    if (count <= FEW) {
        insertion_sort(ranges->items, count);
        return true;
    }
    struct ff_range *spare = ff_zeroed(count, sizeof *spare);
    if (!spare)
        return false;
    while (varying) {
        unsigned shift = (unsigned)__builtin_ctzll(varying);
        struct ff_range *from = ranges->items;
        distribute(from, spare, count, shift);
        ranges->items = spare;
        spare = from;
        varying &= ~((uint64_t)(DIGITS - 1) << shift);
    }
    ranges->capacity = count;
    free(spare);
    return true;
}

size_t ff_ranges_upto(const struct ff_ranges *ranges, uint64_t address)
{
    size_t low = 0, high = ranges->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (ranges->items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool measure_reach(struct ff_ranges *ranges)
{
    ranges->reach = ff_zeroed(ranges->count, sizeof *ranges->reach);
    uint64_t furthest = 0;
    for (size_t i = 0; ranges->reach && i < ranges->count; i++) {
        furthest = FF_MAX(furthest, ranges->items[i].start + ranges->items[i].size);
        ranges->reach[i] = furthest;
    }
    return ranges->reach != NULL;
}

const struct ff_range *ff_ranges_next(struct ff_ranges *ranges, struct ff_range within,
                                      size_t *cursor)
{
    if (!ranges->count || !within.size || (!ranges->reach && !measure_reach(ranges)))
        return NULL;
    if (*cursor == FF_NOT_FOUND)
        *cursor = ff_ranges_upto(ranges, within.start + within.size - 1);
    while (*cursor && ranges->reach[*cursor - 1] > within.start) {
        const struct ff_range *range = &ranges->items[--*cursor];
        if (range->size && range->start + range->size > within.start)
            return range;
    }
    return NULL;
}

uint32_t ff_ranges_find(struct ff_ranges *ranges, uint64_t address)
{
    uint32_t best = FF_NONE;
    size_t cursor = FF_NOT_FOUND;
    for (const struct ff_range *range;
         (range = ff_ranges_next(ranges, (struct ff_range){address, 1, 0}, &cursor));)
        if (best == FF_NONE || range->id > best)
            best = range->id;
    return best;
}

void ff_ranges_free(struct ff_ranges *ranges)
{
    free(ranges->items);
    free(ranges->reach);
    *ranges = (struct ff_ranges){0};
}
