/* speedscope's JSON: one sampled profile for each column and thread, in order of time. */
#include "base/escape.h"
#include "base/version.h"
#include "filters/write/entries.h"

struct group {
    ff_column_id column;
    struct ff_thread thread;
    ff_value total;
    size_t first, count; /* in `order` */
};

struct writer {
    const struct ff_profile *profile;
    struct ff_buf *out;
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
        ff_buf_text(w->out, known.count ? ",\n{\"name\":" : "\n{\"name\":");
        ff_escape_json(w->out, ff_string(profile, frame->name));
        if (frame->file) {
            ff_buf_text(w->out, ",\"file\":");
            ff_escape_json(w->out, ff_string(profile, frame->file));
        }
        ff_buf_byte(w->out, '}');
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
    ff_buf_text(w->out, "\n[");
    while (w->path.count) {
        ff_buf_u64(w->out, w->path.items[--w->path.count]);
        ff_buf_text(w->out, w->path.count ? "," : "");
    }
    ff_buf_byte(w->out, ']');
    return true;
}

/* Writes the stacks or the weights. A run of samples with one stack looks the same as one. */
static bool put_samples(struct writer *w, const struct group *group, bool weights)
{
    const struct ff_row *rows = w->profile->rows.items;
    const uint32_t *order = w->order + group->first;
    for (size_t i = 0; i < group->count && !w->out->failed;) {
        ff_buf_text(w->out, i ? "," : "");
        ff_node_id node = rows[row_at(w, order[i])].node;
        ff_value weight = 0;
        for (; i < group->count && rows[row_at(w, order[i])].node == node; i++)
            if (weights)
                weight += w->timed ? ff_value_from_double(w->profile->log.items[order[i]].weight)
                                   : rows[order[i]].weight;
        if (weights)
            ff_buf_value(w->out, weight);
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
    ff_escape_json(w->out, ff_buf_view(&w->title));
}

/* speedscope ignores this member; our reader takes the column and the thread from it. */
static void put_origin(struct writer *w, const struct group *group)
{
    const struct ff_column *column = &w->profile->columns.items[group->column];
    ff_buf_text(w->out, ",\"flamefold\":{\"event\":");
    ff_escape_json(w->out, ff_string(w->profile, column->name));
    ff_buf_text(w->out, ",\"unit\":");
    ff_escape_json(w->out, ff_string(w->profile, column->unit));
    if (group->thread.name.len) {
        ff_buf_text(w->out, ",\"thread\":");
        ff_escape_json(w->out, group->thread.name);
    }
    if (group->thread.tid != FF_NO_ID)
        ff_buf_printf(w->out, ",\"tid\":%jd", (intmax_t)group->thread.tid);
    ff_buf_byte(w->out, '}');
}

static bool put_profile(struct writer *w, const struct group *group)
{
    const char *unit = ff_column_unit(w->profile, group->column);
    ff_buf_text(w->out, "\n{\"type\":\"sampled\",\"name\":");
    put_title(w, group);
    put_origin(w, group);
    ff_buf_printf(w->out, ",\"unit\":\"%s\",\"startValue\":0,\"endValue\":",
                  strcmp(unit, "nanoseconds") == 0 || strcmp(unit, "bytes") == 0 ? unit : "none");
    ff_buf_value(w->out, group->total);
    ff_buf_text(w->out, ",\"samples\":[");
    bool ok = put_samples(w, group, false);
    ff_buf_text(w->out, "],\n\"weights\":[");
    put_samples(w, group, true);
    ff_buf_text(w->out, "]}");
    return ok && !w->title.failed;
}

static bool write_speedscope(const struct ff_write *write)
{
    const struct ff_profile *profile = write->profile;
    struct writer w = {.profile = profile,
                       .out = &write->sink->buf,
                       .timed = ff_writes_time(write),
                       .frames = ff_unset_ids(profile->frames.count)};
    if (w.timed)
        ff_note(write->diag, "speedscope output keeps the order of the samples but not their "
                             "times; pprof (.pb.gz) keeps them");
    ff_note_labels_lost(write);
    ff_buf_text(w.out, "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
                       "\"exporter\":\"flamefold@" FF_VERSION "\",\"activeProfileIndex\":0,"
                       "\"shared\":{\"frames\":[");
    bool ok = w.frames && sort_into_groups(&w) && put_frames(&w);
    ff_buf_text(w.out, "]},\n\"profiles\":[");
    for (size_t i = 0; ok && i < w.groups.count; i++) {
        ff_buf_text(w.out, i ? "," : "");
        ok = put_profile(&w, &w.groups.items[i]);
    }
    ff_buf_text(w.out, "]}\n");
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
