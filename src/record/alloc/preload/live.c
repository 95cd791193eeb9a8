/* Finds a sampled block's ticket from its address. A fork starts with an empty table: what it
 * frees of its parent's blocks are only copies. */
#include <errno.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "record/alloc/preload/preload.h"

/* A jump that gets past a long run of cells in use. */
enum { LEAP = 40503, TRIES = 64, SPINS = 200 };

struct table {
    struct bucket {
        atomic_bool locked;
        uint32_t first; /* a ticket */
    } buckets[1 << FF_BUCKET_BITS];
    struct entry {
        const void *block;
        uint32_t next;
    } entries[FF_MALLOC_CELLS];
};

bool ff_tracking;
_Atomic uint64_t ff_occupied[(1 << FF_BUCKET_BITS) / 64];
static struct table *table;

bool ff_start_tracking(void)
{
    table = ff_map_private(sizeof *table);
    ff_tracking = table != NULL;
    return ff_tracking;
}

uint32_t ff_new_ticket(void)
{
    for (unsigned i = 0; i < TRIES; i++) {
        uint32_t ticket = atomic_fetch_add(&ff_shared->tickets, i ? LEAP : 1), unused = 0;
        if (ticket && atomic_compare_exchange_strong(&ff_shared->cells[ticket % FF_MALLOC_CELLS],
                                                     &unused, ticket))
            return ticket;
    }
    return 0;
}

/* What is freed after the recording's end was still in use then. */
void ff_release_ticket(uint32_t ticket)
{
    if (ticket && !ff_shared->closed)
        atomic_store_explicit(&ff_shared->cells[ticket % FF_MALLOC_CELLS], 0, memory_order_release);
}

/* It sleeps rather than yields, in case the holder has a lower real-time priority. */
static struct bucket *lock(uint32_t index)
{
    struct bucket *bucket = &table->buckets[index];
    for (unsigned spins = 0; atomic_exchange(&bucket->locked, true); spins++)
        if (spins >= SPINS) {
            int saved = errno;
            syscall(SYS_nanosleep, &(struct timespec){0, 1000}, NULL);
            errno = saved;
        }
    return bucket;
}

static void unlock(struct bucket *bucket)
{
    atomic_store_explicit(&bucket->locked, false, memory_order_release);
}

static uint32_t take_out(struct bucket *bucket, const void *block)
{
    for (uint32_t *link = &bucket->first, ticket; (ticket = *link);) {
        struct entry *entry = &table->entries[ticket % FF_MALLOC_CELLS];
        if (entry->block == block) {
            *link = entry->next;
            return ticket;
        }
        link = &entry->next;
    }
    return 0;
}

void ff_track(const void *block, uint32_t ticket)
{
    if (!ticket)
        return;
    uint32_t index = ff_bucket_of(block);
    struct bucket *bucket = lock(index);
    /* An earlier block at this address was freed in a way that we do not see. */
    ff_release_ticket(take_out(bucket, block));
    table->entries[ticket % FF_MALLOC_CELLS] = (struct entry){block, bucket->first};
    bucket->first = ticket;
    ff_occupied[index / 64] |= UINT64_C(1) << index % 64;
    unlock(bucket);
}

uint32_t ff_untrack(const void *block)
{
    uint32_t index = ff_bucket_of(block);
    struct bucket *bucket = lock(index);
    uint32_t ticket = take_out(bucket, block);
    if (!bucket->first)
        ff_occupied[index / 64] &= ~(UINT64_C(1) << index % 64);
    unlock(bucket);
    return ticket;
}
