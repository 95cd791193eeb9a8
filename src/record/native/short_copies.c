#include "record/native/short_copies.h"

/* At lower rates the copy costs little, and a change of depth is noticed late. */
#define MAX_PERIOD (2 * FF_MILLISECOND)
enum {
    SAMPLES_TO_LEARN = 500,
    HEADROOM = 2, /* a short copy is this many times the deepest stack so far */
    MIN_SIZE =
        16 << 10, /* a first call of a function, or the loading of a class, takes much of it */
    MAX_SIZE = 32 << 10,
    MIN_SAVING = 16 << 10, /* on average */
    MAX_DESCRIPTORS = 4096,
};

bool ff_short_copies_counts(const struct ff_short_copies *copies, uint64_t event_id, int64_t time)
{
    if (!copies->since)
        return true;
    bool short_time = time >= copies->since && (!copies->until || time < copies->until);
    return short_time == ff_perf_events_is_short(copies->events, event_id);
}

static void learn_afresh(struct ff_short_copies *copies)
{
    copies->samples = copies->deepest = 0;
    copies->copied = 0;
}

void ff_short_copies_learn(struct ff_short_copies *copies, size_t copied,
                           struct ff_stacks_place place)
{
    if (copies->stage != FF_COPIES_LEARNING) {
        copies->outgrown |= place.truncated || place.depth > copies->size;
    } else if (place.truncated || place.depth > MAX_SIZE / HEADROOM) {
        learn_afresh(copies);
    } else {
        copies->samples++;
        copies->deepest = FF_MAX(copies->deepest, place.depth);
        copies->copied += copied;
    }
}

static bool is_worthwhile(const struct ff_short_copies *copies)
{
    const struct ff_native *native = copies->native;
    return native->recording->pid && !native->recording->options.stack_size &&
           native->period <= MAX_PERIOD && !copies->events->latecomers.count &&
           native->tasks.all.count * copies->events->rings.all.count <= MAX_DESCRIPTORS &&
           copies->copied / copies->samples >= copies->size + MIN_SAVING;
}

static void open_if_worthwhile(struct ff_short_copies *copies)
{
    copies->size = FF_MAX(copies->deepest * HEADROOM, MIN_SIZE);
    copies->outgrown = false;
    if (is_worthwhile(copies))
        copies->stage = ff_perf_events_open_short(copies->events, copies->native, copies->size)
                            ? FF_COPIES_OPENED
                            : FF_COPIES_LONG;
    learn_afresh(copies);
}

/* A thread reports its CPU time at exit only through the clocks that it inherited and still has. */
static void stop_counting_at_exit(struct ff_tasks *tasks)
{
    for (size_t i = 0; i < tasks->all.count; i++)
        tasks->all.items[i].counts_from_birth = false;
}

/* A thread that is born during a switch may miss it, so each is made again after the next batch. */
void ff_short_copies_adjust(struct ff_short_copies *copies, bool any_lost)
{
    struct ff_perf_events *events = copies->events;
    switch (copies->stage) {
    case FF_COPIES_LEARNING:
        /* A lost record may have told of a thread. */
        if (copies->samples >= SAMPLES_TO_LEARN && !any_lost)
            open_if_worthwhile(copies);
        break;
    case FF_COPIES_OPENED:
        /* A thread that was born meanwhile may lack the new clock. */
        if (copies->forked || copies->outgrown || any_lost) {
            ff_perf_events_close_short(events);
            copies->stage = FF_COPIES_LEARNING;
            break;
        }
        stop_counting_at_exit(&copies->native->tasks);
        copies->since = ff_perf_events_switch(events, true);
        copies->stage = FF_COPIES_STARTING;
        break;
    case FF_COPIES_STARTING:
    case FF_COPIES_SHORT:
        if (copies->outgrown)
            copies->until = ff_perf_events_switch(events, false);
        else if (copies->stage == FF_COPIES_STARTING)
            ff_perf_events_switch(events, true);
        copies->stage = copies->outgrown ? FF_COPIES_ENDING : FF_COPIES_SHORT;
        break;
    case FF_COPIES_ENDING:
        ff_perf_events_switch(events, false);
        stop_counting_at_exit(&copies->native->tasks);
        ff_perf_events_close_short(events);
        copies->stage = FF_COPIES_LONG;
        break;
    case FF_COPIES_LONG:
        break;
    }
    copies->forked = false;
}
