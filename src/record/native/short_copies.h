/* Has the kernel copy less of each stack, while the target's stacks are shallow.
 *
 * A copy ends at the first page that cannot be read. Where other memory follows a thread's stack,
 * as it does a JVM's main thread's, it takes the whole 64 KB, which doubles the cost of a sample.
 * An event's size is fixed, so a second clock with a shorter copy takes the place of the first. The
 * first stack that does not fit brings that one back for good. */
#ifndef FF_RECORD_NATIVE_SHORT_COPIES_H
#define FF_RECORD_NATIVE_SHORT_COPIES_H

#include "base/clock.h"
#include "record/native/perf_events.h"

/* Set `native` and `events`, and zero the rest. */
struct ff_short_copies {
    struct ff_native *native;
    struct ff_perf_events *events;
    enum {
        FF_COPIES_LEARNING,
        FF_COPIES_OPENED,
        FF_COPIES_STARTING,
        FF_COPIES_SHORT,
        FF_COPIES_ENDING,
        FF_COPIES_LONG,
    } stage;
    /* Of the samples since the last deep one. */
    uint32_t samples, deepest;
    uint64_t copied;

    uint32_t size;
    bool outgrown, forked;
    int64_t since, until; /* when the short clock's samples count; 0 if that is yet to come */
};

/* Samples are read this often meanwhile, so that few are cut before a deep one is noticed. */
#define FF_SHORT_COPY_DELAY (10 * FF_MILLISECOND)

static inline bool ff_short_copies_in_use(const struct ff_short_copies *copies)
{
    return copies->stage == FF_COPIES_STARTING || copies->stage == FF_COPIES_SHORT;
}

/* Both clocks run while they change places. False for a sample of the one that does not count. */
bool ff_short_copies_counts(const struct ff_short_copies *copies, uint64_t event_id, int64_t time);
/* Call it for each sample of the clock, with the size of its copy and where that led. */
void ff_short_copies_learn(struct ff_short_copies *copies, size_t copied,
                           struct ff_stacks_place place);
/* Call it after each batch of records, with `forked` set if that told of a new thread. */
void ff_short_copies_adjust(struct ff_short_copies *copies, bool any_lost);

#endif
