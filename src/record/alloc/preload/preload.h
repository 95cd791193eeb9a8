/* The library that `record -e alloc` preloads. It runs inside malloc in someone else's program, so
 * it allocates nothing, keeps no descriptor, waits for no other process, leaves errno alone and has
 * no cancellation point. Unlike the rest of flamefold it has nowhere but globals for its state. */
#ifndef FF_RECORD_ALLOC_PRELOAD_PRELOAD_H
#define FF_RECORD_ALLOC_PRELOAD_PRELOAD_H

#include "record/alloc/wire.h"

#define EXPORT __attribute__((visibility("default")))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
/* For what an exported function jumps to as its last act, and which so has the same caller. */
#define SLOW __attribute__((noinline))
#ifdef __x86_64__
#define CALLER_SP() ((uint64_t *)__builtin_frame_address(0) + 2)
#else
#define CALLER_SP() __builtin_dwarf_cfa() /* the frame record is not at the frame's top */
#endif
#define CALLER() ff_caller_of(__builtin_frame_address(0), CALLER_SP(), __builtin_return_address(0))

#pragma GCC visibility push(hidden)

struct ff_alloc_thread {
    uint64_t budget; /* the bytes that may pass before the next sample */
    uint64_t random; /* 0 until the first budget is drawn */
    /* The part of its own stack that is known to be readable starts here. */
    uint64_t readable;
    uint32_t image; /* the one in which `tid` was read */
    int32_t tid;
    bool busy, resolving;
};

extern _Thread_local struct ff_alloc_thread ff_thread __attribute__((tls_model("initial-exec")));

static inline struct ff_malloc_caller ff_caller_of(const uint64_t *frame, void *sp, void *pc)
{
    return (struct ff_malloc_caller){frame[0], (uintptr_t)sp, (uintptr_t)pc - 1};
}

/* False if the block is to go to ff_sample(). */
static inline bool ff_passes(size_t size)
{
    uint64_t left;
    if (!LIKELY(!__builtin_sub_overflow(ff_thread.budget, size, &left)))
        return false;
    ff_thread.budget = left;
    return true;
}

/* sampler.c. Returns `block`, which is NULL if the allocation failed. */
void *ff_sample(void *block, size_t size, enum ff_malloc_kind kind, struct ff_malloc_caller caller);

/* hooks.c: the allocator that the program would have used. */
struct ff_allocator {
    void *(*malloc)(size_t size);
    void (*free)(void *block);
    void *(*calloc)(size_t count, size_t size);
    void *(*realloc)(void *block, size_t size);
    int (*posix_memalign)(void **block, size_t alignment, size_t size);
    void *(*aligned_alloc)(size_t alignment, size_t size);
    void *(*memalign)(size_t alignment, size_t size);
    void *(*valloc)(size_t size);
    void *(*pvalloc)(size_t size);
};

extern struct ff_allocator ff_next;

/* False while this thread is in the middle of it. */
bool ff_find_allocator(void);
/* Whether `function` of the given arguments, which allocates, comes to our malloc or its kin. */
bool ff_is_seen(void *(*function)(size_t, size_t, const void *), size_t alignment, void **block);

/* channel.c */

/* It is zero again in the child of any kind of fork. */
struct ff_process {
    _Atomic uint32_t image;
    _Atomic int32_t pid;
    _Atomic uint32_t described; /* ff_loads + 1, as of the last mappings sent */
    _Atomic int64_t describe_at;
};

extern struct ff_malloc_shared *ff_shared;
extern struct ff_malloc_settings ff_settings;
extern struct ff_process *ff_process;

enum ff_link { FF_LINK_PENDING, FF_LINK_BUSY, FF_LINK_UP, FF_LINK_DOWN };

/* The variables above are set once it has returned FF_LINK_UP. */
enum ff_link ff_connect(void);
/* Zeroed memory that forks do not inherit, or NULL. */
void *ff_map_private(size_t size);
/* How many slots are in use below the first free one, to within 64. */
uint32_t ff_backlog(void);
/* A message with its sender filled in, or NULL if there is no room. It must then be sent. */
struct ff_malloc_message *ff_begin_message(enum ff_malloc_kind kind, int64_t time);
void ff_send(struct ff_malloc_message *message);

/* mappings.c */

/* Counts the signs that the dynamic loader has mapped something. */
extern _Atomic uint32_t ff_loads;
extern uintptr_t ff_loader_start, ff_loader_size;

void ff_find_loader(void);
/* Sends the process's executable mappings, if they may have changed. */
void ff_describe(int64_t now);

/* live.c: the sampled blocks that have not been freed. */

enum { FF_BUCKET_BITS = 16 };

extern bool ff_tracking;
/* A bit for each bucket that may hold a block: small enough to stay in the first-level cache. */
extern _Atomic uint64_t ff_occupied[(1 << FF_BUCKET_BITS) / 64];

static inline uint32_t ff_bucket_of(const void *block)
{
    return (uint32_t)(uintptr_t)block * UINT32_C(0x9e3779b1) >> (32 - FF_BUCKET_BITS);
}

static inline bool ff_may_be_tracked(const void *block)
{
    if (!ff_tracking)
        return false;
    uint32_t bucket = ff_bucket_of(block);
    return atomic_load_explicit(&ff_occupied[bucket / 64], memory_order_relaxed) >> bucket % 64 & 1;
}

bool ff_start_tracking(void);
/* Takes a cell. These two return 0 for none. */
uint32_t ff_new_ticket(void);
/* Call it before the block is freed, after which another thread may be given its address. */
uint32_t ff_untrack(const void *block);
/* These two accept a ticket of 0. */
void ff_track(const void *block, uint32_t ticket);
void ff_release_ticket(uint32_t ticket);

#pragma GCC visibility pop

#endif
