/* --since and --until keep the samples of a time range. */
#include "filters/transform/step.h"
#include "filters/transform/time_range.h"
#include "profile/rekey.h"

bool ff_filter_time(const struct ff_step *step)
{
    struct ff_profile *profile = step->profile;
    const struct ff_filter_options *options = step->options;
    if (!options->since && !options->until)
        return true;
    struct ff_timeline timeline = profile->timeline;
    struct ff_time_range range;
    /* With no samples there is only the spelling of the times to check. */
    if (!profile->rows.count)
        return ff_time_range(options, (struct ff_timeline){.clock = FF_CLOCK_WALL}, &range,
                             step->err);
    if (!timeline.timed || timeline.clock < FF_CLOCK_RELATIVE)
        return ff_fail(step->err,
                       "%s: %s needs a time on every sample, all on one kind of clock, and this "
                       "input lacks that",
                       ff_string(profile, profile->source).ptr,
                       options->since ? "--since" : "--until");
    if (!ff_time_range(options, timeline, &range, step->err))
        return false;
    if (range.from >= range.to)
        return ff_fail_usage(step->err, "--since %s is not before --until %s",
                             options->since ? options->since : "the start",
                             options->until ? options->until : "the end");
    ff_profile_keep_time(profile, range.from, range.to);
    if (!profile->rows.count) {
        struct ff_buf length = {0};
        ff_buf_quantity(&length, ff_value_of((uint64_t)(timeline.end - timeline.start)),
                        "nanoseconds");
        ff_warn(step->diag,
                "no sample lies in that time range; the recording is %s long, and `flamefold info` "
                "shows its times",
                ff_buf_string(&length));
        ff_buf_free(&length);
    }
    return true;
}
