/* The recorder's end of the memory in malloc_wire.h. */
#ifndef FF_RECORD_ALLOC_CHANNEL_H
#define FF_RECORD_ALLOC_CHANNEL_H

#include "base/error.h"
#include "base/span.h"
#include "record/alloc/wire.h"

/* A zeroed channel can be closed. */
struct ff_malloc_channel {
    struct ff_malloc_shared *shared;
    struct ff_malloc_settings settings; /* a copy that a program's stray write cannot reach */
    char address[40];                   /* the value for FF_MALLOC_VARIABLE */
    struct ff_malloc_arrival {
        uint64_t sequence;
        size_t slot;
    } arrivals[FF_MALLOC_MAX_SLOTS];
};

bool ff_malloc_channel_open(struct ff_malloc_channel *channel, uint64_t interval, size_t stack_size,
                            bool live, struct ff_error *err);
/* Hands over the messages that are there, each after those that its sender could know of. Returns
 * how many there were. */
size_t ff_malloc_channel_read(struct ff_malloc_channel *channel,
                              void (*take)(void *context, const struct ff_malloc_message *message,
                                           struct ff_span payload),
                              void *context);
void ff_malloc_channel_close(struct ff_malloc_channel *channel);

static inline bool ff_malloc_is_live(const struct ff_malloc_channel *channel, uint32_t ticket)
{
    return channel->shared->cells[ticket % FF_MALLOC_CELLS] == ticket;
}

#endif
