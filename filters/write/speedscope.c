/* speedscope's JSON: one sampled profile for each column and thread, in order of time. */
#include "analysis/wording.h"
#include "base/version.h"
#include "codec/json_writer.h"
#include "filters/write/entries.h"
#include "profile/expansion.h"

struct group {
    ff_column_id column;
    struct ff_thread thread;
    ff_value total;
    size_t first, count; /* in `order` */
};

struct writer {
    const struct ff_profile *profile;
    struct ff_json_writer json;
    bool timed;
    FF_ARRAY(struct group) groups;
    uint32_t *order;  /* places in the log or the rows, by group */
    uint32_t *frames; /* by frame: its place in the shared list */
    FF_ARRAY(uint32_t) path;
    struct ff_buf title;
};

static ff_row_id row_at(const struct writer *w, size_t place)
{
    return w->timed ? w->profile->log.items[place].row : (ff_row_id)place;
}

static bool find_groups(struct writer *w, uint32_t *group_of)
{
    const struct ff_profile *profile = w->profile;
    struct ff_map known = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < profile->rows.count; i++) {
        const struct ff_row *row = &profile->rows.items[i];
        struct group group = {row->column, ff_thread_of(profile, row->labels), 0, 0, 0};
        uint64_t key = (uint64_t)ff_label_value(profile, row->labels, FF_SPAN(FF_LABEL_THREAD))
                           << 32 |
                       row->column;
        group_of[i] = ff_map_get(&known, key, (uint64_t)group.thread.tid);
        if (group_of[i] == FF_NONE) {
            group_of[i] = (uint32_t)w->groups.count;
            ok = FF_PUSH(w->groups, group) &&
                 ff_map_put(&known, key, (uint64_t)group.thread.tid, group_of[i]);
        }
        if (ok)
            w->groups.items[group_of[i]].total += row->weight;
    }
    ff_map_free(&known);
    return ok;
}

/* The primary column first, and within a column the heaviest thread. */
static int compare_groups(const void *a, const void *b, void *context)
{
    const struct ff_profile *profile = context;
    const struct group *x = a, *y = b;
    int order = FF_ORDER(x->column != profile->primary, y->column != profile->primary);
    order = order ? order : FF_ORDER(x->column, y->column);
    order = order ? order : FF_ORDER(y->total, x->total);
    return order ? order : FF_ORDER(x->first, y->first);
}

static bool sort_into_groups(struct writer *w)
{
    size_t count = w->timed ? w->profile->log.count : w->profile->rows.count;
    uint32_t *group_of = ff_unset_ids(w->profile->rows.count);
    w->order = ff_zeroed(count, sizeof *w->order);
    bool ok = group_of && w->order && find_groups(w, group_of);
    if (ok && w->groups.count) {
        struct group *groups = w->groups.items;
        for (size_t i = 0; i < count; i++)
            groups[group_of[row_at(w, i)]].count++;
        for (size_t i = 0, end = 0; i < w->groups.count; i++)
            groups[i].first = end += groups[i].count;
        for (size_t i = count; i-- > 0;)
            w->order[--groups[group_of[row_at(w, i)]].first] = (uint32_t)i;
        ff_sort(groups, w->groups.count, sizeof *groups, compare_groups, w->profile);
    }
    free(group_of);
    return ok;
}

/* speedscope never merges two entries, so a function must not get one for each of its lines. */
static bool put_frames(struct writer *w)
{
    const struct ff_profile *profile = w->profile;
    struct ff_map known = {0};
    bool ok = true;
    for (size_t i = 1; ok && i < profile->nodes.count; i++) {
        ff_frame_id id = profile->nodes.items[i].frame;
        const struct ff_frame *frame = &profile->frames.items[id];
        w->frames[id] = ff_map_get(&known, frame->name, frame->file);
        if (w->frames[id] != FF_NONE)
            continue;
        ff_json_break(&w->json, "\n");
        ff_json_begin(&w->json, NULL, '{');
        ff_json_put_string(&w->json, "name", ff_string(profile, frame->name));
        if (frame->file)
            ff_json_put_string(&w->json, "file", ff_string(profile, frame->file));
        ff_json_end(&w->json, '}');
        w->frames[id] = (uint32_t)known.count;
        ok = ff_map_put(&known, frame->name, frame->file, w->frames[id]);
    }
    ff_map_free(&known);
    return ok;
}

static bool put_stack(struct writer *w, ff_node_id node)
{
    for (; node; node = w->profile->nodes.items[node].parent)
        if (!FF_PUSH(w->path, w->frames[w->profile->nodes.items[node].frame]))
            return false;
    uint32_t *path = w->path.items;
    for (size_t low = 0, high = w->path.count; low + 1 < high; low++) {
        uint32_t leafward = path[low];
        path[low] = path[--high];
        path[high] = leafward;
    }
    ff_json_break(&w->json, "\n");
    ff_json_put_ids(&w->json, NULL, path, w->path.count);
    w->path.count = 0;
    return true;
}

/* Writes the stacks or the weights. Consecutive samples with the same stack are merged, since
 * speedscope draws them the same. */
static bool put_samples(struct writer *w, const struct group *group, bool weights)
{
    const struct ff_row *rows = w->profile->rows.items;
    const uint32_t *order = w->order + group->first;
    for (size_t i = 0; i < group->count && !w->json.out->failed;) {
        ff_node_id node = rows[row_at(w, order[i])].node;
        ff_value weight = 0;
        for (; i < group->count && rows[row_at(w, order[i])].node == node; i++)
            if (weights)
                weight += w->timed ? ff_value_from_double(w->profile->log.items[order[i]].weight)
                                   : rows[order[i]].weight;
        if (weights)
            ff_json_put_value(&w->json, NULL, weight);
        else if (!put_stack(w, node))
            return false;
    }
    return true;
}

static void put_title(struct writer *w, const struct group *group)
{
    struct ff_span event = ff_string(w->profile, w->profile->columns.items[group->column].name);
    w->title.len = 0;
    ff_buf_span(&w->title, group->thread.name);
    if (group->thread.tid != FF_NO_ID)
        ff_buf_printf(&w->title, "%s(%jd)", w->title.len ? " " : "", (intmax_t)group->thread.tid);
    if (!w->title.len || w->profile->columns.count > 1) {
        ff_buf_text(&w->title, w->title.len ? ": " : "");
        ff_buf_span(&w->title, event.len ? event : FF_SPAN("samples"));
    }
    ff_json_put_string(&w->json, "name", ff_buf_view(&w->title));
}

/* speedscope ignores this member; our reader takes the column and the thread from it. */
static void put_origin(struct writer *w, const struct group *group)
{
    const struct ff_column *column = &w->profile->columns.items[group->column];
    ff_json_begin(&w->json, "flamefold", '{');
    ff_json_put_string(&w->json, "event", ff_string(w->profile, column->name));
    ff_json_put_string(&w->json, "unit", ff_string(w->profile, column->unit));
    if (group->thread.name.len)
        ff_json_put_string(&w->json, "thread", group->thread.name);
    if (group->thread.tid != FF_NO_ID)
        ff_json_put_int(&w->json, "tid", group->thread.tid);
    ff_json_end(&w->json, '}');
}

static bool put_profile(struct writer *w, const struct group *group)
{
    const char *unit = ff_column_unit(w->profile, group->column);
    ff_json_break(&w->json, "\n");
    ff_json_begin(&w->json, NULL, '{');
    ff_json_put_text(&w->json, "type", "sampled");
    put_title(w, group);
    put_origin(w, group);
    ff_json_put_text(&w->json, "unit", ff_unit_has_scale(unit) ? unit : "none");
    ff_json_put_int(&w->json, "startValue", 0);
    ff_json_put_value(&w->json, "endValue", group->total);
    ff_json_begin(&w->json, "samples", '[');
    bool ok = put_samples(w, group, false);
    ff_json_end(&w->json, ']');
    ff_json_break(&w->json, "\n");
    ff_json_begin(&w->json, "weights", '[');
    put_samples(w, group, true);
    ff_json_end(&w->json, ']');
    ff_json_end(&w->json, '}');
    return ok && !w->title.failed;
}

static bool write_speedscope(const struct ff_write *write)
{
    const struct ff_profile *profile = write->profile;
    struct ff_expansion how = {.each_sample = ff_writes_time(write)};
    if (!ff_check_expansion(profile, how, "speedscope output", write->err))
        return false;
    struct writer w = {.profile = profile,
                       .json = {.out = &write->sink->buf},
                       .timed = ff_writes_time(write),
                       .frames = ff_unset_ids(profile->frames.count)};
    if (w.timed)
        ff_note(write->diag, "speedscope output keeps the order of the samples but not their "
                             "times; pprof (.pb.gz) keeps them");
    ff_note_labels_lost(write);
    ff_json_begin(&w.json, NULL, '{');
    ff_json_put_text(&w.json, "$schema", "https://www.speedscope.app/file-format-schema.json");
    ff_json_put_text(&w.json, "exporter", "flamefold@" FF_VERSION);
    ff_json_put_int(&w.json, "activeProfileIndex", 0);
    ff_json_begin(&w.json, "shared", '{');
    ff_json_begin(&w.json, "frames", '[');
    bool ok = w.frames && sort_into_groups(&w) && put_frames(&w);
    ff_json_end(&w.json, ']');
    ff_json_end(&w.json, '}');
    ff_json_break(&w.json, "\n");
    ff_json_begin(&w.json, "profiles", '[');
    for (size_t i = 0; ok && i < w.groups.count; i++)
        ok = put_profile(&w, &w.groups.items[i]);
    ff_json_end(&w.json, ']');
    ff_json_end(&w.json, '}');
    ff_buf_byte(w.json.out, '\n');
    free(w.groups.items);
    free(w.order);
    free(w.frames);
    free(w.path.items);
    ff_buf_free(&w.title);
    return ok || ff_fail_memory(write->err);
}

const struct ff_writer ff_speedscope_writer = {.shows = FF_SHOWS_PROFILE,
                                               .wants_with = ff_wants_everything,
                                               .canonical = true,
                                               .write = write_speedscope};
