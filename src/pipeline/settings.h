/* Every option of the pipeline: read, transform, write. */
#ifndef FF_PIPELINE_SETTINGS_H
#define FF_PIPELINE_SETTINGS_H

#include "analysis/diff_options.h"
#include "filters/read/options.h"
#include "filters/transform/options.h"
#include "filters/write/options.h"
#include "profile/writer.h"
#include "render/options.h"

struct ff_merge_options {
    ff_strings files_from;
    bool prefix_source, normalize, keep_going;
    bool label_source; /* no option: sets the label of --prefix-source, and adds no root */
};

struct ff_output_options {
    ff_strings paths;
    const char *to;
    enum ff_view_kind view;
};

/* Zeroed, it holds the defaults. */
struct ff_settings {
    struct ff_read_options read;
    struct ff_merge_options merge;
    struct ff_filter_options filter;
    struct ff_output_options output;
    struct ff_export_options export;
    struct ff_draw_options draw;
    struct ff_diff_options diff;
};

enum ff_group {
    FF_GROUP_OUTPUT,
    FF_GROUP_READ,
    FF_GROUP_TEXT,
    FF_GROUP_SYMBOLS,
    FF_GROUP_MERGE,
    FF_GROUP_FILTER,
    FF_GROUP_DRAW,
    FF_GROUP_DIFF,
    FF_GROUP_EXPORT,
    FF_GROUP_COUNT
};

/* For ff_option_find() and ff_option_set(). */
void ff_settings_bind(struct ff_settings *settings,
                      struct ff_option_binding bindings[FF_GROUP_COUNT]);
/* Call it once all options are set. In a sandwich, --focus names the function and cuts no stack. */
void ff_settings_settle(struct ff_settings *settings);
void ff_settings_release(struct ff_settings *settings);
struct ff_write_options ff_settings_for_writers(const struct ff_settings *settings);

#endif
