#include "stacks/space.h"

/* The index of the first region that ends after `address`. */
static size_t first_after(const ff_stacks_space *space, uint64_t address)
{
    size_t low = 0, high = space->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (space->items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct ff_stacks_region *ff_stacks_space_find(const ff_stacks_space *space, uint64_t address)
{
    size_t at = first_after(space, address);
    return at < space->count && space->items[at].start <= address ? &space->items[at] : NULL;
}

static bool alike(const struct ff_stacks_region *a, const struct ff_stacks_region *b)
{
    return a->module == b->module && a->bias == b->bias && a->stale == b->stale;
}

bool ff_stacks_space_has(const ff_stacks_space *space, const struct ff_stacks_region *region)
{
    const struct ff_stacks_region *old = ff_stacks_space_find(space, region->start);
    return old && old->end >= region->end && alike(old, region);
}

/* Neighbours that are alike are joined, since a JIT maps its code a few pages at a time. */
bool ff_stacks_space_add(ff_stacks_space *space, struct ff_stacks_region region)
{
    if (!FF_RESERVE(*space, space->count + 2))
        return false;
    struct ff_stacks_region *items = space->items, pieces[3];
    size_t first = first_after(space, region.start ? region.start - 1 : 0), last = first, count = 0;
    while (last < space->count && items[last].start <= region.end)
        last++;
    if (first < last && items[first].start < region.start) {
        if (alike(&items[first], &region)) {
            region.start = items[first].start;
        } else {
            pieces[count] = items[first];
            pieces[count++].end = region.start;
        }
    }
    pieces[count++] = region;
    if (first < last && items[last - 1].end > region.end) {
        if (alike(&items[last - 1], &region)) {
            pieces[count - 1].end = items[last - 1].end;
        } else {
            pieces[count] = items[last - 1];
            pieces[count++].start = region.end;
        }
    }
    memmove(items + first + count, items + last, (space->count - last) * sizeof *items);
    memcpy(items + first, pieces, count * sizeof *items);
    space->count = space->count - (last - first) + count;
    return true;
}

bool ff_stacks_space_copy(ff_stacks_space *space, const ff_stacks_space *from)
{
    if (!FF_RESERVE(*space, from->count))
        return false;
    for (space->count = 0; space->count < from->count; space->count++)
        space->items[space->count] = from->items[space->count];
    return true;
}

void ff_stacks_space_mark_stale(ff_stacks_space *space)
{
    for (size_t i = 0; i < space->count; i++)
        space->items[i].stale = true;
}

void ff_stacks_space_drop_stale(ff_stacks_space *space)
{
    size_t kept = 0;
    for (size_t i = 0; i < space->count; i++)
        if (!space->items[i].stale)
            space->items[kept++] = space->items[i];
    space->count = kept;
}
