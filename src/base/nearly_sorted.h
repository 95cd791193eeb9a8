#ifndef FF_BASE_NEARLY_SORTED_H
#define FF_BASE_NEARLY_SORTED_H

#include <string.h>

#include "base/array.h"

/* ff_sort() for items that are mostly in order already, such as a log of samples. If they turn out
 * not to be, it is little slower. */
static inline void
ff_sort_nearly_sorted(void *items, size_t count, size_t item_size,
                      int (*compare)(const void *a, const void *b, void *context), void *context)
{
    char *bytes = items, moved[64];
    size_t moves_left = item_size <= sizeof moved ? 2 * count : 0;
    for (size_t i = 1; i < count && moves_left; i++) {
        char *item = bytes + i * item_size, *place = item;
        for (; place > bytes && moves_left && compare(place - item_size, item, context) > 0;
             moves_left--)
            place -= item_size;
        if (place == item)
            continue;
        memcpy(moved, item, item_size);
        memmove(place + item_size, place, (size_t)(item - place));
        memcpy(place, moved, item_size);
    }
    if (!moves_left)
        ff_sort(items, count, item_size, compare, context);
}

#endif
