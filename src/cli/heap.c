#include "cli/heap.h"

#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/pages.h"
#include "os/address_limit.h"

void ff_fit_heap_to_limit(void)
{
#ifdef __GLIBC__
    enum { ADDRESSES_FOR_AN_ARENA = 1 << 30, ENOUGH_ARENAS = 128 };
    uint64_t arenas = ff_address_limit() / ADDRESSES_FOR_AN_ARENA + 1;
    if (arenas < ENOUGH_ARENAS)
        mallopt(M_ARENA_MAX, (int)arenas);
#endif
}

void ff_use_huge_heap(void)
{
#ifdef __GLIBC__
    /* Only addresses are reserved. Once they are used up, large arrays get mappings of their own
     * again, in which they grow without being copied. */
    enum { RESERVED = 64 << 20, LATER_GROWTH = 1 << 20, MORE_THAN_IS_LEFT = 512 << 10 };
    /* Under `ulimit -v`, modules and the stacks of threads may need those addresses. */
    if (ff_address_limit() != UINT64_MAX)
        return;
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, 2 * FF_HUGE_PAGE);
    mallopt(M_TRIM_THRESHOLD, 2 * RESERVED);

    char *start = sbrk(0);
    mallopt(M_TOP_PAD, RESERVED);
    void *volatile grows_heap = malloc(MORE_THAN_IS_LEFT);
    free(grows_heap);
    mallopt(M_TOP_PAD, LATER_GROWTH);
    ff_prefer_huge_pages(start, (size_t)((char *)sbrk(0) - start));
#endif
}
