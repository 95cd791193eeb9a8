/* Asynchronous events belong to no thread. Those with one category and id are an operation, within
 * which they nest; operations run side by side. */
#include "filters/read/trace/trace.h"

enum { MAX_SEARCH = 64, MIN_TO_TIDY = 1024 };

struct operation {
    int64_t key, since;
    ff_node_id node; /* FF_ROOT once it is over */
};

struct sweep {
    struct ff_trace *trace;
    ff_labels_id labels;
    FF_ARRAY(struct operation) operations;
    struct ff_map places; /* by key */
    size_t tidy_at;
};

static void advance_to(struct sweep *s, struct operation *operation, int64_t time)
{
    struct ff_profile *profile = s->trace->profile;
    if (operation->node && time > operation->since) {
        ff_column_id column = ff_column(profile, FF_SPAN("async"), "nanoseconds", false);
        ff_trace_add_time(s->trace, ff_row(profile, operation->node, s->labels, column),
                          operation->since, time);
    }
    operation->since = time;
}

static bool append(struct sweep *s, struct operation operation)
{
    return ff_profile_allocated(
        s->trace->profile,
        FF_PUSH(s->operations, operation) &&
            ff_map_put(&s->places, (uint64_t)operation.key, 0, (uint32_t)s->operations.count - 1));
}

static void forget_finished(struct sweep *s)
{
    size_t count = s->operations.count;
    s->operations.count = 0;
    ff_map_free(&s->places);
    s->places = (struct ff_map){0};
    for (size_t i = 0; i < count; i++)
        if (s->operations.items[i].node)
            append(s, s->operations.items[i]);
    s->tidy_at = 2 * s->operations.count + MIN_TO_TIDY;
}

/* The stack without its innermost frame of that name. What began within that goes on. */
static ff_node_id without(struct sweep *s, ff_node_id stack, ff_frame_id frame)
{
    struct ff_profile *profile = s->trace->profile;
    ff_frame_id within[MAX_SEARCH];
    size_t count = 0;
    for (ff_node_id id = stack; id && count < MAX_SEARCH;) {
        struct ff_node node = profile->nodes.items[id];
        if (ff_trace_names_match(s->trace, node.frame, frame))
            return ff_stack_from_leaf(profile, node.parent, within, count);
        within[count++] = node.frame;
        id = node.parent;
    }
    s->trace->unbegun++;
    return stack;
}

static void sweep_mark(void *context, struct ff_timed mark)
{
    struct sweep *s = context;
    if (s->operations.count >= s->tidy_at)
        forget_finished(s);
    uint32_t place = ff_map_get(&s->places, (uint64_t)mark.length, 0);
    if (place == FF_NONE) {
        place = (uint32_t)s->operations.count;
        if (!append(s, (struct operation){.key = mark.length}))
            return;
    }
    struct operation *operation = &s->operations.items[place];
    advance_to(s, operation, mark.time);
    operation->node = mark.tag & FF_TRACE_END
                          ? without(s, operation->node, mark.tag / 2)
                          : ff_child(s->trace->profile, operation->node, mark.tag / 2);
}

void ff_trace_add_async(struct ff_trace *trace, struct ff_trace_thread *process)
{
    if (!process->marks.count)
        return;
    struct sweep s = {trace, ff_trace_labels(trace, process), .tidy_at = MIN_TO_TIDY};
    ff_sorter_drain(&trace->sorter, &process->marks, sweep_mark, &s);
    for (size_t i = 0; i < s.operations.count; i++) {
        trace->unended += s.operations.items[i].node != FF_ROOT;
        advance_to(&s, &s.operations.items[i], trace->extent.end);
    }
    free(s.operations.items);
    ff_map_free(&s.places);
}
