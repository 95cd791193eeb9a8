/* The JVM's memory, through a cache of pages. A read that fails gives zeros and is remembered, so
 * callers check once. */
#ifndef FF_RUNTIME_JVM_MEMORY_H
#define FF_RUNTIME_JVM_MEMORY_H

#include "base/buf.h"

enum { FF_HOTSPOT_PAGE = 4096, FF_HOTSPOT_PAGES = 256 };

struct ff_hotspot_memory {
    int32_t pid, tid;  /* the second is used if the process's first thread has exited */
    bool through_file; /* process_vm_readv() must not be called */
    int64_t now;       /* on CLOCK_MONOTONIC; every page was read after it */
    bool failed;       /* callers reset it */
    int cause;         /* the errno of the last read from the process, or 0 */

    uint64_t pages[FF_HOTSPOT_PAGES]; /* their addresses, or 0 */
    char bytes[FF_HOTSPOT_PAGES][FF_HOTSPOT_PAGE];
};

/* `memory` must be zeroed. */
void ff_hotspot_memory_open(struct ff_hotspot_memory *memory, int32_t pid);
/* Later reads see the memory as it was at `time` or since. 0 is now. */
void ff_hotspot_memory_since(struct ff_hotspot_memory *memory, int64_t time);
/* The next read of that page, or of any, goes to the process. */
void ff_hotspot_forget_page(struct ff_hotspot_memory *memory, uint64_t address);
void ff_hotspot_forget_pages(struct ff_hotspot_memory *memory);
/* Whether the last read found that the process has exited. */
bool ff_hotspot_exited(const struct ff_hotspot_memory *memory);

bool ff_hotspot_read(struct ff_hotspot_memory *memory, uint64_t address, void *into, size_t size);
/* An unsigned number of 1 to 8 bytes. */
uint64_t ff_hotspot_number(struct ff_hotspot_memory *memory, uint64_t address, size_t size);
/* Appends `size` bytes. */
bool ff_hotspot_append(struct ff_hotspot_memory *memory, uint64_t address, size_t size,
                       struct ff_buf *into);

struct ff_hotspot_text {
    char text[96];
};

/* A C string, cut short if it is long. */
struct ff_hotspot_text ff_hotspot_string(struct ff_hotspot_memory *memory, uint64_t address);

#endif
