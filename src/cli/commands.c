#include "cli/command.h"

#include "base/suggest.h"

extern const struct ff_command ff_fold_command;
extern const struct ff_command ff_filter_command;
extern const struct ff_command ff_merge_command;
extern const struct ff_command ff_diff_command;
extern const struct ff_command ff_outliers_command;
extern const struct ff_command ff_trend_command;
extern const struct ff_command ff_render_command;
extern const struct ff_command ff_top_command;
extern const struct ff_command ff_annotate_command;
extern const struct ff_command ff_view_command;
extern const struct ff_command ff_convert_command;
extern const struct ff_command ff_info_command;
extern const struct ff_command ff_record_command;
extern const struct ff_command ff_serve_command;
extern const struct ff_command ff_doctor_command;
extern const struct ff_command ff_formats_command;
extern const struct ff_command ff_help_topic_command;
extern const struct ff_command ff_compat_command;
extern const struct ff_command ff_manual_command;
extern const struct ff_command ff_completion_command;

const struct ff_command *const ff_commands[] = {
    &ff_fold_command,       &ff_filter_command, &ff_merge_command,   &ff_diff_command,
    &ff_outliers_command,   &ff_trend_command,  &ff_render_command,  &ff_top_command,
    &ff_annotate_command,   &ff_view_command,   &ff_convert_command, &ff_info_command,
    &ff_record_command,     &ff_serve_command,  &ff_doctor_command,  &ff_formats_command,
    &ff_help_topic_command, &ff_compat_command, &ff_manual_command,  &ff_completion_command,
};

const size_t ff_command_count = FF_COUNT(ff_commands);

const struct ff_command *ff_command_named(const char *name, struct ff_error *err)
{
    struct ff_suggestion suggestion = {.typed = ff_span_of(name)};
    for (size_t i = 0; i < ff_command_count; i++) {
        if (strcmp(ff_commands[i]->name, name) == 0)
            return ff_commands[i];
        if (ff_commands[i]->summary)
            ff_suggestion_offer(&suggestion, ff_span_of(ff_commands[i]->name));
    }
    if (suggestion.best.len) {
        ff_fail_usage(err, "unknown command '%s'", name);
        ff_way_out(err, "did you mean %.*s?", FF_SHOW(suggestion.best));
    } else if (strpbrk(name, "./")) {
        ff_fail_usage(err, "unknown command '%s'", name);
        ff_way_out(err, "to draw a file, use `flamefold render %s`", name);
    } else {
        ff_fail_usage(err, "unknown command '%s'", name);
        ff_way_out(err, "`flamefold --help` lists them");
    }
    return NULL;
}
