/* Puts events in order of time, in a few bytes each. A trace may list its events in any order, so
 * none can be used before the last is seen. They are sorted in batches, each batch is kept as
 * differences in varints, and the batches are merged as they are read back. */
#ifndef FF_READ_TRACE_SORTER_H
#define FF_READ_TRACE_SORTER_H

#include "base/array.h"
#include "base/buf.h"

/* They come back by `time`, then the longer first, then in the order in which they were added. */
struct ff_timed {
    int64_t time, length; /* `length` is not negative */
    uint32_t tag;
    uint32_t arrival; /* the sorter's own */
};

/* The events of one thread, say. A zeroed list is empty, and it must not move once it is used. */
struct ff_timed_list {
    FF_ARRAY(struct ff_timed) batch;
    FF_ARRAY(struct ff_packed_batch *) packed;
    uint64_t count;
};

/* Limits the unpacked events of all lists together. A zeroed sorter is ready. */
struct ff_sorter {
    FF_ARRAY(struct ff_timed_list *) unpacked;
    size_t count;
    struct ff_buf scratch;
    bool failed; /* memory ran out */
};

void ff_sorter_add(struct ff_sorter *sorter, struct ff_timed_list *list, struct ff_timed event);
/* Gives `visit` each event of the list, and empties it. `visit` may add to other lists. */
void ff_sorter_drain(struct ff_sorter *sorter, struct ff_timed_list *list,
                     void (*visit)(void *context, struct ff_timed event), void *context);
void ff_timed_list_free(struct ff_timed_list *list);
void ff_sorter_free(struct ff_sorter *sorter);

#endif
