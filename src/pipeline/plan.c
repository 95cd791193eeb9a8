#include "pipeline/plan.h"

#include <strings.h>
#include <unistd.h>

#include "base/suggest.h"
#include "filters/read/readers.h"
#include "filters/transform/transform.h"

static bool has_extension(struct ff_span name, const char *extensions)
{
    for (struct ff_span rest = ff_span_of(extensions); rest.len;) {
        struct ff_span one = ff_span_split(&rest, '|');
        if (name.len >= one.len &&
            strncasecmp(name.ptr + name.len - one.len, one.ptr, one.len) == 0)
            return true;
    }
    return false;
}

static const struct ff_format *format_of_file(struct ff_span name)
{
    for (size_t i = 0; i < ff_format_count; i++)
        if (has_extension(name, ff_formats[i].extensions))
            return &ff_formats[i];
    return NULL;
}

static const struct ff_format *format_named(const char *name, struct ff_error *err)
{
    struct ff_suggestion suggestion = {.typed = ff_span_of(name)};
    for (size_t i = 0; i < ff_format_count; i++) {
        if (strcasecmp(ff_formats[i].name, name) == 0)
            return &ff_formats[i];
        for (struct ff_span rest = ff_span_of(ff_formats[i].extensions); rest.len;)
            if (ff_span_is(ff_span_from(ff_span_split(&rest, '|'), 1), name))
                return &ff_formats[i];
        ff_suggestion_offer(&suggestion, ff_span_of(ff_formats[i].name));
    }
    if (suggestion.best.len) {
        ff_fail_usage(err, "unknown output format '%s'", name);
        ff_way_out(err, "did you mean %.*s?", FF_SHOW(suggestion.best));
    } else {
        ff_fail_usage(err, "unknown output format '%s'", name);
        ff_way_out(err, "`flamefold formats` lists them");
    }
    return NULL;
}

/* "graph.jpg" asks for a format that we lack; "out.txt" and "web1.example" ask for none. */
static bool names_a_format(struct ff_span name)
{
    size_t dot = ff_span_last_index(name, '.');
    if (dot == FF_NOT_FOUND || has_extension(name, ".txt|.out|.log|.tmp|.part|.new|.diff"))
        return false;
    struct ff_span extension = ff_span_from(name, dot + 1);
    return extension.len >= 2 && extension.len <= 4 && ff_span_all(extension, ff_is_alpha);
}

static bool choose_format(struct ff_target *target, const char *forced, const char *fallback,
                          struct ff_error *err)
{
    struct ff_span name = ff_span_basename(ff_span_of(target->path));
    target->format = format_of_file(name);
    if (ff_span_eat_end(&name, ".gz") || ff_span_eat_end(&name, ".svgz"))
        target->compression = FF_COMPRESS_GZIP;
    else if (ff_span_eat_end(&name, ".zst"))
        target->compression = FF_COMPRESS_ZSTD;
    if (ff_span_ends(ff_span_of(target->path), ".svgz"))
        target->format = format_named("svg", err);
    if (!target->format)
        target->format = format_of_file(name);
    if (forced || (!target->format && fallback && !names_a_format(name)))
        return (target->format = format_named(forced ? forced : fallback, err)) != NULL;
    if (!target->format && ff_span_is(name, "-"))
        return ff_fail_usage(err, "say what to write with -o FILE or --to FORMAT");
    return target->format ||
           ff_fail_usage(err, "cannot tell the format of %s from its name", target->path) ||
           ff_way_out(err, "use an extension that `flamefold formats` lists, or --to FORMAT");
}

const struct ff_writer *ff_writer_for(const struct ff_format *format, enum ff_view_kind view,
                                      bool diff)
{
    for (size_t i = 0; i < FF_COUNT(format->writers); i++) {
        const struct ff_writer *writer = format->writers[i];
        if (writer && (!view || !writer->view || writer->view == view || !format->writers[1]) &&
            writer->shows != (diff ? FF_SHOWS_PROFILE : FF_SHOWS_DIFF))
            return writer;
    }
    return NULL;
}

unsigned ff_writer_wants(const struct ff_writer *writer, const struct ff_settings *settings)
{
    struct ff_write_options options = ff_settings_for_writers(settings);
    return !writer ? 0 : writer->wants_with ? writer->wants_with(&options) : writer->wants;
}

static bool check_sandwich(const struct ff_settings *settings, const struct ff_format *format,
                           struct ff_error *err)
{
    const struct ff_writer *writer = ff_writer_for(format, FF_VIEW_SANDWICH, false);
    if (!writer || writer->view != FF_VIEW_SANDWICH)
        return ff_fail_usage(err, "%s output cannot show --view sandwich", format->name) ||
               ff_way_out(err, "write .svg, .png or .pdf; the explorer has a Sandwich button");
    if (settings->draw.flamechart)
        return ff_fail_usage(err, "--view sandwich merges stacks, so it takes no --flamechart");
    struct ff_filter_options patterns = {.focus = settings->draw.sandwiched,
                                         .fixed_strings = settings->filter.fixed_strings};
    return patterns.focus.count ? ff_transform_check(&patterns, err)
                                : ff_fail_usage(err, "--view sandwich needs a function") ||
                                      ff_way_out(err, "name it with --focus RE");
}

static bool add_target(struct ff_plan *plan, const struct ff_settings *settings,
                       struct ff_target target, struct ff_error *err)
{
    if (settings->output.view == FF_VIEW_SANDWICH && !check_sandwich(settings, target.format, err))
        return false;
    if (target.format->encoding == FF_FORMAT_GZIPPED && !target.compression)
        target.compression = FF_COMPRESS_GZIP;
    if (strcmp(target.format->name, "folded") != 0 || settings->export.split_unnamed)
        plan->wants |= FF_WANT_BOUNDS;
    /* Whether the profile is a diff is not known until it is read. */
    for (int diff = 0; diff < 2; diff++)
        plan->wants |=
            ff_writer_wants(ff_writer_for(target.format, settings->output.view, diff), settings);
    return FF_PUSH(plan->targets, target) || ff_fail_memory(err);
}

static bool start(struct ff_plan *plan, const struct ff_settings *settings, struct ff_error *err)
{
    *plan = (struct ff_plan){.wants = ff_transform_wants(&settings->filter)};
    return (!settings->read.from || ff_reader_named(settings->read.from, err)) &&
           ff_transform_check(&settings->filter, err) && ff_draw_check(&settings->draw, err);
}

static bool plan_path(struct ff_plan *plan, const struct ff_settings *settings, const char *path,
                      const char *fallback_format, struct ff_error *err)
{
    struct ff_target target = {.path = path};
    if (!choose_format(&target, settings->output.to, fallback_format, err))
        return false;
    if (target.format->encoding != FF_FORMAT_TEXT && strcmp(path, "-") == 0 &&
        isatty(STDOUT_FILENO))
        return ff_fail_usage(err, "%s is binary and standard output is a terminal",
                             target.format->name) ||
               ff_way_out(err, "use -o FILE");
    return ff_sink_check(path, err) && add_target(plan, settings, target, err);
}

bool ff_plan_outputs(struct ff_plan *plan, const struct ff_settings *settings,
                     const char *fallback_format, const char *fallback_path, struct ff_error *err)
{
    const ff_strings *paths = &settings->output.paths;
    bool ok = start(plan, settings, err) &&
              (paths->count || plan_path(plan, settings, fallback_path, fallback_format, err));
    for (size_t i = 0; ok && i < paths->count; i++)
        ok = plan_path(plan, settings, paths->items[i], fallback_format, err);
    if (!ok)
        ff_plan_free(plan);
    return ok;
}

bool ff_plan_memory(struct ff_plan *plan, const struct ff_settings *settings, const char *format,
                    struct ff_buf *memory, struct ff_error *err)
{
    if (!start(plan, settings, err))
        return false;
    struct ff_target target = {.format = format_named(format, err), .path = "-", .memory = memory};
    return target.format && add_target(plan, settings, target, err);
}

void ff_plan_free(struct ff_plan *plan)
{
    free(plan->targets.items);
    *plan = (struct ff_plan){0};
}
