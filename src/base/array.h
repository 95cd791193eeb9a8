/* Growable arrays and allocation of large tables. */
#ifndef FF_BASE_ARRAY_H
#define FF_BASE_ARRAY_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

/* The id that names nothing. */
#define FF_NONE UINT32_MAX

/* A zeroed array is empty. Release it with free(array.items). */
#define FF_ARRAY(type)                                                                             \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

/* Makes room for `need` items in all; false if memory ran out. New room is not zeroed. */
#define FF_RESERVE(array, need)                                                                    \
    ((need) <= (array).capacity ||                                                                 \
     ff_array_grow(&(array).items, &(array).capacity, need, sizeof *(array).items))

/* Appends an item; false if memory ran out. The item must not be read from the same array. */
#define FF_PUSH(array, ...)                                                                        \
    (FF_RESERVE(array, (array).count + 1) && ((array).items[(array).count++] = (__VA_ARGS__), true))

/* `items` is the address of the array's pointer. */
bool ff_array_grow(void *items, size_t *capacity, size_t need, size_t item_size);

/* calloc() that accepts a count of 0 and readies the pages of a large table. */
void *ff_zeroed(size_t count, size_t item_size) __attribute__((malloc));
/* An array of ids, all FF_NONE. */
uint32_t *ff_unset_ids(size_t count) __attribute__((malloc));

/* qsort_r() that accepts an empty, NULL array. It is not stable. */
void ff_sort(void *items, size_t count, size_t item_size,
             int (*compare)(const void *a, const void *b, void *context), const void *context);
/* Each id's position when the ids 0 to count - 1 are sorted by `compare`, which is given pointers
 * to uint32_t. The caller frees it; NULL if memory ran out. */
uint32_t *ff_ranks(size_t count, int (*compare)(const void *a, const void *b, void *context),
                   const void *context);

/* Starts to load `address`, which need not be valid. GCC takes a function that only prefetches to
 * have no effect and drops its calls, which the empty statement prevents. */
static inline void ff_prefetch(const void *address)
{
    __builtin_prefetch(address);
    __asm__ volatile("");
}

#endif
