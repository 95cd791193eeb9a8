#include "pipeline/settings.h"

#include "filters/transform/transform.h"

#define MERGE(field) offsetof(struct ff_merge_options, field)
#define OUTPUT(field) offsetof(struct ff_output_options, field)

static const struct ff_option merge_options[] = {
    {"files-from", 0, FF_OPTION_PATHS, MERGE(files_from), "FILE",
     "also read the files listed here, one a line"},
    {"prefix-source", 0, FF_OPTION_FLAG, MERGE(prefix_source), NULL,
     "put each file's name at the root, and in the label 'source'"},
    {"normalize", 'n', FF_OPTION_FLAG, MERGE(normalize), NULL, "give each input equal weight"},
    {"keep-going", 'k', FF_OPTION_FLAG, MERGE(keep_going), NULL, "skip and count bad files"},
};

static const struct ff_option output_options[] = {
    {"output", 'o', FF_OPTION_PATHS, OUTPUT(paths), "FILE",
     "write here, in the format of the extension; may be repeated"},
    {"to", 0, FF_OPTION_TEXT, OUTPUT(to), "FORMAT", "the output format, whatever the extension"},
    {"view", 0, FF_OPTION_CHOICE, OUTPUT(view), "flame|heatmap|callgraph|report|sandwich",
     "what a picture shows"},
};

static const struct ff_option_group merge_group = {"Several inputs", merge_options,
                                                   FF_COUNT(merge_options)};
static const struct ff_option_group output_group = {"Output", output_options,
                                                    FF_COUNT(output_options)};

void ff_settings_bind(struct ff_settings *settings,
                      struct ff_option_binding bindings[FF_GROUP_COUNT])
{
    const struct ff_option_binding all[FF_GROUP_COUNT] = {
        [FF_GROUP_OUTPUT] = {&output_group, &settings->output},
        [FF_GROUP_READ] = {&ff_read_option_group, &settings->read},
        [FF_GROUP_TEXT] = {&ff_text_option_group, &settings->read.text},
        [FF_GROUP_SYMBOLS] = {&ff_symbol_option_group, &settings->read.symbols},
        [FF_GROUP_MERGE] = {&merge_group, &settings->merge},
        [FF_GROUP_FILTER] = {&ff_filter_option_group, &settings->filter},
        [FF_GROUP_DRAW] = {&ff_draw_option_group, &settings->draw},
        [FF_GROUP_DIFF] = {&ff_diff_option_group, &settings->diff},
        [FF_GROUP_EXPORT] = {&ff_export_option_group, &settings->export},
    };
    memcpy(bindings, all, sizeof all);
}

void ff_settings_settle(struct ff_settings *settings)
{
    if (settings->output.view != FF_VIEW_SANDWICH)
        return;
    settings->draw.sandwiched = settings->filter.focus;
    settings->filter.focus = (ff_strings){0};
}

void ff_settings_release(struct ff_settings *settings)
{
    struct ff_option_binding bindings[FF_GROUP_COUNT];
    ff_settings_bind(settings, bindings);
    for (size_t i = 0; i < FF_GROUP_COUNT; i++)
        ff_options_release(bindings[i].group, bindings[i].settings);
    free(settings->draw.sandwiched.items);
    settings->draw.sandwiched = (ff_strings){0};
}

struct ff_write_options ff_settings_for_writers(const struct ff_settings *settings)
{
    /* Writers only read what the bindings point to. */
    struct ff_option_binding all[FF_GROUP_COUNT];
    ff_settings_bind((struct ff_settings *)settings, all);
    return (struct ff_write_options){.export = &settings->export,
                                     .draw = &settings->draw,
                                     .diff = &settings->diff,
                                     .fixed_strings = settings->filter.fixed_strings,
                                     .reversed = ff_transform_reverses(&settings->filter),
                                     .given = {all[FF_GROUP_READ], all[FF_GROUP_TEXT],
                                               all[FF_GROUP_SYMBOLS], all[FF_GROUP_MERGE],
                                               all[FF_GROUP_FILTER]}};
}
