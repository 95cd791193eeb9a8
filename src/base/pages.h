/* Memory pages. Page faults dominate the filling of fresh memory, and a huge page takes one fault
 * where small ones take 512. */
#ifndef FF_BASE_PAGES_H
#define FF_BASE_PAGES_H

#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>

/* As on x86-64. Where pages are larger, advice that is given in these is only less effective. */
enum { FF_PAGE = 4096, FF_HUGE_PAGE = 2 << 20 };

/* The advice covers whole pages around the memory, since advising a part of a mapping would split
 * it and make realloc() copy it. */
static inline void ff_prefer_huge_pages(char *memory, size_t size)
{
    if (size < FF_HUGE_PAGE)
        return;
    size_t lead = (uintptr_t)memory % FF_PAGE;
    (void)madvise(memory - lead, size + lead, MADV_HUGEPAGE);
}

#endif
