/* The memory that the malloc engine shares with the library that it preloads (preload/).
 *
 * It is a System V segment, marked for removal from the start: it takes no descriptor that a
 * program could close, and leaves nothing behind whoever is killed. Messages go in slots rather
 * than a ring, so that a thread that dies or is stopped while it writes holds up nobody. */
#ifndef FF_RECORD_ALLOC_WIRE_H
#define FF_RECORD_ALLOC_WIRE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* "SEGMENT:TOKEN", in decimal. The token tells the segment from a later one with the same id. */
#define FF_MALLOC_VARIABLE "FLAMEFOLD_MALLOC"

enum {
    FF_MALLOC_MAX_SLOTS = 8192,
    FF_MALLOC_MIN_PAYLOAD = 16 << 10, /* several of the longest lines of /proc/PID/maps */
    FF_MALLOC_CELLS = 1 << 20,
    FF_MALLOC_NAME_SIZE = 16,
};

enum ff_malloc_kind {
    FF_MALLOC_MAPS, /* not a sample: its payload is whole lines of /proc/PID/maps */
    FF_MALLOC_MALLOC,
    FF_MALLOC_CALLOC,
    FF_MALLOC_REALLOC,
    FF_MALLOC_POSIX_MEMALIGN,
    FF_MALLOC_ALIGNED_ALLOC,
    FF_MALLOC_MEMALIGN,
    FF_MALLOC_VALLOC,
    FF_MALLOC_PVALLOC,
    FF_MALLOC_NEW,
    FF_MALLOC_NEW_ARRAY,
    FF_MALLOC_KINDS
};

/* The registers of the allocator's caller, in the order of <asm/perf_regs.h>. */
struct ff_malloc_caller {
    uint64_t fp, sp, pc;
};

/* A slot starts with this, and the payload follows: for a sample, the stack from `sp` upwards. */
struct ff_malloc_message {
    _Alignas(64) uint64_t sequence;
    int64_t time;   /* on CLOCK_MONOTONIC */
    uint32_t image; /* new after each fork and exec */
    int32_t pid, tid;
    uint32_t kind, length;
    uint32_t ticket; /* with `live`, what the block's cell holds until it is freed */
    uint64_t size;
    double kept; /* the chance that it had of being sent, once sampled */
    struct ff_malloc_caller caller;
    char thread[FF_MALLOC_NAME_SIZE];
};

struct ff_malloc_settings {
    uint64_t token, interval;
    uint32_t slots; /* a multiple of 64 */
    uint32_t payload, stack_size;
    bool live;
};

/* The slots follow it. */
struct ff_malloc_shared {
    struct ff_malloc_settings settings;
    atomic_bool closed;
    /* The first program whose calls to malloc do not reach the library. */
    atomic_bool bypassed;
    char bypassed_by[FF_MALLOC_NAME_SIZE];

    _Alignas(64) _Atomic uint64_t sequence, lost;
    _Atomic uint32_t images, tickets;
    /* A bit for each slot. A writer sets `taken` and then `ready`; the reader clears both. */
    _Alignas(64) _Atomic uint64_t taken[FF_MALLOC_MAX_SLOTS / 64];
    _Atomic uint64_t ready[FF_MALLOC_MAX_SLOTS / 64];
    /* Freeing a sampled block zeroes its cell. That needs no slot, and so is never lost. */
    _Atomic uint32_t cells[FF_MALLOC_CELLS];
};

static inline size_t ff_malloc_slot_offset(const struct ff_malloc_settings *settings, size_t slot)
{
    return sizeof(struct ff_malloc_shared) +
           slot * (sizeof(struct ff_malloc_message) + settings->payload);
}

#endif
