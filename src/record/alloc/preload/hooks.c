/* Wrappers for malloc and related functions. Each subtracts its size from the thread's sampling
 * budget, then calls the program's own allocator. */
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

#include "record/alloc/preload/preload.h"

/* Other libraries allocate before our constructor runs. An old dlsym() does too, and copes with
 * being refused. */
#define FIRST_CALL(name, parameters, arguments)                                                    \
    static void *first_##name parameters                                                           \
    {                                                                                              \
        return ff_find_allocator() && ff_next.name != first_##name ? ff_next.name arguments        \
                                                                   : NULL;                         \
    }

FIRST_CALL(malloc, (size_t size), (size))
FIRST_CALL(calloc, (size_t count, size_t size), (count, size))
FIRST_CALL(realloc, (void *block, size_t size), (block, size))
FIRST_CALL(aligned_alloc, (size_t alignment, size_t size), (alignment, size))
FIRST_CALL(memalign, (size_t alignment, size_t size), (alignment, size))
FIRST_CALL(valloc, (size_t size), (size))
FIRST_CALL(pvalloc, (size_t size), (size))

static void first_free(void *block)
{
    if (ff_find_allocator())
        ff_next.free(block);
}

static int first_posix_memalign(void **block, size_t alignment, size_t size)
{
    return ff_find_allocator() ? ff_next.posix_memalign(block, alignment, size) : ENOMEM;
}

struct ff_allocator ff_next = {first_malloc,   first_free,           first_calloc,
                               first_realloc,  first_posix_memalign, first_aligned_alloc,
                               first_memalign, first_valloc,         first_pvalloc};

#define FIND(name)                                                                                 \
    do {                                                                                           \
        void *function = dlsym(RTLD_NEXT, #name);                                                  \
        if (function)                                                                              \
            ff_next.name = function;                                                               \
    } while (0)

bool ff_find_allocator(void)
{
    static atomic_bool found;
    if (found || ff_thread.resolving)
        return found;
    ff_thread.resolving = true;
    FIND(free);
    FIND(malloc);
    FIND(calloc);
    FIND(realloc);
    FIND(posix_memalign);
    FIND(aligned_alloc);
    FIND(memalign);
    FIND(valloc);
    FIND(pvalloc);
    ff_thread.resolving = false;
    found = true;
    return true;
}

#define SAMPLED(name, kind, parameters, arguments)                                                 \
    static SLOW void *sampled_##name parameters                                                    \
    {                                                                                              \
        return ff_sample(ff_next.name arguments, size, kind, CALLER());                            \
    }                                                                                              \
    EXPORT void *name parameters                                                                   \
    {                                                                                              \
        return LIKELY(ff_passes(size)) ? ff_next.name arguments : sampled_##name arguments;        \
    }

SAMPLED(malloc, FF_MALLOC_MALLOC, (size_t size), (size))
SAMPLED(aligned_alloc, FF_MALLOC_ALIGNED_ALLOC, (size_t alignment, size_t size), (alignment, size))
SAMPLED(memalign, FF_MALLOC_MEMALIGN, (size_t alignment, size_t size), (alignment, size))
SAMPLED(valloc, FF_MALLOC_VALLOC, (size_t size), (size))
SAMPLED(pvalloc, FF_MALLOC_PVALLOC, (size_t size), (size))

static SLOW void *sampled_calloc(size_t count, size_t size)
{
    return ff_sample(ff_next.calloc(count, size), count * size, FF_MALLOC_CALLOC, CALLER());
}

EXPORT void *calloc(size_t count, size_t size)
{
    /* dlopen() cannot be wrapped, since it searches its caller's paths. But the loader calls calloc
     * before it maps a library, and again after, for the symbol versions. Its arrays of two-word
     * items are for new threads. */
    if (!LIKELY((uintptr_t)__builtin_return_address(0) - ff_loader_start >= ff_loader_size) &&
        size != 2 * sizeof(void *))
        ff_loads++;
    return LIKELY(ff_passes(count * size)) ? ff_next.calloc(count, size)
                                           : sampled_calloc(count, size);
}

static SLOW int sampled_posix_memalign(void **block, size_t alignment, size_t size)
{
    int error = ff_next.posix_memalign(block, alignment, size);
    ff_sample(error ? NULL : *block, size, FF_MALLOC_POSIX_MEMALIGN, CALLER());
    return error;
}

EXPORT int posix_memalign(void **block, size_t alignment, size_t size)
{
    return LIKELY(ff_passes(size)) ? ff_next.posix_memalign(block, alignment, size)
                                   : sampled_posix_memalign(block, alignment, size);
}

static SLOW void *watched_realloc(void *block, size_t size)
{
    uint32_t ticket = ff_may_be_tracked(block) ? ff_untrack(block) : 0;
    bool passes = ff_passes(size);
    void *moved = ff_next.realloc(block, size);
    if (moved || !size)
        ff_release_ticket(ticket);
    else
        ff_track(block, ticket);
    return passes ? moved : ff_sample(moved, size, FF_MALLOC_REALLOC, CALLER());
}

EXPORT void *realloc(void *block, size_t size)
{
    return LIKELY(!ff_may_be_tracked(block) && ff_passes(size)) ? ff_next.realloc(block, size)
                                                                : watched_realloc(block, size);
}

static SLOW void watched_free(void *block)
{
    ff_release_ticket(ff_untrack(block));
    ff_next.free(block);
}

EXPORT void free(void *block)
{
    if (LIKELY(!ff_may_be_tracked(block)))
        ff_next.free(block);
    else
        watched_free(block);
}
