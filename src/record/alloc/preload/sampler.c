/* Every byte has the same chance of being sampled: the gaps between samples are exponential. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "arch/host.h"
#include "base/clock.h"
#include "record/alloc/preload/preload.h"

enum { PAGE = 4096 };

_Thread_local struct ff_alloc_thread ff_thread;

/* Where the first thread's stack pointer started. */
extern void *__libc_stack_end;

/* In (0, 1], by SplitMix64. */
static double uniform(void)
{
    uint64_t bits = ff_thread.random += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return (double)(((bits ^ bits >> 31) >> 11) + 1) * 0x1p-53;
}

/* -ln(x) for x in (0, 1], to seven places, since the program may not have libm. */
static double minus_log(double x)
{
    double halvings = 0, sum = 0;
    while (x < 0.5) {
        x *= 2;
        halvings++;
    }
    double z = (1 - x) / (1 + x), power = z;
    for (int odd = 1; odd <= 13; odd += 2, power *= z * z)
        sum += power / odd;
    return 2 * sum + halvings * 0.6931471805599453;
}

static uint64_t draw_budget(void)
{
    double gap = minus_log(uniform()) * (double)ff_settings.interval;
    return ff_settings.interval == 1 ? 0 : gap < 0x1p63 ? (uint64_t)gap : UINT64_MAX;
}

/* The program never waits for the recorder. Once a quarter of the slots are in use, each further
 * sixteenth doubles the interval instead, and the weights make up for it. */
static double chance_to_keep(size_t size)
{
    uint32_t sixteenths = ff_backlog() * 16 / ff_settings.slots;
    if (sixteenths < 4)
        return 1;
    double intervals =
        size > ff_settings.interval ? (double)size / (double)ff_settings.interval : 1;
    double chance = intervals / (1 << (sixteenths - 3));
    return chance < 1 ? chance : 1;
}

/* A thread that the C library started has its descriptor just above its stack. */
static uint64_t top_of_stack(uint64_t sp)
{
    uint64_t descriptor = (uintptr_t)pthread_self();
    return sp < descriptor ? descriptor : (uintptr_t)__libc_stack_end;
}

/* A coroutine's stack may end anywhere, so the kernel copies what has not been read before. */
static size_t copy_stack(void *to, uint64_t sp)
{
    uint64_t top = top_of_stack(sp);
    bool whole = top - sp <= ff_settings.stack_size;
    size_t size = whole ? top - sp : ff_settings.stack_size;
    if (whole && ff_thread.readable - 1 < sp && top_of_stack(ff_thread.readable) == top) {
        ff_host_copy_stack(to, sp, size);
        return size;
    }
    long got = syscall(SYS_process_vm_readv, (long)ff_thread.tid, &(struct iovec){to, size}, 1L,
                       &(struct iovec){(void *)sp, size}, 1L, 0L);
    if (whole && got == (long)size)
        ff_thread.readable = sp;
    if (got > 0)
        return (size_t)got;
    /* A sandbox may deny the call. The first stack, and the page that is in use, are safe. */
    if (!(whole && top == (uintptr_t)__libc_stack_end) && size > PAGE - sp % PAGE)
        size = PAGE - sp % PAGE;
    ff_host_copy_stack(to, sp, size);
    return size;
}

static void report(void *block, size_t size, enum ff_malloc_kind kind,
                   struct ff_malloc_caller caller)
{
    double kept = chance_to_keep(size);
    if (kept < 1 && uniform() > kept)
        return;
    int64_t now = ff_now(CLOCK_MONOTONIC);
    if (ff_backlog() < ff_settings.slots)
        ff_describe(now);
    uint32_t ticket = ff_tracking ? ff_new_ticket() : 0;
    struct ff_malloc_message *message = ticket || !ff_tracking ? ff_begin_message(kind, now) : NULL;
    if (!message) {
        ff_release_ticket(ticket);
        ff_shared->lost++;
        return;
    }
    message->ticket = ticket;
    message->size = size;
    message->kept = kept;
    message->caller = caller;
    message->length = (uint32_t)copy_stack(message + 1, caller.sp);
    prctl(PR_GET_NAME, message->thread);
    ff_track(block, ticket);
    ff_send(message);
}

/* A thread's first call gets here only because its byte budget has not been set yet. */
static bool is_due(size_t size)
{
    if (ff_thread.random)
        return true;
    ff_thread.random = (uint64_t)ff_now(CLOCK_MONOTONIC) ^ (uint64_t)syscall(SYS_gettid) << 40;
    ff_thread.budget = draw_budget();
    return !ff_passes(size);
}

void *ff_sample(void *block, size_t size, enum ff_malloc_kind kind, struct ff_malloc_caller caller)
{
    if (ff_thread.busy)
        return block;
    ff_thread.busy = true;
    int saved = errno;
    enum ff_link link = ff_connect();
    if (link == FF_LINK_DOWN) {
        ff_thread.budget = UINT64_MAX;
    } else if (link == FF_LINK_UP && is_due(size)) {
        ff_thread.budget = draw_budget();
        if (block)
            report(block, size, kind, caller);
    }
    errno = saved;
    ff_thread.busy = false;
    return block;
}

bool ff_is_seen(void *(*function)(size_t, size_t, const void *), size_t alignment, void **block)
{
    uint64_t budget = ff_thread.budget;
    ff_thread.budget = UINT64_MAX;
    *block = function(alignment, alignment, &budget);
    bool seen = ff_thread.budget != UINT64_MAX;
    ff_thread.budget = budget;
    return seen;
}

/* Children would otherwise all sample at the same bytes. */
static void reseed(void)
{
    ff_thread.budget = ff_thread.random = 0;
}

static void check_for_own_malloc(void)
{
    void *block, *first = dlsym(RTLD_DEFAULT, "malloc");
    void (*release)(void *) = dlsym(RTLD_DEFAULT, "free");
    if (!first || !release)
        return;
    /* Comparing the function's address is not enough: in a non-PIE program it is that of a PLT
     * stub. */
    if (!ff_is_seen(first, 1, &block) && !atomic_exchange(&ff_shared->bypassed, true))
        prctl(PR_GET_NAME, ff_shared->bypassed_by);
    release(block);
}

__attribute__((constructor)) static void start(void)
{
    int saved = errno;
    ff_find_allocator();
    if (ff_connect() == FF_LINK_UP) {
        pthread_atfork(NULL, NULL, reseed);
        check_for_own_malloc();
    }
    errno = saved;
}
