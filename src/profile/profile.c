#include "profile/profile.h"

enum { MAX_STRINGS = 1 << 26, MAX_FRAMES = 1 << 26, MAX_NODES = 1 << 28, MAX_ROWS = 1 << 28 };
enum { MAX_COLUMNS = 4096, MAX_LOG = 1 << 29 };
#define MAX_NAME_BYTES ((size_t)4 << 30)

static bool require(struct ff_profile *profile, bool ok, const char *failure)
{
    if (!ok && !profile->failure)
        profile->failure = failure;
    return ok;
}

bool ff_profile_allocated(struct ff_profile *profile, bool ok)
{
    return require(profile, ok, "out of memory");
}

bool ff_profile_ok(const struct ff_profile *profile, struct ff_error *err)
{
    return !profile->failure || ff_fail(err, "%s", profile->failure);
}

bool ff_profile_init(struct ff_profile *profile, unsigned wants, struct ff_error *err)
{
    *profile = (struct ff_profile){
        .wants = wants,
        .folded_names = {.lock = PTHREAD_MUTEX_INITIALIZER, .max_count = MAX_FRAMES}};
    ff_profile_clear_samples(profile);
    ff_intern(profile, FF_SPAN(""));
    ff_intern_frame(profile, (struct ff_frame){0});
    if (!profile->failure && FF_PUSH(profile->nodes, (struct ff_node){0}) &&
        FF_RESERVE(profile->columns, 1) && ff_strtab_intern(&profile->label_sets, FF_SPAN("")) == 0)
        return true;
    ff_profile_free(profile);
    return ff_fail_memory(err);
}

void ff_profile_free(struct ff_profile *profile)
{
    ff_strtab_free(&profile->strings);
    ff_strtab_free(&profile->label_sets);
    free(profile->frames.items);
    free(profile->nodes.items);
    free(profile->mappings.items);
    free(profile->locations.items);
    ff_map_free(&profile->mapping_ids);
    ff_map_free(&profile->location_ids);
    free(profile->columns.items);
    free(profile->rows.items);
    free(profile->log.items);
    ff_index_free(&profile->frame_index);
    ff_index_free(&profile->node_index);
    ff_index_free(&profile->row_index);
    ff_map_free(&profile->named_frames);
    ff_map_free(&profile->stack_cache);
    ff_shared_map_free(&profile->folded_names);
    *profile = (struct ff_profile){0};
}

void ff_profile_clear_samples(struct ff_profile *profile)
{
    /* Clearing an index costs time by its size, so one that a large input grew would slow down
     * every small input after it. */
    if (profile->row_index.mask / 16 > profile->rows.count)
        ff_index_free(&profile->row_index);
    ff_index_clear(&profile->row_index);
    profile->columns.count = profile->rows.count = profile->log.count = 0;
    profile->timeline = (struct ff_timeline){.start = INT64_MAX, .end = INT64_MIN};
    profile->primary = profile->source = profile->unlike_event = 0;
    profile->one_event = profile->normalized = profile->summed = profile->had_labels = false;
    profile->command = profile->host = 0;
    profile->lost = 0;
    profile->format = profile->failure = NULL;
}

ff_str ff_intern(struct ff_profile *profile, struct ff_span text)
{
    struct ff_strtab *strings = &profile->strings;
    if (!require(profile,
                 strings->texts.count < MAX_STRINGS && strings->arena.total < MAX_NAME_BYTES,
                 "more distinct names than the limit of 67 million or 4 GiB"))
        return 0;
    ff_str id = ff_strtab_intern(strings, text);
    return ff_profile_allocated(profile, id != FF_NONE) ? id : 0;
}

ff_frame_id ff_intern_frame(struct ff_profile *profile, struct ff_frame frame)
{
    uint64_t hash = ff_hash_pair((uint64_t)frame.name << 32 | (frame.module + frame.symbol),
                                 ((uint64_t)frame.file << 32 | frame.line) * 8 + frame.kind +
                                     ((uint64_t)frame.location << 18));
    struct ff_probe probe = ff_index_probe(hash);
    ff_frame_id id;
    while ((id = ff_index_next(&profile->frame_index, &probe)) != FF_NONE)
        if (memcmp(&profile->frames.items[id], &frame, sizeof frame) == 0)
            return id;
    id = (ff_frame_id)profile->frames.count;
    bool added =
        require(profile, id < MAX_FRAMES, "more distinct frames than the limit of 67 million") &&
        ff_profile_allocated(profile, FF_PUSH(profile->frames, frame) &&
                                          ff_index_add(&profile->frame_index, hash, id));
    return added ? id : 0;
}

/* Text formats name a frame on every line, so this takes one lookup, not two and a comparison. */
ff_frame_id ff_named_frame(struct ff_profile *profile, struct ff_span name, enum ff_kind kind)
{
    struct ff_digest key = ff_quick_digest(name.ptr, name.len);
    ff_frame_id id = ff_map_get(&profile->named_frames, key.low + kind, key.high);
    if (id == FF_NONE) {
        id = ff_intern_frame(profile,
                             (struct ff_frame){.name = ff_intern(profile, name), .kind = kind});
        if (!profile->failure)
            ff_profile_allocated(profile,
                                 ff_map_put(&profile->named_frames, key.low + kind, key.high, id));
    }
    return id;
}

bool ff_profile_may_add_nodes(struct ff_profile *profile, size_t total)
{
    return require(profile, total <= MAX_NODES,
                   "more distinct stacks and callers than the limit of 268 million");
}

/* Most nodes have no siblings. Those are found from their parent, and never enter the hash table.
 */
ff_node_id ff_find_or_add_child(struct ff_profile *profile, ff_node_id parent, ff_frame_id frame)
{
    ff_node_id first = profile->nodes.items[parent].first_child, id;
    uint64_t hash = ff_hash_pair(parent, frame);
    struct ff_probe probe = ff_index_probe(hash);
    while (first && (id = ff_index_next(&profile->node_index, &probe)) != FF_NONE)
        if (profile->nodes.items[id].parent == parent && profile->nodes.items[id].frame == frame)
            return id;
    id = (ff_node_id)profile->nodes.count;
    if (!ff_profile_may_add_nodes(profile, (size_t)id + 1) ||
        !ff_profile_allocated(profile, FF_PUSH(profile->nodes, (struct ff_node){parent, frame, 0})))
        return FF_ROOT;
    if (first)
        ff_profile_allocated(profile, ff_index_add(&profile->node_index, hash, id));
    else
        profile->nodes.items[parent].first_child = id;
    return id;
}

ff_node_id ff_stack_from_leaf(struct ff_profile *profile, ff_node_id parent,
                              const ff_frame_id *frames, size_t count)
{
    while (count)
        parent = ff_child(profile, parent, frames[--count]);
    return parent;
}

ff_column_id ff_add_column(struct ff_profile *profile, struct ff_column column)
{
    column.total = column.unfiltered = 0;
    column.count = 0;
    bool added = require(profile, profile->columns.count < MAX_COLUMNS,
                         "more events, value types or runs than the limit of 4,096") &&
                 ff_profile_allocated(profile, FF_PUSH(profile->columns, column));
    return added ? (ff_column_id)profile->columns.count - 1 : 0;
}

ff_column_id ff_column(struct ff_profile *profile, struct ff_span name, const char *unit,
                       bool counted)
{
    struct ff_column wanted = {.name = ff_intern(profile, name),
                               .unit = ff_intern_text(profile, unit),
                               .counted = counted};
    for (ff_column_id id = 0; id < profile->columns.count; id++) {
        struct ff_column *column = &profile->columns.items[id];
        if (column->name == wanted.name && column->unit == wanted.unit) {
            column->counted &= counted;
            return id;
        }
    }
    return ff_add_column(profile, wanted);
}

ff_row_id ff_row(struct ff_profile *profile, ff_node_id node, ff_labels_id labels,
                 ff_column_id column)
{
    uint64_t hash = ff_row_hash(node, labels, column);
    struct ff_probe probe = ff_index_probe(hash);
    ff_row_id id;
    while ((id = ff_index_next(&profile->row_index, &probe)) != FF_NONE) {
        const struct ff_row *row = &profile->rows.items[id];
        if (row->node == node && row->labels == labels && row->column == column)
            return id;
    }
    id = (ff_row_id)profile->rows.count;
    struct ff_row row = {.node = node, .labels = labels, .column = column};
    bool added =
        require(profile, id < MAX_ROWS, "more distinct stacks than the limit of 268 million") &&
        ff_profile_allocated(profile, FF_PUSH(profile->rows, row) &&
                                          ff_index_add(&profile->row_index, hash, id));
    return added ? id : FF_NONE;
}

void ff_add(struct ff_profile *profile, ff_row_id id, ff_value weight, uint64_t count)
{
    if (id == FF_NONE)
        return;
    struct ff_row *row = &profile->rows.items[id];
    struct ff_column *column = &profile->columns.items[row->column];
    if (!require(profile, weight >= 0, "a sample has a negative weight") ||
        !require(profile,
                 weight <= FF_VALUE_MAX - column->total && count <= INT64_MAX - column->count,
                 "the total weight passes the limit of 2^63 - 1; scale the counts down"))
        return;
    row->weight += weight;
    row->count += count;
    column->total += weight;
    column->count += count;
}

void ff_timeline_include(struct ff_timeline *timeline, int64_t time)
{
    timeline->start = FF_MIN(timeline->start, time);
    timeline->end = FF_MAX(timeline->end, time);
}

void ff_add_at(struct ff_profile *profile, ff_row_id row, ff_value weight, uint32_t count,
               int64_t time)
{
    /* Times are limited so that the difference of any two cannot overflow. */
    if (!require(profile, time >= 0, "a sample has a negative time"))
        return;
    ff_add(profile, row, weight, count);
    profile->timeline.timed = true;
    ff_timeline_include(&profile->timeline, time);
    if (!(profile->wants & FF_WANT_TIME) || profile->failure)
        return;
    struct ff_sample sample = {time, ff_value_to_double(weight), row, count};
    if (require(profile, profile->log.count < MAX_LOG,
                "more timed samples than the limit of 536 million"))
        ff_profile_allocated(profile, FF_PUSH(profile->log, sample));
}
