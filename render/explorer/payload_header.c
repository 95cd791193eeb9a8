/* The JSON part of the explorer's data: names, columns, and the colours and constants that the page
 * shares with pictures. web/decode.js describes each field. */
#include "analysis/comparison.h"
#include "analysis/sample_weight.h"
#include "analysis/statistics.h"
#include "base/escape.h"
#include "profile/kind.h"
#include "render/color/diff_colors.h"
#include "render/color/heat_color.h"
#include "render/explorer/payload.h"

enum { HEAT_SHADES = 16 };

static const char *json_bool(bool value)
{
    return value ? "true" : "false";
}

static void add_text(struct ff_buf *out, const char *key, const char *text)
{
    ff_buf_printf(out, "\"%s\":", key);
    ff_escape_json(out, ff_span_of(text ? text : ""));
    ff_buf_byte(out, ',');
}

static void add_number(struct ff_buf *out, const char *key, ff_value value)
{
    ff_buf_printf(out, "\"%s\":", key);
    ff_buf_value(out, value);
    ff_buf_byte(out, ',');
}

static bool add_lists(struct ff_buf *out, const struct ff_payload *p)
{
    const struct ff_payload_frame *frames = p->frames.items;
    ff_buf_text(out, "\"names\":[\"\"");
    for (size_t i = 1; i < p->frames.count; i++) {
        if (i > 1 && ff_span_equal(frames[i].name, frames[i - 1].name))
            continue;
        ff_buf_byte(out, ',');
        ff_escape_json(out, frames[i].name);
    }
    ff_buf_text(out, "],\"modules\":[");
    for (size_t i = 0; i < p->modules.texts.count; i++) {
        ff_buf_text(out, i ? "," : "");
        ff_escape_json(out, p->modules.texts.items[i]);
    }
    ff_buf_text(out, "],\"kinds\":[");
    for (enum ff_kind kind = 0; kind < FF_KIND_COUNT; kind++)
        ff_buf_printf(out, "%s\"%s\"", kind ? "," : "", ff_kind_name(kind));
    size_t count = p->label_sets.texts.count;
    uint32_t *order = ff_unset_ids(count);
    if (!order)
        return false;
    for (uint32_t set = 0; set < count; set++)
        order[p->label_ranks[set]] = set;
    ff_buf_text(out, "],\"labelSets\":[");
    for (size_t i = 0; i < count; i++) {
        ff_buf_text(out, i ? "," : "");
        ff_buf_span(out, p->label_sets.texts.items[order[i]]);
    }
    ff_buf_text(out, "],");
    free(order);
    return true;
}

static void add_columns(struct ff_buf *out, const struct ff_payload *p, const double *periods)
{
    static const char *const sides[] = {"", "before", "after"};
    const struct ff_profile *profile = p->profile;
    const char *unit = p->options->draw->countname;
    ff_buf_text(out, "\"columns\":[");
    for (ff_column_id id = 0; id < profile->columns.count; id++) {
        const struct ff_column *column = &profile->columns.items[id];
        bool renamed = unit && (id == profile->primary || column->side);
        ff_buf_text(out, id ? ",{" : "{");
        add_text(out, "name", ff_string(profile, column->name).ptr);
        add_text(out, "unit", renamed ? unit : ff_column_unit(profile, id));
        add_text(out, "side", sides[column->side]);
        add_text(out, "source", ff_string(profile, column->source).ptr);
        add_number(out, "total", column->total);
        add_number(out, "unfiltered", column->unfiltered);
        add_number(out, "period", ff_value_from_double(periods[id]));
        add_number(out, "quantum", p->quanta[id]);
        ff_buf_printf(out, "\"counted\":%s}", json_bool(column->counted));
    }
    ff_buf_text(out, "],");
}

/* A diff's columns share one verdict on whether their counts are known. Otherwise each column has
 * its own, for when two of its time ranges are compared. */
static bool add_comparison(struct ff_buf *out, const struct ff_payload *p, struct ff_error *err)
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
    bool unnamed = diff && !*comparison.unit;
    ff_comparison_free(&comparison);
    if (!periods)
        return ff_fail_memory(err);
    for (ff_column_id id = 0; !known && id < profile->columns.count; id++)
        periods[id] = !diff && !options->counts &&
                      (profile->columns.items[id].counted ||
                       strcmp(ff_column_unit(profile, id), "samples") == 0);
    add_columns(out, p, periods);
    free(periods);
    add_text(out, "plainUnit", unnamed ? "" : "samples");
    ff_buf_printf(out, "\"diff\":{\"self\":%s,", json_bool(options->delta == FF_DELTA_SELF));
    add_number(out, "confidence",
               ff_value_from_double(options->confidence.given ? options->confidence.value / 100
                                                              : FF_DEFAULT_CONFIDENCE));
    for (int sign = -1; sign <= 1; sign += 2) {
        ff_buf_text(out, sign < 0 ? "\"shrinkage\":[" : "\"growth\":[");
        for (int step = 1; step <= FF_CHANGE_STEPS; step++)
            ff_buf_printf(out, "%s%d", step > 1 ? "," : "", ff_change_step_start(sign * step));
        ff_buf_text(out, "],");
    }
    ff_buf_printf(out, "\"leastSamples\":%d},", FF_LEAST_SAMPLES);
    return true;
}

static void add_palette(struct ff_buf *out, const struct ff_palette *palette, bool negate)
{
    ff_buf_text(out, "{\"legend\":[");
    for (size_t i = 0; i < palette->key_count; i++) {
        ff_buf_text(out, i ? ",[" : "[");
        ff_escape_json(out, palette->keys[i].label);
        ff_buf_printf(out, ",%u]", palette->keys[i].color);
    }
    ff_buf_text(out, "],\"changes\":[");
    for (int step = -FF_CHANGE_STEPS; step <= FF_CHANGE_STEPS; step++) {
        ff_color fill = ff_change_color(&palette->theme, step, negate);
        ff_buf_printf(out, "%s[%u,%u]", step > -FF_CHANGE_STEPS ? "," : "", fill, ff_ink_on(fill));
    }
    ff_buf_text(out, "],\"heat\":[");
    for (int i = 0; i < HEAT_SHADES; i++)
        ff_buf_printf(out, "%s%u", i ? "," : "",
                      ff_heat_color(&palette->theme, (double)i / (HEAT_SHADES - 1)));
    ff_buf_text(out, "]}");
}

static void add_look(struct ff_buf *out, const struct ff_draw_options *draw)
{
    static const char *const themes[] = {"", "light", "dark"};
    add_text(out, "title", draw->title);
    add_text(out, "subtitle", draw->subtitle);
    ff_buf_text(out, "\"look\":{");
    add_text(out, "theme", themes[draw->theme]);
    add_text(out, "sort", draw->sort == FF_SORT_WEIGHT ? "weight" : "name");
    ff_buf_printf(out, "\"inverted\":%s,\"chart\":%s},", json_bool(draw->inverted),
                  json_bool(draw->flamechart));
}

static void add_time(struct ff_buf *out, const struct ff_payload *p)
{
    const struct ff_timeline *timeline = &p->profile->timeline;
    if (!p->timed) {
        ff_buf_text(out, "\"time\":null,");
        return;
    }
    ff_buf_text(out, "\"time\":{\"start\":\"");
    ff_buf_i64(out, timeline->start);
    ff_buf_text(out, "\",");
    add_number(out, "duration", ff_value_of((uint64_t)timeline->end - (uint64_t)timeline->start));
    add_number(out, "quantum", ff_value_of(p->tick));
    ff_buf_printf(out, "\"wall\":%s},", json_bool(timeline->clock == FF_CLOCK_WALL));
}

bool ff_payload_header(struct ff_buf *out, const struct ff_payload *p, struct ff_error *err)
{
    const struct ff_profile *profile = p->profile;
    ff_buf_byte(out, '{');
    add_look(out, p->options->draw);
    add_text(out, "source", ff_string(profile, profile->source).ptr);
    add_time(out, p);
    add_number(out, "lost", ff_value_of(profile->lost));
    ff_buf_printf(out,
                  "\"primary\":%u,\"normalized\":%s,\"hiddenFrame\":%u,"
                  "\"sizes\":{\"frames\":%zu,\"nodes\":%zu,\"rows\":%zu,\"samples\":%zu},",
                  profile->primary, json_bool(profile->normalized), p->hidden_frame,
                  p->frames.count, p->view.nodes.count, p->rows.count, p->log.count);
    if (!(add_lists(out, p) || ff_fail_memory(err)) || !add_comparison(out, p, err))
        return false;
    ff_buf_text(out, "\"palettes\":{\"light\":");
    add_palette(out, &p->palettes[0], p->options->diff->negate);
    ff_buf_text(out, ",\"dark\":");
    add_palette(out, &p->palettes[1], p->options->diff->negate);
    ff_buf_text(out, "}}\n");
    return true;
}
