/* V8's .cpuprofile: a call tree, then for each sample a node and the time since the one before.
 * The older layout nests its nodes under "head", and gives each sample its own time. */
#include "base/clock.h"
#include "filters/read/json/v8.h"

struct node {
    int64_t id, hits;
    ff_frame_id frame;
    ff_node_id stack; /* FF_NONE until it is found */
    ff_row_id row;
    const char *place;
    uint32_t first_tick, tick_count; /* in `ticks` */
};

/* How many of a node's own samples fell on one line. V8 does not say which samples they were. */
struct tick {
    uint32_t line;
    int64_t samples, taken;
    ff_row_id row;
};

/* A nested node whose closing brace is still to come. */
struct open_node {
    uint32_t place;
    struct ff_frame frame;
};

struct reader {
    struct ff_json json;
    struct ff_profile *profile;
    FF_ARRAY(struct node) nodes;
    FF_ARRAY(int64_t) ids;
    FF_ARRAY(uint32_t) path;
    FF_ARRAY(struct tick) ticks;
    struct ff_map places;  /* by id */
    struct ff_map parents; /* by id: a place in `ids` */
    int64_t start, end;
    const char *samples, *deltas, *timestamps, *start_at, *end_at; /* places in the text */
    bool nested;
    FF_ARRAY(struct open_node) open;
    ff_column_id column;
};

/* Gives `child` the parent whose id is, or will be, at `slot` in `ids`. */
static void set_parent(struct reader *r, int64_t child, size_t slot)
{
    ff_profile_allocated(r->profile, ff_map_put(&r->parents, (uint64_t)child, 0, (uint32_t)slot));
}

static void read_ticks(struct reader *r, struct node *node)
{
    struct ff_json *json = &r->json;
    node->first_tick = (uint32_t)r->ticks.count;
    for (bool next = ff_json_enter(json, '['); next; next = ff_json_more(json, ']')) {
        int64_t line = 0, samples = 0;
        for (bool more = ff_json_enter(json, '{'); more; more = ff_json_more(json, '}')) {
            struct ff_span key = ff_json_key(json);
            if (ff_span_is(key, "line"))
                line = ff_json_integer(json);
            else if (ff_span_is(key, "ticks"))
                samples = ff_json_integer(json);
            else
                ff_json_skip(json);
        }
        if (line <= 0 || line > INT32_MAX || samples <= 0 || samples > INT32_MAX)
            continue;
        ff_profile_allocated(r->profile,
                             FF_PUSH(r->ticks, (struct tick){(uint32_t)line, samples, 0, FF_NONE}));
    }
    node->tick_count = (uint32_t)r->ticks.count - node->first_tick;
}

/* A node lists its children, or in profiles cut from a trace names its parent. */
static void read_node(struct reader *r)
{
    struct ff_json *json = &r->json;
    struct node node = {.stack = FF_NONE, .row = FF_NONE, .place = json->at};
    size_t slot = r->ids.count;
    int64_t parent = -1;
    for (bool more = ff_json_enter(json, '{'); more; more = ff_json_more(json, '}')) {
        struct ff_span key = ff_json_key(json);
        if (ff_span_is(key, "id"))
            node.id = ff_json_integer(json);
        else if (ff_span_is(key, "callFrame"))
            node.frame = ff_v8_frame(json, r->profile);
        else if (ff_span_is(key, "hitCount"))
            node.hits = ff_json_integer(json);
        else if (ff_span_is(key, "parent"))
            parent = ff_json_integer(json);
        else if (ff_span_is(key, "positionTicks") && (r->profile->wants & FF_WANT_LINE_TICKS))
            read_ticks(r, &node);
        else if (!ff_span_is(key, "children"))
            ff_json_skip(json);
        else
            for (bool next = ff_json_enter(json, '['); next; next = ff_json_more(json, ']'))
                set_parent(r, ff_json_integer(json), slot);
    }
    if (!node.frame)
        ff_json_fault(json, "a node has no callFrame");
    if (parent >= 0)
        set_parent(r, node.id, slot + 1);
    ff_profile_allocated(
        r->profile, FF_PUSH(r->ids, node.id) && FF_PUSH(r->ids, parent) &&
                        ff_map_put(&r->places, (uint64_t)node.id, 0, (uint32_t)r->nodes.count) &&
                        FF_PUSH(r->nodes, node));
}

/* A nested node's slot in `ids` is its place in `nodes`. */
static bool open_nested(void *context)
{
    struct reader *r = context;
    /* Files without samples need no ids, so each node starts with one that no file uses. */
    struct node node = {.id = INT64_MIN + (int64_t)r->nodes.count,
                        .stack = FF_NONE,
                        .row = FF_NONE,
                        .place = r->json.at};
    r->nested = true;
    return FF_PUSH(r->open, (struct open_node){.place = (uint32_t)r->nodes.count}) &&
           FF_PUSH(r->nodes, node) && FF_PUSH(r->ids, 0);
}

static void read_nested_member(void *context, struct ff_span key)
{
    struct reader *r = context;
    struct open_node *current = &r->open.items[r->open.count - 1];
    if (ff_span_is(key, "id"))
        r->nodes.items[current->place].id = ff_json_integer(&r->json);
    else if (ff_span_is(key, "hitCount"))
        r->nodes.items[current->place].hits = ff_json_integer(&r->json);
    else
        ff_v8_frame_member(&r->json, r->profile, key, 1, &current->frame);
}

static void close_nested(void *context)
{
    struct reader *r = context;
    struct open_node closed = r->open.items[--r->open.count];
    struct node *node = &r->nodes.items[closed.place];
    node->frame = ff_v8_finish_frame(r->profile, closed.frame);
    r->ids.items[closed.place] = node->id;
    if (ff_map_get(&r->places, (uint64_t)node->id, 0) != FF_NONE)
        ff_json_fault(&r->json, "two nodes have one id");
    ff_profile_allocated(r->profile, ff_map_put(&r->places, (uint64_t)node->id, 0, closed.place));
    if (r->open.count)
        set_parent(r, node->id, r->open.items[r->open.count - 1].place);
}

static void read_member(void *context, struct ff_span key)
{
    struct reader *r = context;
    struct ff_json *json = &r->json;
    if (ff_span_is(key, "startTime"))
        r->start_at = ff_json_skip(json);
    else if (ff_span_is(key, "endTime"))
        r->end_at = ff_json_skip(json);
    else if (ff_span_is(key, "samples"))
        r->samples = ff_json_skip(json);
    else if (ff_span_is(key, "timeDeltas"))
        r->deltas = ff_json_skip(json);
    else if (ff_span_is(key, "timestamps"))
        r->timestamps = ff_json_skip(json);
    else if (ff_span_is(key, "head") && !r->nodes.count)
        ff_v8_walk_tree(
            json, &(struct ff_v8_tree_visitor){open_nested, read_nested_member, close_nested}, r);
    else if (!ff_span_is(key, "nodes"))
        ff_json_skip(json);
    else
        for (bool more = ff_json_enter(json, '['); more; more = ff_json_more(json, ']'))
            read_node(r);
}

static ff_node_id stack_of(struct reader *r, uint32_t place)
{
    struct node *nodes = r->nodes.items;
    while (place != FF_NONE && nodes[place].stack == FF_NONE) {
        if (r->path.count == r->nodes.count) {
            r->json.at = nodes[place].place;
            ff_json_fault(&r->json, "this node is among its own callers");
        }
        if (!r->json.at || !ff_profile_allocated(r->profile, FF_PUSH(r->path, place)))
            return FF_ROOT;
        uint32_t slot = ff_map_get(&r->parents, (uint64_t)nodes[place].id, 0);
        place = slot == FF_NONE ? FF_NONE : ff_map_get(&r->places, (uint64_t)r->ids.items[slot], 0);
    }
    ff_node_id stack = place == FF_NONE ? FF_ROOT : nodes[place].stack;
    while (r->path.count) {
        struct node *node = &nodes[r->path.items[--r->path.count]];
        stack = node->stack =
            node->frame == FF_NONE ? stack : ff_child(r->profile, stack, node->frame);
    }
    return stack;
}

static ff_row_id row_of(struct reader *r, uint32_t place)
{
    if (place == FF_NONE) {
        ff_json_fault(&r->json, "a sample names a node that is not there");
        return FF_NONE;
    }
    struct node *node = &r->nodes.items[place];
    if (node->row == FF_NONE)
        node->row = ff_row(r->profile, stack_of(r, place), 0, r->column);
    return node->row;
}

/* The row for a node's next sample. Each goes to the line that is furthest behind its share, so
 * that the counts come out as V8's and are spread evenly over time. */
static ff_row_id row_of_sample(struct reader *r, uint32_t place)
{
    ff_row_id whole = row_of(r, place);
    if (whole == FF_NONE || !r->nodes.items[place].tick_count ||
        r->nodes.items[place].frame == FF_NONE)
        return whole;
    const struct node *node = &r->nodes.items[place];
    struct tick *first = &r->ticks.items[node->first_tick], *best = first;
    for (struct tick *tick = first + 1; tick < first + node->tick_count; tick++)
        if ((2 * tick->taken + 1) * best->samples < (2 * best->taken + 1) * tick->samples)
            best = tick;
    best->taken++;
    if (best->row == FF_NONE) {
        struct ff_profile *profile = r->profile;
        struct ff_frame frame = profile->frames.items[node->frame];
        frame.line = best->line;
        ff_frame_id id = ff_intern_frame(profile, frame);
        best->row = ff_row(profile, ff_child(profile, profile->nodes.items[node->stack].parent, id),
                           0, r->column);
    }
    return best->row;
}

/* One of two arrays that are read side by side. */
struct list {
    const char *at;
    bool started;
};

static bool next_in(struct ff_json *json, struct list *list, int64_t scale, int64_t *number)
{
    if (!json->at || !list->at)
        return false;
    json->at = list->at;
    bool more = list->started ? ff_json_more(json, ']') : ff_json_enter(json, '[');
    *number = more ? ff_json_scaled(json, scale) : 0;
    *list = (struct list){more ? json->at : NULL, true};
    return more && json->at;
}

/* As in Chrome's DevTools, a sample lasts until the next, and the last as long as the average. V8
 * can put a sample slightly before the one ahead of it; it then lasts no time. */
static void add_samples(struct reader *r, const char *times)
{
    struct list samples = {r->samples, false}, deltas = {times, false};
    int64_t id, delta, clock = r->start, time = r->start, first = 0, count = 0;
    ff_row_id row = FF_NONE;
    for (; next_in(&r->json, &samples, 1, &id); count++) {
        ff_row_id next_row = row_of_sample(r, ff_map_get(&r->places, (uint64_t)id, 0));
        if (!next_in(&r->json, &deltas, FF_MICROSECOND, &delta))
            ff_json_fault(&r->json, times == r->deltas ? "there are fewer timeDeltas than samples"
                                                       : "there are fewer timestamps than samples");
        else if (times == r->timestamps)
            clock = delta;
        else if (__builtin_add_overflow(clock, delta, &clock))
            ff_json_fault(&r->json, "a time passes the limit of 2^63 - 1 nanoseconds");
        int64_t next = FF_MAX(clock, time);
        if (count)
            ff_add_at(r->profile, row, ff_value_of((uint64_t)(next - time)), 1, time);
        else
            first = next;
        row = next_row;
        time = next;
    }
    int64_t last = count > 1 ? (time - first) / (count - 1) : FF_MAX(r->end - time, 0);
    if (count)
        ff_add_at(r->profile, row, ff_value_of((uint64_t)last), 1, time);
}

/* Without times, each sample gets an equal share of the duration, if that is known. */
static void add_untimed(struct reader *r)
{
    struct list samples = {r->samples, false};
    uint64_t total = 0;
    for (int64_t id; next_in(&r->json, &samples, 1, &id);) {
        for (size_t i = 0; !total && i < r->nodes.count; i++)
            r->nodes.items[i].hits = 0;
        uint32_t place = ff_map_get(&r->places, (uint64_t)id, 0);
        if (row_of(r, place) != FF_NONE)
            r->nodes.items[place].hits++;
        total++;
    }
    unsigned __int128 hits = 0;
    for (size_t i = 0; i < r->nodes.count; i++)
        hits += (uint64_t)FF_MAX(r->nodes.items[i].hits, 0);
    uint64_t period = hits ? (uint64_t)((uint64_t)(r->end - r->start) / hits) : 0;
    if (!period)
        r->profile->columns.items[r->column].unit = ff_intern_text(r->profile, "samples");
    for (uint32_t i = 0; i < r->nodes.count; i++) {
        uint64_t count = (uint64_t)FF_MAX(r->nodes.items[i].hits, 0);
        if (count)
            ff_add(r->profile, row_of(r, i), ff_value_of(count * FF_MAX(period, 1)), count);
    }
}

static bool has_elements(struct ff_json *json, const char *array)
{
    int64_t ignored;
    return next_in(json, &(struct list){array, false}, 1, &ignored);
}

static int64_t time_at(struct reader *r, const char *place)
{
    if (!place || !r->json.at)
        return 0;
    r->json.at = place;
    int64_t time = ff_json_scaled(&r->json, r->nested ? FF_SECOND : FF_MICROSECOND);
    return FF_MAX(time, 0);
}

static void read_span(struct reader *r)
{
    r->start = time_at(r, r->start_at);
    r->end = time_at(r, r->end_at);
    /* The older layout's start and end are rounded, and may be on another clock. */
    int64_t first;
    if (next_in(&r->json, &(struct list){r->timestamps, false}, FF_MICROSECOND, &first))
        r->start = r->end = FF_MAX(first, 0);
    r->end = FF_MAX(r->end, r->start);
}

static bool read_cpuprofile(struct ff_read *read)
{
    struct ff_profile *profile = read->profile;
    struct reader r = {.profile = profile,
                       .column = ff_column(profile, FF_SPAN("cpu"), "nanoseconds", true)};
    if (ff_json_open(&r.json, read))
        ff_v8_each_member(&r.json, read_member, &r);
    read_span(&r);
    /* Node counts from boot; some other producers count from 1970. */
    profile->timeline.clock = r.start > 1000000000 * FF_SECOND ? FF_CLOCK_WALL : FF_CLOCK_RELATIVE;
    ff_timeline_include(&profile->timeline, r.start);
    ff_timeline_include(&profile->timeline, r.end);
    if (has_elements(&r.json, r.deltas))
        add_samples(&r, r.deltas);
    else if (has_elements(&r.json, r.timestamps))
        add_samples(&r, r.timestamps);
    else if (r.json.at && !profile->failure)
        add_untimed(&r);
    free(r.nodes.items);
    free(r.ids.items);
    free(r.path.items);
    free(r.ticks.items);
    free(r.open.items);
    ff_map_free(&r.places);
    ff_map_free(&r.parents);
    return ff_json_finish(&r.json);
}

static enum ff_match looks_like_cpuprofile(struct ff_span head, bool whole)
{
    (void)whole;
    if (!ff_json_starts_object(head) || ff_json_has_key(head, "traceEvents") ||
        ff_json_has_key(head, "meta") || ff_json_has_key(head, "threads") ||
        ff_json_has_key(head, "flamebearer"))
        return FF_MATCH_NO;
    if (ff_json_has_key(head, "head") && ff_json_has_key(head, "functionName") &&
        ff_json_has_key(head, "hitCount"))
        return FF_MATCH_CERTAIN;
    return (ff_json_has_key(head, "nodes") && ff_json_has_key(head, "callFrame")) ||
                   ff_json_has_key(head, "timeDeltas") ||
                   (ff_json_has_key(head, "startTime") && ff_json_has_key(head, "endTime") &&
                    ff_json_has_key(head, "samples"))
               ? FF_MATCH_CERTAIN
               : FF_MATCH_NO;
}

const struct ff_reader ff_cpuprofile_reader = {
    .name = "cpuprofile",
    .summary = "V8 CPU profiles, from node --cpu-prof and Chrome",
    .probe = looks_like_cpuprofile,
    .read = read_cpuprofile,
};
