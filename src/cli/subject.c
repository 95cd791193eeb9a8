#include "cli/subject.h"

#include <sys/stat.h>

#include "analysis/lines/sources.h"
#include "filters/transform/transform.h"
#include "pipeline/compare.h"
#include "pipeline/events.h"
#include "pipeline/load.h"

bool ff_subject_check(struct ff_subject_options *options, const struct ff_invocation *invocation)
{
    const ff_strings *files = &invocation->arguments;
    struct ff_error *err = invocation->err;
    for (size_t i = 0; i < options->source_dirs.count; i++) {
        struct stat status;
        if (stat(options->source_dirs.items[i], &status) != 0 || !S_ISDIR(status.st_mode))
            return ff_fail_usage(err, "--source-dir: %s is not a directory",
                                 options->source_dirs.items[i]);
    }
    if (!ff_transform_check(&invocation->settings.filter, err) ||
        !ff_diff_options_check(&invocation->settings.diff, err))
        return false;
    bool by_side = options->before.count || options->after.count;
    if (by_side ? files->count || !options->before.count || !options->after.count
                : options->diff && files->count != 2)
        return ff_fail_usage(err, "a comparison has two sides") ||
               ff_way_out(err, "use --diff BEFORE AFTER, or --before FILE... --after FILE...");
    return by_side || !options->diff ||
           (FF_PUSH(options->before, files->items[0]) &&
            FF_PUSH(options->after, files->items[1])) ||
           ff_fail_memory(err);
}

bool ff_subject_load(struct ff_profile *profile, const struct ff_subject_options *options,
                     struct ff_invocation *invocation, unsigned wants)
{
    struct ff_settings *settings = &invocation->settings;
    const struct ff_diag *diag = invocation->diag;
    struct ff_error *err = invocation->err;
    wants |= ff_transform_wants(&settings->filter);
    *profile = (struct ff_profile){0};
    if (options->before.count)
        return ff_load_diff(profile, &options->before, &options->after, settings, wants, diag, err);
    return ff_check_has_input(invocation) &&
           ff_load(profile, invocation->arguments.items, invocation->arguments.count, settings,
                   wants, diag, err) &&
           ff_check_default_event(profile, &settings->read, diag, err) &&
           ff_transform(profile, &settings->filter, diag, err);
}

/* The time of the oldest input that is a file, and whether any is a stream. */
static int64_t survey(const struct ff_subject_options *options,
                      const struct ff_invocation *invocation, bool *has_stream)
{
    const ff_strings *lists[] = {&invocation->arguments, &options->before, &options->after,
                                 &invocation->settings.merge.files_from};
    int64_t oldest = 0;
    size_t count = 0;
    for (size_t list = 0; list < FF_COUNT(lists); list++) {
        for (size_t i = 0; i < lists[list]->count; i++, count++) {
            const char *path = lists[list]->items[i];
            struct stat status;
            if (strcmp(path, "-") == 0 || stat(path, &status) != 0 ||
                !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))) {
                *has_stream = true;
                continue;
            }
            int64_t time = ff_modified_at(&status);
            oldest = oldest ? FF_MIN(oldest, time) : time;
        }
    }
    *has_stream |= !count;
    return oldest;
}

bool ff_subject_can_be_reread(const struct ff_subject_options *options,
                              const struct ff_invocation *invocation)
{
    bool has_stream = false;
    survey(options, invocation, &has_stream);
    return !has_stream;
}

int64_t ff_subject_time(const struct ff_profile *profile, const struct ff_subject_options *options,
                        const struct ff_invocation *invocation)
{
    const struct ff_timeline *timeline = &profile->timeline;
    return timeline->clock == FF_CLOCK_WALL && timeline->start <= timeline->end
               ? timeline->end
               : survey(options, invocation, &(bool){false});
}
