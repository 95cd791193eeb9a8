#include "record/alloc/channel.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/shm.h>

#include "base/array.h"
#include "base/clock.h"

/* Only the pages that are written take memory. */
enum { MAX_BYTES = 512 << 20, ALIGNMENT = _Alignof(struct ff_malloc_message) };

bool ff_malloc_channel_open(struct ff_malloc_channel *channel, uint64_t interval, size_t stack_size,
                            bool live, struct ff_error *err)
{
    size_t payload = FF_MAX(stack_size, (size_t)FF_MALLOC_MIN_PAYLOAD);
    payload = (payload + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    size_t slots = FF_MIN(MAX_BYTES / payload, (size_t)FF_MALLOC_MAX_SLOTS) / 64 * 64;
    channel->settings = (struct ff_malloc_settings){.token = (uint64_t)ff_now(CLOCK_REALTIME),
                                                    .interval = interval,
                                                    .slots = (uint32_t)slots,
                                                    .payload = (uint32_t)payload,
                                                    .stack_size = (uint32_t)stack_size,
                                                    .live = live};
    int id = shmget(IPC_PRIVATE, ff_malloc_slot_offset(&channel->settings, slots),
                    IPC_CREAT | SHM_NORESERVE | 0600);
    if (id < 0)
        return ff_fail_errno(err, "cannot make shared memory for the samples (see `ipcs -lm`)");
    void *memory = shmat(id, NULL, 0);
    bool ok = memory != (void *)-1 ||
              ff_fail_errno(err, "cannot map shared memory for the samples (see `ulimit -v`)");
    /* Linux lets others attach it for as long as anyone has it. */
    shmctl(id, IPC_RMID, NULL);
    if (!ok)
        return false;
    channel->shared = memory;
    channel->shared->settings = channel->settings;
    snprintf(channel->address, sizeof channel->address, "%d:%" PRIu64, id, channel->settings.token);
    return true;
}

static const struct ff_malloc_message *message_in(const struct ff_malloc_channel *channel,
                                                  size_t slot)
{
    return (const void *)((char *)channel->shared +
                          ff_malloc_slot_offset(&channel->settings, slot));
}

static int by_sequence(const void *a, const void *b, void *context)
{
    (void)context;
    const struct ff_malloc_arrival *x = a, *y = b;
    return (x->sequence > y->sequence) - (x->sequence < y->sequence);
}

size_t ff_malloc_channel_read(struct ff_malloc_channel *channel,
                              void (*take)(void *context, const struct ff_malloc_message *message,
                                           struct ff_span payload),
                              void *context)
{
    struct ff_malloc_shared *shared = channel->shared;
    /* A message numbered during the search may depend on one in a slot that was already passed. */
    uint64_t end = shared->sequence;
    size_t count = 0;
    for (size_t word = 0; word < channel->settings.slots / 64; word++)
        for (uint64_t bits = shared->ready[word]; bits; bits &= bits - 1) {
            size_t slot = word * 64 + (size_t)__builtin_ctzll(bits);
            uint64_t sequence = message_in(channel, slot)->sequence;
            if (sequence < end)
                channel->arrivals[count++] = (struct ff_malloc_arrival){sequence, slot};
        }
    ff_sort(channel->arrivals, count, sizeof *channel->arrivals, by_sequence, NULL);
    for (size_t i = 0; i < count; i++) {
        size_t slot = channel->arrivals[i].slot;
        const struct ff_malloc_message *original = message_in(channel, slot);
        struct ff_malloc_message message = *original;
        if (message.kind < FF_MALLOC_KINDS && message.length <= channel->settings.payload)
            take(context, &message, (struct ff_span){(const char *)(original + 1), message.length});
        else
            shared->lost++;
        uint64_t others = ~(UINT64_C(1) << slot % 64);
        shared->ready[slot / 64] &= others;
        shared->taken[slot / 64] &= others;
    }
    return count;
}

void ff_malloc_channel_close(struct ff_malloc_channel *channel)
{
    if (!channel->shared)
        return;
    channel->shared->closed = true;
    shmdt(channel->shared);
    channel->shared = NULL;
}
