#include "pipeline/sources.h"

#include "analysis/sources/outliers.h"
#include "filters/transform/transform.h"
#include "pipeline/emit.h"
#include "pipeline/load.h"
#include "profile/labels.h"

extern const struct ff_writer ff_outliers_report_writer, ff_outliers_picture_writer;
extern const struct ff_writer ff_trend_report_writer, ff_trend_picture_writer;

static bool is_one_of(const char *name, const char *names)
{
    for (struct ff_span rest = ff_span_of(names); rest.len;)
        if (ff_span_is(ff_span_split(&rest, ' '), name))
            return true;
    return false;
}

/* Points each target at a copy of its format, in `formats`, that has the question's writer. */
static bool choose_writers(struct ff_plan *plan, struct ff_format *formats,
                           enum ff_question question, struct ff_error *err)
{
    static const struct ff_writer *const writers[][2] = {
        [FF_FIND_OUTLIERS] = {&ff_outliers_report_writer, &ff_outliers_picture_writer},
        [FF_FIND_TREND] = {&ff_trend_report_writer, &ff_trend_picture_writer},
    };
    for (size_t i = 0; i < plan->targets.count; i++) {
        formats[i] = *plan->targets.items[i].format;
        bool picture = is_one_of(formats[i].name, "svg png pdf");
        if (!picture && !is_one_of(formats[i].name, "text markdown json csv"))
            return ff_fail_usage(err, "%s output cannot show %s", formats[i].name,
                                 question == FF_FIND_TREND ? "a trend" : "outliers") ||
                   ff_way_out(err, "use text, .md, .json, .csv, .svg, .png or .pdf");
        memset(formats[i].writers, 0, sizeof formats[i].writers);
        formats[i].writers[0] = writers[question][picture];
        plan->targets.items[i].format = &formats[i];
    }
    return true;
}

/* The path that names the directory which holds `file`, without its last slashes; else nothing. */
static struct ff_span directory_of(const char *file, const ff_strings *paths)
{
    for (size_t i = 0; i < paths->count; i++) {
        struct ff_span directory = ff_span_of(paths->items[i]);
        while (ff_span_eat_end(&directory, "/"))
            continue;
        if (strncmp(file, directory.ptr, directory.len) == 0 && file[directory.len] == '/')
            return directory;
    }
    return FF_SPAN("");
}

/* Given enough directories to compare and nothing else, each is one source. */
static bool name_by_directory(struct ff_inputs *inputs, const ff_strings *paths, size_t least)
{
    for (size_t i = 0; i < inputs->files.count; i++)
        if (paths->count < least || !directory_of(inputs->files.items[i].path, paths).len)
            return false;
    for (size_t i = 0; i < inputs->files.count; i++)
        inputs->files.items[i].name = directory_of(inputs->files.items[i].path, paths);
    return true;
}

/* A file that is named twice is two sources. */
static bool list_names(struct ff_inputs *inputs, bool shared, struct ff_strtab *names)
{
    struct ff_buf text = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < inputs->files.count; i++) {
        struct ff_span *name = &inputs->files.items[i].name;
        text.len = 0;
        ff_buf_span(&text, *name);
        if (!shared && ff_strtab_find(names, *name) != FF_NONE)
            ff_buf_printf(&text, " (input %zu)", i + 1);
        uint32_t id = ff_strtab_intern(names, ff_buf_view(&text));
        ok = id != FF_NONE && !text.failed;
        if (ok)
            *name = names->texts.items[id];
    }
    ff_buf_free(&text);
    return ok;
}

static int compare_paths(const void *a, const void *b, void *context)
{
    (void)context;
    return strverscmp(((const struct ff_input *)a)->path, ((const struct ff_input *)b)->path);
}

/* Sets `order` to the inputs' names, which `names` keeps. */
static bool name_sources(struct ff_inputs *inputs, const ff_strings *paths, size_t least,
                         struct ff_strtab *names, ff_strings *order)
{
    /* In one directory, build9 comes before build10. */
    if (paths->count == 1)
        ff_sort(inputs->files.items, inputs->files.count, sizeof *inputs->files.items,
                compare_paths, NULL);
    bool ok = list_names(inputs, name_by_directory(inputs, paths, least), names);
    for (size_t i = 0; ok && i < names->texts.count; i++)
        ok = FF_PUSH(*order, names->texts.items[i].ptr);
    return ok;
}

static bool check_sources(const struct ff_profile *profile, const char *by, struct ff_error *err)
{
    if (ff_profile_is_diff(profile))
        return ff_fail(err, "the input is a diff: it has two counts a line") ||
               ff_way_out(err, "use --from folded if its names end in numbers");
    for (ff_labels_id set = 1; by && set < profile->label_sets.texts.count; set++)
        if (ff_label_value(profile, set, ff_span_of(by)) != FF_NONE)
            return true;
    return !by || ff_fail(err, "no sample has the label '%s'", by) ||
           ff_way_out(err, "`flamefold info` lists the labels; without --by, files are compared");
}

bool ff_compare_sources(enum ff_question question, const ff_strings *paths,
                        const struct ff_settings *given, const struct ff_diag *diag,
                        struct ff_error *err)
{
    struct ff_settings settings = *given;
    const char *by = given->diff.by;
    struct ff_plan plan;
    if (settings.output.view)
        return ff_fail_usage(err, "this command has one picture, so it takes no --view");
    if (!ff_diff_options_check(&settings.diff, err) ||
        !ff_plan_outputs(&plan, &settings, "text", "-", err))
        return false;
    /* Scaling would lose the numbers of samples, so the analysis does it. */
    settings.merge.normalize = false;
    settings.merge.label_source = !by;
    unsigned wants =
        ff_transform_wants(&settings.filter) | FF_WANT_LINES | (by ? FF_WANT_LABELS : 0);
    struct ff_format *formats = ff_zeroed(plan.targets.count, sizeof *formats);
    struct ff_profile profile = {0};
    struct ff_inputs inputs = {0};
    struct ff_strtab names = {0};
    ff_strings order = {0};
    settings.diff.limit = (size_t)settings.export.limit;
    settings.diff.by = by ? by : FF_LABEL_SOURCE;
    settings.diff.sources = by ? NULL : &order;
    size_t least = question == FF_FIND_TREND ? 2 : FF_LEAST_SOURCES;
    bool ok = (formats || ff_fail_memory(err)) && choose_writers(&plan, formats, question, err) &&
              ff_inputs_list(&inputs, paths->items, paths->count, &settings, err) &&
              (by || name_sources(&inputs, paths, least, &names, &order) || ff_fail_memory(err)) &&
              ff_profile_init(&profile, wants, err) &&
              ff_load_inputs(&profile, &inputs, &settings, diag, err) &&
              check_sources(&profile, by, err) &&
              ff_transform(&profile, &settings.filter, diag, err);
    profile.normalized = given->merge.normalize;
    ok = ok && ff_emit(&profile, &plan, &settings, diag, err);
    ff_profile_free(&profile);
    ff_inputs_free(&inputs);
    ff_strtab_free(&names);
    free(order.items);
    free(formats);
    ff_plan_free(&plan);
    return ok;
}
