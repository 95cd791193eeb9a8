/* The samples in a trace: V8's CPU profiles, which come in chunks, and the format's own `samples`
 * and `stackFrames`. Both name the nodes of a call tree, which may be described later. */
#include "base/clock.h"
#include "codec/protobuf.h"
#include "filters/read/json/v8.h"
#include "filters/read/trace/trace.h"

/* The owner of the nodes in stackFrames. Those of a V8 profile belong to its place in `series`. */
#define STACK_FRAMES UINT64_MAX

struct node {
    uint32_t parent;   /* or FF_NONE */
    ff_frame_id frame; /* 0 until it is described; FF_NONE for V8's root */
    ff_node_id stack;  /* FF_NONE until it is found */
};

/* Each sample's time counts from the one before, so chunks must be put in order first. */
struct chunk {
    uint32_t series;
    int64_t time;
    size_t offset, size; /* in `packed`: a node and a time for each sample */
};

/* The samples of one thread by one profiler. */
struct series {
    struct ff_trace_thread *thread;
    bool started;
    int64_t clock;
    struct ff_timed_list samples;
};

struct ff_trace_samples {
    FF_ARRAY(struct node) nodes;
    FF_ARRAY(struct chunk) chunks;
    FF_ARRAY(struct series *) series;
    struct ff_map node_places, series_places;
    struct ff_buf packed;
    FF_ARRAY(uint32_t) path; /* also the nodes of the chunk being read */
    uint64_t undescribed;
};

static struct ff_trace_samples *samples_of(struct ff_trace *trace)
{
    if (!trace->samples)
        trace->samples = calloc(1, sizeof *trace->samples);
    ff_profile_allocated(trace->profile, trace->samples);
    return trace->samples;
}

/* FF_NONE if memory ran out, as for the next. */
static uint32_t node_for(struct ff_trace *trace, uint64_t owner, uint64_t id)
{
    struct ff_trace_samples *all = trace->samples;
    uint32_t place = ff_map_get(&all->node_places, owner, id);
    if (place != FF_NONE)
        return place;
    place = (uint32_t)all->nodes.count;
    bool added = FF_PUSH(all->nodes, (struct node){FF_NONE, 0, FF_NONE}) &&
                 ff_map_put(&all->node_places, owner, id, place);
    return ff_profile_allocated(trace->profile, added) ? place : FF_NONE;
}

static uint32_t add_series(struct ff_trace *trace, struct ff_trace_thread *thread)
{
    struct series *series = calloc(1, sizeof *series);
    if (!series || !FF_PUSH(trace->samples->series, series)) {
        ff_profile_allocated(trace->profile, false);
        free(series);
        return FF_NONE;
    }
    series->thread = thread;
    return (uint32_t)trace->samples->series.count - 1;
}

static void set_parent(struct ff_trace *trace, uint32_t child, uint32_t parent)
{
    if (child != FF_NONE)
        trace->samples->nodes.items[child].parent = parent;
}

static void read_node(struct ff_trace *trace, struct ff_json *json, uint32_t series)
{
    uint32_t place = FF_NONE, parent = FF_NONE;
    ff_frame_id frame = 0;
    const char *children = NULL;
    for (bool more = ff_json_enter(json, '{'); more; more = ff_json_more(json, '}')) {
        struct ff_span key = ff_json_key(json);
        if (ff_span_is(key, "id"))
            place = node_for(trace, series, (uint64_t)ff_json_integer(json));
        else if (ff_span_is(key, "parent"))
            parent = node_for(trace, series, (uint64_t)ff_json_integer(json));
        else if (ff_span_is(key, "callFrame"))
            frame = ff_v8_frame(json, trace->profile);
        else if (ff_span_is(key, "children"))
            children = ff_json_skip(json);
        else
            ff_json_skip(json);
    }
    if (place == FF_NONE)
        return;
    trace->samples->nodes.items[place].frame = frame;
    if (parent != FF_NONE)
        set_parent(trace, place, parent);
    const char *after = json->at;
    for (bool more = ff_json_seek(json, children) && ff_json_enter(json, '['); more;
         more = ff_json_more(json, ']'))
        set_parent(trace, node_for(trace, series, (uint64_t)ff_json_integer(json)), place);
    ff_json_seek(json, after);
}

/* The members stand in args.data or in its cpuProfile, depending on the version. */
static const char *read_members(struct ff_trace *trace, struct ff_json *json, uint32_t place,
                                bool outer)
{
    struct ff_trace_samples *all = trace->samples;
    struct series *series = all->series.items[place];
    const char *deltas = NULL;
    for (bool more = ff_json_enter(json, '{'); more; more = ff_json_more(json, '}')) {
        struct ff_span key = ff_json_key(json);
        if (outer && ff_span_is(key, "cpuProfile")) {
            const char *inner = read_members(trace, json, place, false);
            deltas = inner ? inner : deltas;
        } else if (ff_span_is(key, "startTime")) {
            series->clock = ff_json_scaled(json, FF_MICROSECOND);
            series->started = true;
        } else if (ff_span_is(key, "timeDeltas")) {
            deltas = ff_json_skip(json);
        } else if (ff_span_is(key, "nodes")) {
            for (bool next = ff_json_enter(json, '['); next; next = ff_json_more(json, ']'))
                read_node(trace, json, place);
        } else if (ff_span_is(key, "samples")) {
            for (bool next = ff_json_enter(json, '['); next; next = ff_json_more(json, ']')) {
                uint32_t node = node_for(trace, place, (uint64_t)ff_json_integer(json));
                ff_profile_allocated(trace->profile, FF_PUSH(all->path, node));
            }
        } else {
            ff_json_skip(json);
        }
    }
    return deltas;
}

void ff_trace_read_chunk(struct ff_trace *trace, struct ff_json *json, struct ff_trace_chunk chunk)
{
    struct ff_trace_samples *all = samples_of(trace);
    if (!all)
        return;
    uint64_t process = chunk.thread->process->id;
    uint32_t place = ff_map_get(&all->series_places, process, chunk.id);
    if (place == FF_NONE) {
        place = add_series(trace, chunk.thread);
        if (place == FF_NONE ||
            !ff_profile_allocated(trace->profile,
                                  ff_map_put(&all->series_places, process, chunk.id, place)))
            return;
    }
    struct series *series = all->series.items[place];
    if (chunk.starts) {
        series->thread = chunk.thread;
        series->clock = chunk.time;
        series->started = true;
    }
    all->path.count = 0;
    const char *deltas = read_members(trace, json, place, true);
    struct chunk kept = {place, chunk.time, all->packed.len, 0};
    size_t count = 0;
    for (bool more = ff_json_seek(json, deltas) && ff_json_enter(json, '[');
         more && count < all->path.count; more = ff_json_more(json, ']')) {
        ff_pb_put_varint(&all->packed, all->path.items[count++]);
        ff_pb_put_varint(&all->packed, (uint64_t)ff_json_scaled(json, FF_MICROSECOND));
    }
    if (count < all->path.count)
        ff_json_fault(json, "there are fewer timeDeltas than samples");
    kept.size = all->packed.len - kept.offset;
    ff_profile_allocated(trace->profile,
                         !all->packed.failed && (!count || FF_PUSH(all->chunks, kept)));
}

static uint32_t stack_frame(struct ff_trace *trace, struct ff_span id)
{
    return node_for(trace, STACK_FRAMES, ff_hash(id.ptr, id.len));
}

void ff_trace_read_stack_frame(struct ff_trace *trace, struct ff_json *json, struct ff_span id)
{
    uint32_t place = samples_of(trace) ? stack_frame(trace, id) : FF_NONE;
    if (place == FF_NONE)
        return;
    for (bool more = ff_json_enter(json, '{'); more; more = ff_json_more(json, '}')) {
        struct ff_span key = ff_json_key(json);
        if (ff_span_is(key, "name"))
            trace->samples->nodes.items[place].frame =
                ff_named_frame(trace->profile, ff_json_string(json), FF_KIND_UNKNOWN);
        else if (ff_span_is(key, "parent") && ff_json_peek(json) != 'n')
            set_parent(trace, place, stack_frame(trace, ff_json_raw_value(json)));
        else
            ff_json_skip(json);
    }
}

static void add_to_series(struct ff_trace *trace, struct series *series, int64_t time,
                          uint32_t node)
{
    ff_timeline_include(&trace->extent, time);
    ff_sorter_add(&trace->sorter, &series->samples, (struct ff_timed){.time = time, .tag = node});
}

void ff_trace_note_sample(struct ff_trace *trace, struct ff_trace_thread *thread, int64_t time,
                          struct ff_span id)
{
    if (!samples_of(trace))
        return;
    if (!thread->sampled)
        thread->sampled = add_series(trace, thread) + 1;
    uint32_t place = thread->sampled - 1;
    if (place < trace->samples->series.count)
        add_to_series(trace, trace->samples->series.items[place], time, stack_frame(trace, id));
}

static int compare_chunks(const void *a, const void *b, void *context)
{
    (void)context;
    const struct chunk *x = a, *y = b;
    return x->time != y->time ? FF_ORDER(x->time, y->time) : FF_ORDER(x->offset, y->offset);
}

void ff_trace_time_samples(struct ff_trace *trace)
{
    struct ff_trace_samples *all = trace->samples;
    if (!all)
        return;
    ff_sort(all->chunks.items, all->chunks.count, sizeof(struct chunk), compare_chunks, NULL);
    for (size_t i = 0; i < all->chunks.count && !trace->profile->failure; i++) {
        const struct chunk *chunk = &all->chunks.items[i];
        struct series *series = all->series.items[chunk->series];
        /* A ring buffer can lose the Profile event. */
        series->clock = series->started ? series->clock : chunk->time;
        series->started = true;
        struct ff_cursor rest =
            ff_cursor_over((struct ff_span){all->packed.data + chunk->offset, chunk->size});
        while (ff_cursor_left(&rest)) {
            uint32_t node = (uint32_t)ff_pb_varint(&rest);
            if (__builtin_add_overflow(series->clock, (int64_t)ff_pb_varint(&rest),
                                       &series->clock) ||
                series->clock > FF_TRACE_MAX_TIME || series->clock < -FF_TRACE_MAX_TIME) {
                trace->profile->failure = "a sample's time passes the limit of 97 years";
                return;
            }
            add_to_series(trace, series, series->clock, node);
        }
    }
}

static ff_node_id stack_of(struct ff_trace *trace, uint32_t place)
{
    struct ff_trace_samples *all = trace->samples;
    struct node *nodes = all->nodes.items;
    all->path.count = 0;
    for (; place != FF_NONE && nodes[place].stack == FF_NONE; place = nodes[place].parent) {
        if (all->path.count == all->nodes.count)
            trace->profile->failure = "a sample's frame is among its own callers";
        if (trace->profile->failure ||
            !ff_profile_allocated(trace->profile, FF_PUSH(all->path, place)))
            return FF_ROOT;
    }
    ff_node_id stack = place == FF_NONE ? FF_ROOT : nodes[place].stack;
    while (all->path.count) {
        struct node *node = &nodes[all->path.items[--all->path.count]];
        if (!node->frame) {
            node->frame = ff_named_frame(trace->profile, FF_SPAN("[unknown]"), FF_KIND_SYNTHETIC);
            all->undescribed++;
        }
        stack = node->stack =
            node->frame == FF_NONE ? stack : ff_child(trace->profile, stack, node->frame);
    }
    return stack;
}

struct sweep {
    struct ff_trace *trace;
    ff_labels_id labels;
    ff_column_id column;
    int64_t first, count;
    struct ff_timed last;
};

static void add_last(struct sweep *s, int64_t length)
{
    struct ff_profile *profile = s->trace->profile;
    ff_add_at(profile, ff_row(profile, stack_of(s->trace, s->last.tag), s->labels, s->column),
              ff_value_of((uint64_t)length), 1, s->last.time + s->trace->shift);
}

static void sweep_sample(void *context, struct ff_timed sample)
{
    struct sweep *s = context;
    if (s->count++)
        add_last(s, sample.time - s->last.time);
    else
        s->first = sample.time;
    s->last = sample;
}

/* As in a .cpuprofile, a sample lasts until the next, and the last as long as the average. */
void ff_trace_add_samples(struct ff_trace *trace)
{
    struct ff_trace_samples *all = trace->samples;
    for (size_t i = 0; all && i < all->series.count; i++) {
        struct series *series = all->series.items[i];
        if (!series->samples.count)
            continue;
        struct sweep s = {trace, ff_trace_labels(trace, series->thread),
                          .column = ff_column(trace->profile, FF_SPAN("cpu"), "nanoseconds", true)};
        ff_sorter_drain(&trace->sorter, &series->samples, sweep_sample, &s);
        if (s.count)
            add_last(&s, s.count > 1 ? (s.last.time - s.first) / (s.count - 1) : FF_MILLISECOND);
    }
    if (all && all->undescribed)
        ff_warn(trace->read->diag,
                "%s: the trace does not describe %ju frame%s of its samples, shown as [unknown]",
                trace->read->source->name, (uintmax_t)all->undescribed,
                ff_plural(all->undescribed));
}

void ff_trace_free_samples(struct ff_trace *trace)
{
    struct ff_trace_samples *all = trace->samples;
    if (!all)
        return;
    for (size_t i = 0; i < all->series.count; i++) {
        ff_timed_list_free(&all->series.items[i]->samples);
        free(all->series.items[i]);
    }
    free(all->series.items);
    free(all->nodes.items);
    free(all->chunks.items);
    free(all->path.items);
    ff_map_free(&all->node_places);
    ff_map_free(&all->series_places);
    ff_buf_free(&all->packed);
    free(all);
}
