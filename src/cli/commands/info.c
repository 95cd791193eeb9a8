#include "base/clock.h"
#include "base/escape.h"
#include "cli/command.h"
#include "cli/console.h"
#include "filters/transform/transform.h"
#include "pipeline/events.h"
#include "pipeline/load.h"
#include "profile/labels.h"
#include "profile/origin.h"

enum { VALUES_SHOWN = 8, COMMAND_SHOWN = 40 };

static void add_heading(struct ff_buf *out, const char *heading)
{
    ff_buf_printf(out, "%-10s", heading);
}

static void add_count(struct ff_buf *out, const char *heading, uint64_t count)
{
    add_heading(out, heading);
    ff_buf_grouped(out, ff_value_of(count));
    ff_buf_byte(out, '\n');
}

static void add_fact(struct ff_buf *out, const char *heading, struct ff_span text)
{
    if (!text.len)
        return;
    add_heading(out, heading);
    ff_escape_plain(out, text);
    ff_buf_byte(out, '\n');
}

static void add_events(struct ff_buf *out, const struct ff_profile *profile)
{
    struct ff_buf line = {0};
    for (ff_column_id id = 0; id < profile->columns.count; id++) {
        const struct ff_column *column = &profile->columns.items[id];
        const char *unit = ff_column_unit(profile, id);
        const char *side = column->side == FF_SIDE_BEFORE ? "before"
                           : column->side                 ? "after"
                                                          : "(unnamed)";
        line.len = 0;
        ff_buf_text(&line, column->name ? ff_string(profile, column->name).ptr : side);
        if (column->name && column->side)
            ff_buf_printf(&line, ", %s", side);
        ff_buf_text(&line, ": ");
        ff_buf_quantity(&line, column->total, unit);
        if (column->counted && strcmp(unit, "samples") != 0) {
            ff_buf_text(&line, " in ");
            ff_buf_quantity(&line, ff_value_of(column->count), "samples");
        }
        ff_buf_printf(&line, " (unit: %s%s)", *unit ? unit : "unknown",
                      id == profile->primary && profile->columns.count > 1 && !column->side
                          ? "; the default"
                          : "");
        add_heading(out, id ? "" : "events");
        ff_escape_plain(out, ff_buf_view(&line));
        ff_buf_byte(out, '\n');
    }
    ff_buf_free(&line);
}

static void add_samples(struct ff_buf *out, const struct ff_profile *profile)
{
    uint64_t count = 0;
    for (ff_column_id id = 0; id < profile->columns.count; id++)
        if (id == profile->primary || !profile->one_event)
            count += FF_MIN(profile->columns.items[id].count, INT64_MAX - count);
    if (profile->columns.items[profile->primary].counted)
        add_count(out, "samples", count);
    else
        ff_buf_text(out, "samples   not known: the input has only weights\n");
    if (profile->lost)
        add_count(out, "lost", profile->lost);
}

static void add_instant(struct ff_buf *out, const char *heading, int64_t time)
{
    time_t seconds = (time_t)(time / FF_SECOND);
    struct tm local;
    char date[32], zone[8];
    if (!localtime_r(&seconds, &local) ||
        !strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%S", &local) ||
        !strftime(zone, sizeof zone, "%z", &local))
        return;
    ff_buf_printf(out, "%-10s%s.%03d%s\n", heading, date, (int)(time % FF_SECOND / FF_MILLISECOND),
                  zone);
}

static void add_times(struct ff_buf *out, struct ff_timeline timeline)
{
    add_heading(out, "duration");
    if (timeline.start > timeline.end) {
        ff_buf_text(out, "not known\n");
        return;
    }
    if (timeline.start == timeline.end && !timeline.timed && timeline.clock == FF_CLOCK_WALL) {
        ff_buf_text(out, "not known\n");
        add_instant(out, "start", timeline.start);
        return;
    }
    ff_buf_quantity(out, ff_value_of((uint64_t)timeline.end - (uint64_t)timeline.start),
                    "nanoseconds");
    ff_buf_text(out, timeline.timed ? ", with a time on each sample\n"
                                    : ", with no time on the samples\n");
    if (timeline.clock == FF_CLOCK_WALL) {
        add_instant(out, "start", timeline.start);
        add_instant(out, "end", timeline.end);
    }
}

static uint64_t number_or_most(struct ff_span text)
{
    uint64_t number;
    return ff_span_to_u64(text, &number) ? number : UINT64_MAX;
}

static int compare_labels(const void *a, const void *b, void *context)
{
    const struct ff_label *x = a, *y = b;
    int order = ff_span_compare(ff_string(context, x->key), ff_string(context, y->key));
    if (order)
        return order;
    /* Numbers come first, by size. */
    struct ff_span left = ff_string(context, x->value), right = ff_string(context, y->value);
    order = FF_ORDER(number_or_most(left), number_or_most(right));
    return order ? order : ff_span_compare(left, right);
}

typedef FF_ARRAY(struct ff_label) label_list;

/* The distinct labels in use, sorted, and the number of threads among them. */
static bool collect_labels(const struct ff_profile *profile, label_list *all, size_t *threads)
{
    struct ff_map seen = {0}, thread_ids = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < profile->rows.count; i++) {
        ff_labels_id set = profile->rows.items[i].labels;
        struct ff_labels labels = ff_labels(profile, set);
        for (const struct ff_label *label = labels.items; ok && label < labels.items + labels.count;
             label++)
            if (ff_map_get(&seen, label->key, label->value) == FF_NONE)
                ok = ff_map_put(&seen, label->key, label->value, 0) && FF_PUSH(*all, *label);
        ff_str id = ff_label_value(profile, set, FF_SPAN(FF_LABEL_TID));
        id = id != FF_NONE ? id : ff_label_value(profile, set, FF_SPAN(FF_LABEL_THREAD));
        if (ok && id != FF_NONE)
            ok = ff_map_put(&thread_ids, id, ff_label_value(profile, set, FF_SPAN(FF_LABEL_HOST)),
                            0);
    }
    *threads = thread_ids.count;
    ff_map_free(&seen);
    ff_map_free(&thread_ids);
    ff_sort(all->items, all->count, sizeof *all->items, compare_labels, profile);
    return ok;
}

static void add_value(struct ff_buf *out, const struct ff_profile *profile, struct ff_label label)
{
    struct ff_buf value = {0};
    if (ff_span_is(ff_string(profile, label.key), FF_LABEL_COMMAND))
        ff_buf_short_command(&value, ff_string(profile, label.value), COMMAND_SHOWN);
    else
        ff_buf_span(&value, ff_string(profile, label.value));
    ff_escape_plain(out, ff_buf_view(&value));
    out->failed |= value.failed;
    ff_buf_free(&value);
}

static void add_labels(struct ff_buf *out, const struct ff_profile *profile)
{
    label_list all = {0};
    size_t threads;
    out->failed |= !collect_labels(profile, &all, &threads);
    if (threads)
        add_count(out, "threads", threads);
    else
        ff_buf_text(out, "threads   not known\n");
    if (!all.count)
        ff_buf_text(out, "labels    none\n");
    for (size_t first = 0, end; first < all.count; first = end) {
        add_heading(out, first ? "" : "labels");
        ff_escape_plain(out, ff_string(profile, all.items[first].key));
        for (end = first; end < all.count && all.items[end].key == all.items[first].key; end++) {
            if (end - first < VALUES_SHOWN) {
                ff_buf_text(out, end == first ? ": " : ", ");
                add_value(out, profile, all.items[end]);
            }
        }
        if (end - first > VALUES_SHOWN)
            ff_buf_printf(out, " and %zu more", end - first - VALUES_SHOWN);
        ff_buf_byte(out, '\n');
    }
    free(all.items);
}

static int run_info(struct ff_invocation *invocation)
{
    const struct ff_settings *settings = &invocation->settings;
    struct ff_error *err = invocation->err;
    if (settings->output.paths.count || settings->output.to) {
        ff_fail_usage(err, "info prints text on standard output");
        ff_way_out(err, "`flamefold convert` writes other formats");
        return FF_EXIT_FAILED;
    }
    unsigned wants = FF_WANT_LABELS | FF_WANT_COLUMNS | ff_transform_wants(&settings->filter);
    struct ff_profile profile = {0};
    struct ff_buf out = {0};
    bool ok = ff_transform_check(&settings->filter, err) && ff_check_has_input(invocation) &&
              ff_load(&profile, invocation->arguments.items, invocation->arguments.count, settings,
                      wants, invocation->diag, err) &&
              ff_check_default_event(&profile, &settings->read, invocation->diag, err) &&
              ff_transform(&profile, &settings->filter, invocation->diag, err);
    if (ok) {
        add_heading(&out, "input");
        ff_escape_plain(&out, ff_string(&profile, profile.source));
        ff_buf_printf(&out, "\nformat    %s\n", profile.format ? profile.format : "none");
        add_fact(&out, "command", ff_string(&profile, profile.command));
        add_fact(&out, "host", ff_string(&profile, profile.host));
        add_events(&out, &profile);
        add_samples(&out, &profile);
        add_times(&out, profile.timeline);
        add_labels(&out, &profile);
    }
    ff_profile_free(&profile);
    return ok ? ff_print(&out, err) : FF_EXIT_FAILED;
}

const struct ff_command ff_info_command = {
    .name = "info",
    .summary = "describe a profile",
    .usage = "[OPTION...] [FILE|DIR...]",
    .about = "Prints a profile's format, command, host, events, units, sample count, duration, "
             "threads and "
             "labels: what --event, --since, --label and --group-by can choose from.",
    .examples = "flamefold info recording.jfr\nflamefold info /var/lib/flamefold --since -1h",
    .groups = FF_SHOW_GROUP(READ),
    .run = run_info,
};
