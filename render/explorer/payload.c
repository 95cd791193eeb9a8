#include "render/explorer/payload.h"

#include <stdatomic.h>

#include "analysis/moments.h"
#include "analysis/waiting.h"
#include "base/escape.h"
#include "base/nearly_sorted.h"
#include "base/parallel.h"
#include "codec/json_writer.h"
#include "profile/labels.h"
#include "symbols/ranges.h"

enum { LOOK_AHEAD = 16 };

static int compare_frames(const void *a, const void *b, void *context)
{
    (void)context;
    const struct ff_payload_frame *x = a, *y = b;
    int order = ff_span_compare(x->name, y->name);
    order = order ? order : ff_span_compare(x->module, y->module);
    return order ? order : FF_ORDER(x->kind, y->kind);
}

static bool list_frames(struct ff_payload *p)
{
    const struct ff_profile *profile = p->profile;
    struct ff_payload_frame root = {FF_SPAN(""), FF_SPAN(""), FF_KIND_UNKNOWN, FF_NONE};
    struct ff_payload_frame hidden = {FF_SPAN("[hidden]"), FF_SPAN(""), FF_KIND_SYNTHETIC, FF_NONE};
    p->frame_places = ff_zeroed(profile->frames.count, sizeof *p->frame_places);
    if (!p->frame_places || !FF_PUSH(p->frames, root) || !FF_PUSH(p->frames, hidden))
        return false;
    for (size_t node = 1; node < p->view.nodes.count; node++) {
        ff_frame_id id = p->view.nodes.items[node].frame;
        if (p->frame_places[id])
            continue;
        p->frame_places[id] = 1;
        struct ff_span module = ff_string(profile, profile->frames.items[id].module);
        if (!FF_PUSH(p->frames,
                     (struct ff_payload_frame){ff_frame_name(profile, id), ff_span_basename(module),
                                               ff_frame_kind(profile, id), id}))
            return false;
    }
    struct ff_payload_frame *frames = p->frames.items;
    ff_sort(frames + 1, p->frames.count - 1, sizeof *frames, compare_frames, NULL);
    uint32_t last = 0;
    for (size_t i = 1; i < p->frames.count; i++) {
        struct ff_payload_frame frame = frames[i];
        if (!last || compare_frames(&frames[last], &frame, NULL) != 0)
            frames[++last] = frame;
        if (frame.id == FF_NONE) {
            p->hidden_frame = last;
        } else {
            p->frame_places[frame.id] = last;
            frames[last].id = frame.id;
        }
    }
    p->frames.count = last + 1;
    return true;
}

static bool put_frames(struct ff_buf *out, struct ff_payload *p)
{
    const struct ff_payload_frame *frames = p->frames.items;
    for (size_t i = 0; i < p->frames.count; i++)
        ff_payload_put(out, i == 1 || (i && !ff_span_equal(frames[i].name, frames[i - 1].name)));
    for (size_t i = 0; i < p->frames.count; i++) {
        uint32_t module = ff_strtab_intern(&p->modules, frames[i].module);
        if (module == FF_NONE)
            return false;
        ff_payload_put(out, module);
    }
    for (size_t i = 0; i < p->frames.count; i++)
        ff_payload_put(out, frames[i].kind);
    return true;
}

/* Each leaf ends a run of nodes, of which each calls the next. */
static void put_shape(struct ff_buf *out, const struct ff_view *view)
{
    const struct ff_view_node *nodes = view->nodes.items;
    for (size_t first = 1, end; first < view->nodes.count; first = end) {
        end = first + 1;
        while (end < view->nodes.count && nodes[end].parent == end - 1)
            end++;
        ff_payload_put(out, nodes[first - 1].depth + 1 - nodes[first].depth);
        ff_payload_put(out, end - first);
    }
}

/* What a frame has been seen to call. */
struct callees {
    uint32_t count;
    uint32_t last, last_place; /* which is often the next as well */
};

/* A frame is stored as its index among its caller's callees, which is small and compresses well. */
static bool put_callees(struct ff_buf *out, const struct ff_payload *p)
{
    const struct ff_view_node *nodes = p->view.nodes.items;
    struct ff_map places = {0};
    struct callees *by_caller = ff_zeroed(p->frames.count, sizeof *by_caller);
    bool ok = by_caller != NULL;
    for (size_t node = 1; ok && node < p->view.nodes.count; node++) {
        uint32_t parent = nodes[node].parent, callee = p->frame_places[nodes[node].frame];
        uint32_t caller = parent ? p->frame_places[nodes[parent].frame] : 0;
        struct callees *known = &by_caller[caller];
        uint32_t place =
            known->last == callee ? known->last_place : ff_map_get(&places, caller, callee);
        ff_payload_put(out, place == FF_NONE ? 0 : place);
        if (place == FF_NONE) {
            ff_payload_put(out, callee);
            ok = ff_map_put(&places, caller, callee, place = ++known->count);
        }
        known->last = callee;
        known->last_place = place;
    }
    ff_map_free(&places);
    free(by_caller);
    return ok;
}

static uint32_t intern_labels(struct ff_payload *p, ff_labels_id set, struct ff_buf *text)
{
    struct ff_labels labels = ff_labels(p->profile, set);
    text->len = 0;
    struct ff_json_writer json = {.out = text};
    ff_json_begin(&json, NULL, '[');
    for (size_t i = 0; i < labels.count; i++) {
        ff_json_begin(&json, NULL, '[');
        ff_json_put_string(&json, NULL, ff_string(p->profile, labels.items[i].key));
        ff_json_put_string(&json, NULL, ff_string(p->profile, labels.items[i].value));
        ff_json_end(&json, ']');
    }
    ff_json_end(&json, ']');
    return text->failed ? FF_NONE : ff_strtab_intern(&p->label_sets, ff_buf_view(text));
}

/* Copies the rows in their order, with ids that depend on content alone. */
static bool translate_rows(struct ff_payload *p)
{
    const struct ff_profile *profile = p->profile;
    struct ff_map sets = {0};
    struct ff_buf text = {0};
    bool ok = FF_RESERVE(p->rows, profile->rows.count);
    for (size_t i = 0; ok && i < profile->rows.count; i++) {
        struct ff_row row = profile->rows.items[i];
        uint32_t set = ff_map_get(&sets, row.labels, 0);
        if (set == FF_NONE) {
            set = intern_labels(p, row.labels, &text);
            ok = set != FF_NONE && ff_map_put(&sets, row.labels, 0, set);
        }
        row.node = p->view.index[row.node];
        row.labels = set;
        p->rows.items[p->rows.count++] = row;
    }
    ff_map_free(&sets);
    ff_buf_free(&text);
    if (!ok || !(p->label_ranks = ff_strtab_ranks(&p->label_sets)))
        return false;
    for (size_t i = 0; i < p->rows.count; i++)
        p->rows.items[i].labels = p->label_ranks[p->rows.items[i].labels];
    return true;
}

static int compare_rows(const void *a, const void *b, void *context)
{
    (void)context;
    const struct ff_row *x = a, *y = b;
    return x->node != y->node       ? FF_ORDER(x->node, y->node)
           : x->labels != y->labels ? FF_ORDER(x->labels, y->labels)
                                    : FF_ORDER(x->column, y->column);
}

static int compare_row_ids(const void *a, const void *b, void *context)
{
    const struct ff_row *rows = context;
    return compare_rows(&rows[*(const uint32_t *)a], &rows[*(const uint32_t *)b], NULL);
}

static int compare_samples(const void *a, const void *b, void *context)
{
    (void)context;
    const struct ff_sample *x = a, *y = b;
    return x->time != y->time     ? FF_ORDER(x->time, y->time)
           : x->row != y->row     ? FF_ORDER(x->row, y->row)
           : x->count != y->count ? FF_ORDER(x->count, y->count)
                                  : FF_ORDER(x->weight, y->weight);
}

/* The rows' ids in the order of compare_rows(). Few rows share a node, so it sorts by node first.
 */
static uint32_t *order_rows(const struct ff_payload *p)
{
    const struct ff_row *rows = p->rows.items;
    size_t count = p->rows.count;
    struct ff_ranges by_node = {0};
    bool ok = FF_RESERVE(by_node, count);
    for (uint32_t i = 0; ok && i < count; i++)
        ff_ranges_add(&by_node, rows[i].node, 0, i);
    uint32_t *order = ok && ff_ranges_sort(&by_node) ? ff_zeroed(count, sizeof *order) : NULL;
    for (size_t first = 0, end = 0; order && first < count; first = end) {
        for (; end < count && by_node.items[end].start == by_node.items[first].start; end++)
            order[end] = by_node.items[end].id;
        ff_sort(order + first, end - first, sizeof *order, compare_row_ids, rows);
    }
    ff_ranges_free(&by_node);
    return order;
}

/* Sorts the rows, adds up those that the view made alike, and points the log at them. */
static bool list_samples(struct ff_payload *p)
{
    size_t count = p->rows.count, samples = p->timed ? p->profile->log.count : 0;
    uint32_t *order = order_rows(p), *merged = ff_zeroed(count, sizeof *merged);
    struct ff_row *unsorted = p->rows.items;
    p->rows.items = NULL;
    p->rows.count = p->rows.capacity = 0;
    bool ok = order && merged && FF_RESERVE(p->rows, count) && FF_RESERVE(p->log, samples);
    for (size_t i = 0; ok && i < count; i++) {
        const struct ff_row *row = &unsorted[order[i]];
        ff_prefetch(&unsorted[order[FF_MIN(i + LOOK_AHEAD, count - 1)]]);
        if (i && compare_rows(&p->rows.items[p->rows.count - 1], row, NULL) == 0) {
            p->rows.items[p->rows.count - 1].weight += row->weight;
            p->rows.items[p->rows.count - 1].count += row->count;
        } else {
            p->rows.items[p->rows.count++] = *row;
        }
        merged[order[i]] = (uint32_t)p->rows.count - 1;
    }
    for (size_t i = 0; ok && i < samples; i++) {
        struct ff_sample *sample = &p->log.items[p->log.count++];
        *sample = p->profile->log.items[i];
        sample->row = merged[sample->row];
    }
    ff_sort_nearly_sorted(p->log.items, p->log.count, sizeof *p->log.items, compare_samples, NULL);
    free(unsorted);
    free(order);
    free(merged);
    return ok;
}

static ff_value common_divisor(ff_value a, ff_value b)
{
    while (b && a != b) {
        ff_value rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static uint64_t time_step(const struct ff_payload *p, size_t sample)
{
    int64_t before = sample ? p->log.items[sample - 1].time : p->profile->timeline.start;
    return p->log.items[sample].time > before
               ? (uint64_t)p->log.items[sample].time - (uint64_t)before
               : 0;
}

static ff_column_id column_of(const struct ff_payload *p, const struct ff_sample *sample)
{
    return p->profile->columns.count > 1 ? p->rows.items[sample->row].column : 0;
}

static bool weighs_as_before(const struct ff_payload *p, size_t sample)
{
    const struct ff_sample *own = &p->log.items[sample];
    return sample && own->weight == own[-1].weight && column_of(p, own) == column_of(p, own - 1);
}

/* Weights are mostly multiples of a sampling period, and times of a microsecond. */
static bool find_quanta(struct ff_payload *p)
{
    p->quanta = ff_zeroed(p->profile->columns.count, sizeof *p->quanta);
    if (!p->quanta)
        return false;
    for (size_t i = 0; i < p->rows.count; i++) {
        ff_value *quantum = &p->quanta[p->rows.items[i].column];
        *quantum = common_divisor(p->rows.items[i].weight, *quantum);
    }
    ff_value tick = 0;
    for (size_t i = 0; i < p->log.count; i++) {
        ff_value *quantum = &p->quanta[column_of(p, &p->log.items[i])];
        if (!weighs_as_before(p, i))
            *quantum = common_divisor(ff_value_from_double(p->log.items[i].weight), *quantum);
        tick = tick == 1 ? 1 : common_divisor(time_step(p, i), tick);
    }
    for (size_t i = 0; i < p->profile->columns.count; i++)
        p->quanta[i] = p->quanta[i] ? p->quanta[i] : FF_VALUE_ONE;
    p->tick = tick ? (uint64_t)tick : 1;
    return true;
}

/* Dividing 128 bits is slow, and most weights are one quantum. */
static ff_value in_quanta(const struct ff_payload *p, ff_value weight, ff_column_id column)
{
    return weight == p->quanta[column] ? 1 : weight / p->quanta[column];
}

static void put_samples(struct ff_buf *out, const struct ff_payload *p)
{
    const struct ff_row *rows = p->rows.items;
    const struct ff_sample *log = p->log.items;
    for (size_t i = 0; i < p->rows.count; i++)
        ff_payload_put(out, rows[i].node - (i ? rows[i - 1].node : 0));
    for (size_t i = 0; i < p->rows.count; i++)
        ff_payload_put(out, rows[i].labels);
    for (size_t i = 0; i < p->rows.count; i++)
        ff_payload_put(out, rows[i].column);
    for (size_t i = 0; i < p->rows.count; i++)
        ff_payload_put(out, rows[i].count);
    for (size_t i = 0; i < p->rows.count; i++)
        ff_payload_put(out, in_quanta(p, rows[i].weight, rows[i].column));
    for (size_t i = 0; i < p->log.count; i++)
        ff_payload_put(out, time_step(p, i) / p->tick);
    for (size_t i = 0; i < p->log.count; i++)
        ff_payload_put(out, log[i].row);
    for (size_t i = 0; i < p->log.count; i++)
        ff_payload_put(out, log[i].count);
    ff_value quanta = 0;
    for (size_t i = 0; i < p->log.count; i++) {
        if (!weighs_as_before(p, i))
            quanta = in_quanta(p, ff_value_from_double(log[i].weight), column_of(p, &log[i]));
        ff_payload_put(out, quanta);
    }
}

enum { WAITING = 4 }; /* a bit above those of enum ff_moment */

static bool mark_waiting(const struct ff_payload *p, ff_column_id column, uint8_t *traits)
{
    bool *by_node = ff_waiting_nodes(p->profile, column);
    bool *by_view_node = ff_zeroed(p->view.nodes.count, sizeof *by_view_node);
    bool ok = by_node && by_view_node;
    for (size_t i = 0; ok && i < p->profile->rows.count; i++) {
        ff_node_id node = p->profile->rows.items[i].node;
        by_view_node[p->view.index[node]] = by_node[node];
    }
    for (size_t i = 0; ok && i < p->rows.count; i++)
        if (p->rows.items[i].column == column && by_view_node[p->rows.items[i].node])
            traits[i] |= WAITING;
    free(by_node);
    free(by_view_node);
    return ok;
}

/* For each row, its enum ff_moment and whether it waits. */
static bool put_traits(struct ff_buf *out, const struct ff_payload *p)
{
    uint8_t *traits = ff_zeroed(p->rows.count, sizeof *traits);
    bool ok = traits != NULL;
    for (ff_column_id id = 0; ok && id < p->profile->columns.count; id++)
        ok = !ff_column_waits(p->profile, id) || mark_waiting(p, id, traits);
    for (size_t i = 0; ok && i < p->rows.count; i++) {
        ff_frame_id leaf = p->view.nodes.items[p->rows.items[i].node].frame;
        ff_payload_put(out, traits[i] | (unsigned)ff_moment_of(ff_frame_name(p->profile, leaf)));
    }
    free(traits);
    return ok;
}

static void free_payload(struct ff_payload *p)
{
    ff_view_free(&p->view);
    free(p->frames.items);
    free(p->frame_places);
    ff_strtab_free(&p->modules);
    ff_strtab_free(&p->label_sets);
    free(p->label_ranks);
    free(p->rows.items);
    free(p->log.items);
    free(p->quanta);
    free(p->waiting_palettes[0]);
    free(p->waiting_palettes[1]);
}

/* The streams come in this order, but are made at the same time. */
enum part { FRAMES, LIGHT, DARK, SHAPE, CALLEES, SAMPLES, PART_COUNT };

struct parts {
    struct ff_payload *payload;
    atomic_uint next;
    pthread_mutex_t listing; /* guards the two that follow */
    bool has_tried_frames, has_frames;
    struct ff_buf streams[PART_COUNT];
    struct ff_error errors[PART_COUNT]; /* left unset by a lack of memory */
    bool made[PART_COUNT];
};

/* The first part that needs the frames lists them. */
static bool need_frames(struct parts *parts)
{
    pthread_mutex_lock(&parts->listing);
    if (!parts->has_tried_frames)
        parts->has_frames = list_frames(parts->payload);
    parts->has_tried_frames = true;
    pthread_mutex_unlock(&parts->listing);
    return parts->has_frames;
}

static bool make_part(struct parts *parts, enum part part, struct ff_buf *out)
{
    struct ff_payload *p = parts->payload;
    if (part == FRAMES)
        return need_frames(parts) && put_frames(out, p);
    if (part == LIGHT || part == DARK)
        return need_frames(parts) && ff_payload_colors(out, p, part == DARK, &parts->errors[part]);
    if (part == CALLEES)
        return need_frames(parts) && put_callees(out, p);
    if (part == SHAPE) {
        put_shape(out, &p->view);
        return true;
    }
    if (!translate_rows(p) || !list_samples(p) || !find_quanta(p) || !put_traits(out, p))
        return false;
    put_samples(out, p);
    return true;
}

static void make_parts(void *context, unsigned thread)
{
    static const enum part longest_first[PART_COUNT] = {SAMPLES, CALLEES, LIGHT,
                                                        DARK,    SHAPE,   FRAMES};
    struct parts *parts = context;
    (void)thread;
    for (unsigned next; (next = parts->next++) < PART_COUNT;) {
        enum part part = longest_first[next];
        struct ff_buf out = {0};
        parts->made[part] = make_part(parts, part, &out);
        parts->streams[part] = out;
    }
}

bool ff_payload_write(struct ff_buf *out, struct ff_sink *sink, const struct ff_profile *profile,
                      const struct ff_write_options *options, unsigned threads,
                      struct ff_error *err)
{
    const struct ff_timeline *timeline = &profile->timeline;
    struct ff_payload p = {.profile = profile,
                           .options = options,
                           .timed = timeline->timed && timeline->clock >= FF_CLOCK_RELATIVE &&
                                    timeline->start <= timeline->end &&
                                    (profile->log.count || !profile->rows.count) &&
                                    !ff_profile_is_diff(profile)};
    struct parts parts = {&p, .listing = PTHREAD_MUTEX_INITIALIZER};
    bool ok = ff_view_build_all(&p.view, profile, err);
    if (ok)
        ff_parallel(FF_MIN(FF_MAX(threads, 1), PART_COUNT), make_parts, &parts);
    for (unsigned part = 0; ok && part < PART_COUNT; part++)
        ok = parts.made[part] ||
             (parts.errors[part].kind ? ff_fail_as(err, &parts.errors[part], NULL)
                                      : ff_fail_memory(err));
    ok = ok && ff_payload_header(out, &p, err);
    for (unsigned part = 0; part < PART_COUNT; part++) {
        struct ff_span stream = ff_buf_view(&parts.streams[part]);
        if (ok && sink) {
            ff_sink_break(sink);
            ff_sink_write(sink, stream.ptr, stream.len);
        } else if (ok) {
            ff_buf_span(out, stream);
        }
        ok = ok && ((!parts.streams[part].failed && !out->failed) || ff_fail_memory(err));
        ff_buf_free(&parts.streams[part]);
    }
    free_payload(&p);
    return ok;
}
