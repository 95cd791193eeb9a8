/* The JSON part of the explorer's data: names, columns, and the colours and constants that the page
 * shares with pictures. web/data/decode.js describes each field. */
#include "analysis/comparison.h"
#include "analysis/sample_weight.h"
#include "analysis/statistics.h"
#include "analysis/waiting.h"
#include "codec/json_writer.h"
#include "profile/kind.h"
#include "profile/origin.h"
#include "render/color/diff_colors.h"
#include "render/color/heat_color.h"
#include "render/explorer/panels.h"
#include "render/explorer/payload.h"
#include "render/views/time_rules.h"

enum { HEAT_SHADES = 16, COMMAND_LENGTH = 72 };

static bool add_lists(struct ff_json_writer *json, const struct ff_payload *p)
{
    const struct ff_payload_frame *frames = p->frames.items;
    ff_json_begin(json, "names", '[');
    ff_json_put_text(json, NULL, "");
    for (size_t i = 1; i < p->frames.count; i++)
        if (i == 1 || !ff_span_equal(frames[i].name, frames[i - 1].name))
            ff_json_put_string(json, NULL, frames[i].name);
    ff_json_end(json, ']');
    ff_json_begin(json, "modules", '[');
    for (size_t i = 0; i < p->modules.texts.count; i++)
        ff_json_put_string(json, NULL, p->modules.texts.items[i]);
    ff_json_end(json, ']');
    ff_json_begin(json, "kinds", '[');
    for (enum ff_kind kind = 0; kind < FF_KIND_COUNT; kind++)
        ff_json_put_text(json, NULL, ff_kind_name(kind));
    ff_json_end(json, ']');
    size_t count = p->label_sets.texts.count;
    uint32_t *order = ff_unset_ids(count);
    if (!order)
        return false;
    for (uint32_t set = 0; set < count; set++)
        order[p->label_ranks[set]] = set;
    ff_json_begin(json, "labelSets", '[');
    for (size_t i = 0; i < count; i++)
        ff_buf_span(ff_json_put(json, NULL), p->label_sets.texts.items[order[i]]);
    ff_json_end(json, ']');
    free(order);
    return true;
}

static void add_columns(struct ff_json_writer *json, const struct ff_payload *p,
                        const double *periods)
{
    static const char *const sides[] = {"", "before", "after"};
    const struct ff_profile *profile = p->profile;
    const char *unit = p->options->draw->countname;
    ff_json_begin(json, "columns", '[');
    for (ff_column_id id = 0; id < profile->columns.count; id++) {
        const struct ff_column *column = &profile->columns.items[id];
        bool renamed = unit && (id == profile->primary || column->side);
        ff_json_begin(json, NULL, '{');
        ff_json_put_text(json, "name", ff_string(profile, column->name).ptr);
        ff_json_put_text(json, "unit", renamed ? unit : ff_column_unit(profile, id));
        ff_json_put_text(json, "side", sides[column->side]);
        ff_json_put_text(json, "source", ff_string(profile, column->source).ptr);
        ff_json_put_value(json, "total", column->total);
        ff_json_put_value(json, "unfiltered", column->unfiltered);
        ff_json_put_value(json, "period", ff_value_from_double(periods[id]));
        ff_json_put_value(json, "quantum", p->quanta[id]);
        ff_json_put_bool(json, "counted", column->counted);
        ff_json_put_value(json, "interval", ff_value_of(column->interval));
        ff_json_put_bool(json, "waits", ff_column_waits(profile, id) != FF_WAITS_NEVER);
        ff_json_end(json, '}');
    }
    ff_json_end(json, ']');
}

/* A diff's columns share one verdict on whether their counts are known. Otherwise each column has
 * its own, for when two of its time ranges are compared. */
static bool add_comparison(struct ff_json_writer *json, const struct ff_payload *p,
                           struct ff_error *err)
{
    const struct ff_profile *profile = p->profile;
    const struct ff_diff_options *options = p->options->diff;
    struct ff_comparison comparison = {0};
    bool diff = ff_profile_is_diff(profile);
    if (!(diff ? ff_comparison_init(&comparison, profile, options, err)
               : ff_diff_options_check(options, err)))
        return false;
    double *periods = ff_zeroed(profile->columns.count, sizeof *periods);
    bool known = periods && comparison.counts != FF_COUNTS_UNKNOWN &&
                 ff_find_sample_weights(profile, options, periods);
    bool unnamed = !*(diff ? comparison.unit : ff_plain_unit(profile, options));
    ff_comparison_free(&comparison);
    if (!periods)
        return ff_fail_memory(err);
    for (ff_column_id id = 0; !known && id < profile->columns.count; id++)
        periods[id] = !diff && !options->counts &&
                      (profile->columns.items[id].counted ||
                       strcmp(ff_column_unit(profile, id), "samples") == 0);
    add_columns(json, p, periods);
    free(periods);
    ff_json_put_text(json, "plainUnit", unnamed ? "" : "samples");
    ff_json_begin(json, "diff", '{');
    ff_json_put_bool(json, "self", options->delta == FF_DELTA_SELF);
    ff_json_put_value(json, "confidence",
                      ff_value_from_double(options->confidence.given
                                               ? options->confidence.value / 100
                                               : FF_DEFAULT_CONFIDENCE));
    for (int sign = -1; sign <= 1; sign += 2) {
        ff_json_begin(json, sign < 0 ? "shrinkage" : "growth", '[');
        for (int step = 1; step <= FF_CHANGE_STEPS; step++)
            ff_json_put_int(json, NULL, ff_change_step_start(sign * step));
        ff_json_end(json, ']');
    }
    ff_json_put_int(json, "leastSamples", FF_LEAST_SAMPLES);
    ff_json_put_int(json, "nominalSamples", FF_NOMINAL_SAMPLES);
    ff_json_put_value(json, "leastUncountedShare", ff_value_from_double(FF_LEAST_UNCOUNTED_SHARE));
    ff_json_put_value(json, "leastShareForSpread", ff_value_from_double(FF_LEAST_SHARE_FOR_SPREAD));
    ff_json_put_int(json, "floorWorth", FF_FLOOR_WORTH);
    ff_json_end(json, '}');
    return true;
}

static void add_legend(struct ff_json_writer *json, const char *key,
                       const struct ff_palette *palette)
{
    ff_json_begin(json, key, '[');
    for (size_t i = 0; i < palette->key_count; i++) {
        ff_json_begin(json, NULL, '[');
        ff_json_put_string(json, NULL, palette->keys[i].label);
        ff_json_put_int(json, NULL, palette->keys[i].color);
        ff_json_end(json, ']');
    }
    ff_json_end(json, ']');
}

static void add_palette(struct ff_json_writer *json, const struct ff_payload *p, bool dark)
{
    const struct ff_palette *palette = &p->palettes[dark], *waiting = p->waiting_palettes[dark];
    bool negate = p->options->diff->negate;
    ff_json_begin(json, dark ? "dark" : "light", '{');
    add_legend(json, "legend", palette);
    ff_json_begin(json, "waitingLegends", '[');
    for (ff_column_id id = 0; id < p->profile->columns.count; id++)
        add_legend(json, NULL, waiting[id].tells_waiting ? &waiting[id] : &(struct ff_palette){0});
    ff_json_end(json, ']');
    ff_json_begin(json, "changes", '[');
    for (int step = -FF_CHANGE_STEPS; step <= FF_CHANGE_STEPS; step++) {
        ff_color fill = ff_change_color(&palette->theme, step, negate);
        ff_json_put_ids(json, NULL, (const uint32_t[]){fill, ff_ink_on(fill)}, 2);
    }
    ff_json_end(json, ']');
    ff_json_begin(json, "heat", '[');
    for (int i = 0; i < HEAT_SHADES; i++)
        ff_json_put_int(json, NULL, ff_heat_color(&palette->theme, (double)i / (HEAT_SHADES - 1)));
    ff_json_end(json, ']');
    ff_json_end(json, '}');
}

static void add_look(struct ff_json_writer *json, const struct ff_write_options *options)
{
    const struct ff_draw_options *draw = options->draw;
    static const char *const themes[] = {"", "light", "dark"};
    ff_json_put_text(json, "title", draw->title);
    ff_json_put_text(json, "subtitle", draw->subtitle);
    ff_json_begin(json, "look", '{');
    ff_json_put_text(json, "theme", themes[draw->theme]);
    ff_json_put_text(json, "sort", draw->sort == FF_SORT_WEIGHT ? "weight" : "name");
    ff_json_put_bool(json, "inverted", draw->inverted);
    ff_json_put_bool(json, "reverse", options->reversed);
    ff_json_put_bool(json, "chart", draw->flamechart);
    ff_json_end(json, '}');
}

static void add_rules(struct ff_json_writer *json)
{
    ff_json_begin(json, "rules", '{');
    ff_json_put_int(json, "minPauseSlots", FF_MIN_PAUSE_SLOTS);
    ff_json_put_int(json, "defaultInterval", FF_DEFAULT_INTERVAL);
    ff_json_put_int(json, "cellsPerOutlier", FF_CELLS_PER_OUTLIER);
    ff_json_put_value(json, "maxOverlapRatio", ff_value_from_double(FF_MAX_OVERLAP_RATIO));
    ff_json_put_value(json, "minWaitingShare", ff_value_from_double(FF_MIN_WAITING_SHARE));
    ff_json_begin(json, "kindSuffixes", '[');
    for (size_t i = 0; ff_kind_suffix(i); i++)
        ff_json_put_text(json, NULL, ff_kind_suffix(i));
    ff_json_end(json, ']');
    ff_json_put_text(json, "wakerSuffix", FF_SUFFIX_WAKER);
    ff_json_end(json, '}');
}

static void add_command(struct ff_json_writer *json, const struct ff_profile *profile)
{
    struct ff_buf command = {0};
    ff_buf_short_command(&command, ff_string(profile, profile->command), COMMAND_LENGTH);
    ff_json_put_string(json, "command", ff_buf_view(&command));
    json->out->failed |= command.failed;
    ff_buf_free(&command);
}

static void add_time(struct ff_json_writer *json, const struct ff_payload *p)
{
    const struct ff_timeline *timeline = &p->profile->timeline;
    if (!p->timed) {
        ff_json_put_null(json, "time");
        return;
    }
    ff_json_begin(json, "time", '{');
    ff_json_put_quoted_int(json, "start", timeline->start);
    ff_json_put_value(json, "duration",
                      ff_value_of((uint64_t)timeline->end - (uint64_t)timeline->start));
    ff_json_put_value(json, "quantum", ff_value_of(p->tick));
    ff_json_put_bool(json, "wall", timeline->clock == FF_CLOCK_WALL);
    ff_json_end(json, '}');
}

bool ff_payload_header(struct ff_buf *out, const struct ff_payload *p, struct ff_error *err)
{
    const struct ff_profile *profile = p->profile;
    struct ff_json_writer writer = {.out = out}, *json = &writer;
    ff_json_begin(json, NULL, '{');
    add_look(json, p->options);
    ff_payload_given(json, p->options);
    ff_json_put_text(json, "source", ff_string(profile, profile->source).ptr);
    add_command(json, profile);
    add_time(json, p);
    add_rules(json);
    ff_json_put_value(json, "lost", ff_value_of(profile->lost));
    ff_json_put_int(json, "primary", profile->primary);
    ff_json_put_bool(json, "normalized", profile->normalized);
    ff_json_put_int(json, "hiddenFrame", p->hidden_frame);
    ff_json_begin(json, "sizes", '{');
    ff_json_put_int(json, "frames", (int64_t)p->frames.count);
    ff_json_put_int(json, "nodes", (int64_t)p->view.nodes.count);
    ff_json_put_int(json, "rows", (int64_t)p->rows.count);
    ff_json_put_int(json, "samples", (int64_t)p->log.count);
    ff_json_end(json, '}');
    if (!(add_lists(json, p) || ff_fail_memory(err)) || !add_comparison(json, p, err) ||
        !ff_panel_rankings(json, profile, p->options, err))
        return false;
    bool source = p->options->draw->source;
    ff_json_put_bool(json, "hasSource", source);
    if (source && !p->options->served && !ff_panel_sources(json, profile, p->options, err))
        return false;
    ff_json_begin(json, "palettes", '{');
    add_palette(json, p, false);
    add_palette(json, p, true);
    ff_json_end(json, '}');
    ff_json_end(json, '}');
    ff_buf_byte(out, '\n');
    return true;
}
