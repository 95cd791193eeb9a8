#include "analysis/report/source_sheets.h"
#include "profile/labels.h"
#include "render/explorer/panels.h"

/* A label with more values names requests or the like, and ranking them would only cost time. */
enum { MAX_VALUES = 5000, MAX_LABELS = 6 };

bool ff_label_names_peers(struct ff_span key)
{
    return !ff_span_is(key, FF_LABEL_THREAD) && !ff_span_is(key, FF_LABEL_TID) &&
           !ff_span_is(key, FF_LABEL_PID) && !ff_span_is(key, FF_LABEL_COMMAND);
}

static void add_outlier(struct ff_json_writer *json, const struct ff_source_table *table,
                        const struct ff_outlier *one)
{
    ff_json_begin(json, NULL, '{');
    ff_json_put_string(json, "value", table->sources.items[one->source].name);
    ff_json_put_string(json, "function", ff_table_name(table, one->contrast.cost));
    ff_json_put_text(json, "cost", ff_cost_name(one->contrast.cost));
    ff_json_put_value(json, "share", ff_value_from_double(one->contrast.after));
    ff_json_put_value(json, "rest", ff_value_from_double(one->contrast.before));
    ff_json_put_value(json, "confidence", ff_value_from_double(one->contrast.confidence));
    ff_json_end(json, '}');
}

bool ff_panel_ranking(struct ff_json_writer *json, const struct ff_profile *profile,
                      const char *key, const struct ff_write_options *options, struct ff_error *err)
{
    struct ff_diff_options by_label = *options->diff;
    by_label.by = key;
    by_label.sources = NULL;
    struct ff_source_table table = {0};
    struct ff_outliers outliers = {0};
    bool ok = ff_source_table_build(&table, profile, &by_label, err) &&
              (table.sources.count < FF_LEAST_SOURCES || ff_rank_outliers(&outliers, &table, err));
    ff_json_begin(json, NULL, '{');
    ff_json_begin(json, "outliers", '[');
    for (size_t i = 0; ok && i < outliers.list.count; i++)
        add_outlier(json, &table, &outliers.list.items[i]);
    ff_json_end(json, ']');
    ff_json_begin(json, "totals", '[');
    for (size_t i = 0; ok && i < table.sources.count; i++) {
        ff_json_begin(json, NULL, '[');
        ff_json_put_string(json, NULL, table.sources.items[i].name);
        ff_json_put_value(json, NULL, ff_value_from_double(table.sources.items[i].total));
        ff_json_end(json, ']');
    }
    ff_json_end(json, ']');
    ff_json_end(json, '}');
    ff_outliers_free(&outliers);
    ff_source_table_free(&table);
    return ok;
}

static int compare_keys(const void *a, const void *b, void *context)
{
    (void)context;
    const char *x = *(const char *const *)a, *y = *(const char *const *)b;
    int order = FF_ORDER(strcmp(x, FF_LABEL_HOST) != 0, strcmp(y, FF_LABEL_HOST) != 0);
    return order ? order : strcmp(x, y);
}

static bool find_keys(const struct ff_profile *profile, ff_strings *keys)
{
    if (profile->label_sets.texts.count <= FF_LEAST_SOURCES || ff_profile_is_diff(profile))
        return true;
    uint32_t *values = ff_zeroed(profile->strings.texts.count, sizeof *values);
    bool *visited = ff_zeroed(profile->label_sets.texts.count, sizeof *visited);
    struct ff_map seen = {0};
    bool ok = values && visited;
    for (size_t row = 0; ok && row < profile->rows.count; row++) {
        ff_labels_id set = profile->rows.items[row].labels;
        if (visited[set])
            continue;
        visited[set] = true;
        struct ff_labels labels = ff_labels(profile, set);
        for (size_t i = 0; ok && i < labels.count; i++) {
            struct ff_label label = labels.items[i];
            values[label.key] += ff_map_get(&seen, label.key, label.value) == FF_NONE;
            ok = ff_map_put(&seen, label.key, label.value, 0);
        }
    }
    for (ff_str key = 0; ok && key < profile->strings.texts.count; key++)
        if (values[key] >= FF_LEAST_SOURCES && values[key] <= MAX_VALUES &&
            ff_label_names_peers(ff_string(profile, key)))
            ok = FF_PUSH(*keys, ff_string(profile, key).ptr);
    ff_sort(keys->items, keys->count, sizeof *keys->items, compare_keys, NULL);
    keys->count = FF_MIN(keys->count, MAX_LABELS);
    ff_map_free(&seen);
    free(visited);
    free(values);
    return ok;
}

bool ff_panel_rankings(struct ff_json_writer *json, const struct ff_profile *profile,
                       const struct ff_write_options *options, struct ff_error *err)
{
    ff_strings keys = {0};
    bool ok = find_keys(profile, &keys) || ff_fail_memory(err);
    ff_json_begin(json, "peerLabels", '[');
    for (size_t i = 0; i < keys.count; i++)
        ff_json_put_text(json, NULL, keys.items[i]);
    ff_json_end(json, ']');
    ff_json_begin(json, "rankings", '[');
    /* A shallow copy, which is only read. */
    struct ff_profile event = *profile;
    for (event.primary = 0; !options->served && event.primary < profile->columns.count;
         event.primary++) {
        ff_json_begin(json, NULL, '[');
        for (size_t i = 0; ok && i < keys.count; i++)
            ok = ff_panel_ranking(json, &event, keys.items[i], options, err);
        ff_json_end(json, ']');
    }
    ff_json_end(json, ']');
    free(keys.items);
    return ok;
}
