/* The limit that `ulimit -v` sets. Under it, addresses that are only reserved count as memory. */
#ifndef FF_OS_ADDRESS_LIMIT_H
#define FF_OS_ADDRESS_LIMIT_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/resource.h>

/* In bytes; UINT64_MAX if there is none. */
static inline uint64_t ff_address_limit(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY ? limit.rlim_cur
                                                                                : UINT64_MAX;
}

/* Whether this many more bytes fit under it. */
static inline bool ff_has_addresses_for(size_t size)
{
    void *reserved =
        mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return reserved != MAP_FAILED && munmap(reserved, size) == 0;
}

#endif
