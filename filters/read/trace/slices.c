/* A thread's events as stacks. Begin and end events are paired into slices, like those of complete
 * events. Then every moment goes to the stack of slices that cover it. */
#include "base/clock.h"
#include "filters/read/trace/trace.h"

/* These keep the work for one event bounded. */
enum { MAX_SEARCH = 64, MAX_OVERLAPPING = 64 };

struct pairing {
    struct ff_trace *trace;
    struct ff_trace_thread *thread;
    bool balanced; /* the thread has as many end events as begin events */
    FF_ARRAY(struct ff_timed) open;
    /* End events that match nothing open. Their begin event may follow, with the same time. */
    ff_frame_id early[MAX_SEARCH];
    size_t early_count;
    int64_t now;
};

/* An open mark has this length. */
enum { UNENDED = -1 };

/* Of events that begin together, the inner ones are passed on first, whichever ends first. */
static void close_mark(struct pairing *p, size_t at, int64_t end)
{
    struct ff_timed *open = p->open.items;
    open[at].length = end - open[at].time;
    for (at++; at && open[at - 1].length != UNENDED; at--) {
        struct ff_timed slice = open[at - 1];
        if (at < p->open.count && open[at].time == slice.time)
            return;
        slice.tag |= FF_TRACE_PAIRED;
        if (slice.length)
            ff_sorter_add(&p->trace->sorter, &p->thread->slices, slice);
        memmove(&open[at - 1], &open[at], (p->open.count-- - at) * sizeof *open);
    }
}

/* The format does not ask that an end event repeat the name. So one of another name ends the
 * innermost event, unless the counts show that begin events were lost. */
static void settle_early_ends(struct pairing *p)
{
    for (; p->early_count; p->early_count--) {
        size_t at = p->open.count;
        while (at && p->open.count - at < MAX_SEARCH && p->open.items[at - 1].time == p->now)
            at--;
        if (p->balanced && at && p->open.items[at - 1].length == UNENDED)
            close_mark(p, at - 1, p->now);
        else
            p->trace->unbegun++;
    }
}

static void pair_mark(void *context, struct ff_timed mark)
{
    struct pairing *p = context;
    ff_frame_id frame = mark.tag / 2;
    if (mark.time != p->now || p->early_count == MAX_SEARCH)
        settle_early_ends(p);
    p->now = mark.time;
    if (mark.tag & FF_TRACE_END) {
        for (size_t at = p->open.count; at && p->open.count - at < MAX_SEARCH; at--) {
            const struct ff_timed *begin = &p->open.items[at - 1];
            if (begin->length == UNENDED && ff_trace_names_match(p->trace, begin->tag / 2, frame)) {
                close_mark(p, at - 1, mark.time);
                return;
            }
        }
        p->early[p->early_count++] = frame;
        return;
    }
    for (size_t i = 0; i < p->early_count; i++) {
        if (p->early[i] && ff_trace_names_match(p->trace, frame, p->early[i])) {
            p->early[i] = p->early[--p->early_count];
            return;
        }
    }
    mark.length = UNENDED;
    ff_profile_allocated(p->trace->profile, FF_PUSH(p->open, mark));
}

static void pair_marks(struct ff_trace *trace, struct ff_trace_thread *thread)
{
    struct pairing p = {trace, thread, .balanced = thread->marks.count == 2 * thread->ends};
    ff_sorter_drain(&trace->sorter, &thread->marks, pair_mark, &p);
    settle_early_ends(&p);
    for (; p.open.count; trace->unended++)
        close_mark(&p, p.open.count - 1, thread->extent.end);
    free(p.open.items);
}

struct open_slice {
    int64_t end;
    int64_t first_end;    /* the earliest of its own end and its callers' */
    uint32_t overlapping; /* how many of those slices outlast a caller */
    ff_frame_id frame;
    ff_node_id node;
    ff_row_id row;
};

struct sweep {
    struct ff_trace *trace;
    ff_labels_id labels;
    ff_column_id column;
    int64_t now;
    FF_ARRAY(struct open_slice) stack;
    FF_ARRAY(struct ff_timed) ties; /* slices with one start and one end */
};

/* The stack must have room. */
static void push(struct sweep *s, ff_frame_id frame, int64_t end)
{
    struct open_slice caller = {.first_end = INT64_MAX};
    if (s->stack.count)
        caller = s->stack.items[s->stack.count - 1];
    s->stack.items[s->stack.count++] =
        (struct open_slice){end,
                            FF_MIN(end, caller.first_end),
                            caller.overlapping + (end > caller.first_end),
                            frame,
                            ff_child(s->trace->profile, caller.node, frame),
                            FF_NONE};
}

/* Removes the slices that end now. Those that outlast them go on under the callers that are left.
 */
static void remove_ended(struct sweep *s)
{
    size_t count = s->stack.count;
    while (s->stack.count && s->stack.items[s->stack.count - 1].first_end <= s->now)
        s->stack.count--;
    for (size_t i = s->stack.count; i < count; i++)
        if (s->stack.items[i].end > s->now)
            push(s, s->stack.items[i].frame, s->stack.items[i].end);
}

static void advance_to(struct sweep *s, int64_t time)
{
    while (s->stack.count && s->now < time) {
        struct open_slice *top = &s->stack.items[s->stack.count - 1];
        int64_t until = FF_MIN(top->first_end, time);
        if (top->row == FF_NONE)
            top->row = ff_row(s->trace->profile, top->node, s->labels, s->column);
        ff_trace_add_time(s->trace, top->row, s->now, until);
        s->now = until;
        remove_ended(s);
    }
    s->now = time;
}

/* Producers round a start and a length apart, so a slice can stick out by one microsecond. */
static bool is_rounding(int64_t excess, int64_t length)
{
    return excess <= FF_MICROSECOND && excess * 10 <= length;
}

static void open_slice(struct sweep *s, struct ff_timed slice)
{
    int64_t end = slice.time + slice.length;
    advance_to(s, FF_MAX(slice.time, s->now));
    while (s->stack.count && end > s->stack.items[s->stack.count - 1].first_end) {
        const struct open_slice *top = &s->stack.items[s->stack.count - 1];
        if (is_rounding(top->first_end - slice.time, slice.length)) {
            advance_to(s, top->first_end);
        } else if (is_rounding(end - top->first_end, slice.length)) {
            end = top->first_end;
        } else if (top->overlapping == MAX_OVERLAPPING) {
            s->trace->cut_short++;
            end = top->first_end;
        } else {
            s->trace->overlapping++;
            break;
        }
    }
    if (end > s->now &&
        ff_profile_allocated(s->trace->profile, FF_RESERVE(s->stack, s->stack.count + 1)))
        push(s, slice.tag / 2, end);
}

/* Only the order of the file says which of two equal slices is the caller. Paired slices were
 * added last, and each after those within it. */
static void open_ties(struct sweep *s)
{
    size_t count = s->ties.count;
    while (count &&
           ((s->ties.items[count - 1].tag & FF_TRACE_PAIRED) || s->trace->callees_first > 0))
        open_slice(s, s->ties.items[--count]);
    for (size_t i = 0; i < count; i++)
        open_slice(s, s->ties.items[i]);
    s->ties.count = 0;
}

static void sweep_slice(void *context, struct ff_timed slice)
{
    struct sweep *s = context;
    const struct ff_timed *tie = s->ties.items;
    if (s->ties.count && (tie->time != slice.time || tie->length != slice.length))
        open_ties(s);
    ff_profile_allocated(s->trace->profile, FF_PUSH(s->ties, slice));
}

void ff_trace_add_slices(struct ff_trace *trace, struct ff_trace_thread *thread)
{
    pair_marks(trace, thread);
    if (!thread->slices.count)
        return;
    struct sweep s = {trace, ff_trace_labels(trace, thread),
                      ff_column(trace->profile, FF_SPAN("time"), "nanoseconds", false),
                      .now = INT64_MIN};
    ff_sorter_drain(&trace->sorter, &thread->slices, sweep_slice, &s);
    open_ties(&s);
    advance_to(&s, INT64_MAX);
    free(s.stack.items);
    free(s.ties.items);
}
