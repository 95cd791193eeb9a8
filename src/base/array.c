#include "base/array.h"

#include <stddef.h>
#include <string.h>

#include "base/pages.h"

bool ff_array_grow(void *items, size_t *capacity, size_t need, size_t item_size)
{
    size_t count = *capacity < 8 ? 16 : *capacity * 2, size;
    if (count < need)
        count = need;
    if (__builtin_mul_overflow(count, item_size, &size) || size > PTRDIFF_MAX)
        return false;
    void *memory;
    memcpy(&memory, items, sizeof memory);
    memory = realloc(memory, size);
    if (!memory)
        return false;
    ff_prefer_huge_pages(memory, size);
    memcpy(items, &memory, sizeof memory);
    *capacity = count;
    return true;
}

/* A fresh page that is read before it is written faults twice, and the second fault interrupts
 * every core that runs one of our threads. Larger tables may be sparse, and are left alone. */
static void make_writable(char *memory, size_t size)
{
    enum {
        MIN_SIZE = 16 * FF_PAGE,
        MAX_SIZE = 64 << 20,
        POPULATE_WRITE = 23 /* since Linux 5.14 */
    };
    size_t lead = (uintptr_t)memory % FF_PAGE;
    if (size >= MIN_SIZE && size <= MAX_SIZE)
        (void)madvise(memory - lead, size + lead, POPULATE_WRITE);
}

void *ff_zeroed(size_t count, size_t item_size)
{
    void *memory = calloc(count ? count : 1, item_size);
    if (memory) {
        ff_prefer_huge_pages(memory, count * item_size);
        make_writable(memory, count * item_size);
    }
    return memory;
}

uint32_t *ff_unset_ids(size_t count)
{
    uint32_t *ids = ff_zeroed(count, sizeof *ids);
    if (ids)
        memset(ids, 0xff, count * sizeof *ids);
    return ids;
}

void ff_sort(void *items, size_t count, size_t item_size,
             int (*compare)(const void *a, const void *b, void *context), const void *context)
{
    if (count > 1)
        qsort_r(items, count, item_size, compare, (void *)context);
}

uint32_t *ff_ranks(size_t count, int (*compare)(const void *a, const void *b, void *context),
                   const void *context)
{
    uint32_t *order = ff_zeroed(count, sizeof *order);
    uint32_t *ranks = order ? ff_zeroed(count, sizeof *ranks) : NULL;
    if (ranks) {
        for (uint32_t id = 0; id < count; id++)
            order[id] = id;
        ff_sort(order, count, sizeof *order, compare, context);
        for (uint32_t rank = 0; rank < count; rank++)
            ranks[order[rank]] = rank;
    }
    free(order);
    return ranks;
}
