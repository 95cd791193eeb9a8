#include "pipeline/load.h"

#include <stdatomic.h>
#include <unistd.h>

#include "base/parallel.h"
#include "filters/read/applies.h"
#include "filters/read/readers.h"
#include "pipeline/events.h"
#include "pipeline/inputs.h"
#include "pipeline/sum.h"

struct job {
    const struct ff_inputs *inputs;
    const struct ff_settings *settings;
    struct ff_read_options read;
    const struct ff_diag *diag;
    struct ff_diag without_progress;
    struct lane *lanes;
    atomic_size_t next, skipped;
    atomic_bool failed, any_timed;
};

/* One thread's share. Each file is read into `one`, which keeps its frames and nodes from file to
 * file, and reaches `sum` only if all of it could be read. */
struct lane {
    struct ff_profile *sum, own, one;
    struct ff_error err;
    size_t failed_at;
};

bool ff_load_source(struct ff_profile *profile, struct ff_source *source,
                    const struct ff_read_options *options, const struct ff_diag *diag,
                    struct ff_error *err)
{
    if (!ff_read_source(profile, source, options, diag, err))
        return false;
    if (ff_choose_event(profile, options, err))
        return true;
    ff_error_prefix(err, "%s", source->name);
    return false;
}

static bool load_input(struct ff_profile *profile, const struct ff_input *input,
                       const struct job *job, const struct ff_diag *diag, struct ff_error *err)
{
    struct ff_read_options options = job->read;
    options.allow_empty |=
        input->may_be_empty && (job->inputs->files.count > 1 || job->inputs->span.clock);
    struct ff_source source;
    if (!ff_source_open(&source, input->path, diag, err))
        return false;
    bool ok = ff_load_source(profile, &source, &options, diag, err);
    ff_source_close(&source);
    if (ok)
        ff_sum_prepare(profile, input->name, &job->settings->merge);
    return ok && ff_profile_ok(profile, err);
}

static void load_share(void *context, unsigned index)
{
    struct job *job = context;
    struct lane *lane = &job->lanes[index];
    struct ff_merger merger = {.into = lane->sum, .from = &lane->one};
    size_t count = job->inputs->files.count;
    for (size_t i; !job->failed && (i = job->next++) < count;) {
        const struct ff_input *input = &job->inputs->files.items[i];
        ff_progress(job->diag, "files", i, count);
        ff_profile_clear_samples(&lane->one);
        bool read = load_input(&lane->one, input, job, &job->without_progress, &lane->err);
        if (read && lane->one.log.count)
            job->any_timed = true;
        bool expired = !read && input->may_be_empty && access(input->path, F_OK) != 0;
        if (!read && (job->settings->merge.keep_going || expired)) {
            ff_warn(job->diag, "skipped: %s", ff_error_text(&lane->err).text);
            lane->err.kind = FF_ERROR_NONE;
            job->skipped++;
        } else if (!read || !ff_sum_add(&merger, &lane->err)) {
            if (!read)
                ff_way_out(&lane->err, "%s%s--keep-going skips bad files", lane->err.way_out,
                           *lane->err.way_out ? "; " : "");
            lane->failed_at = i;
            job->failed = true;
        }
    }
    ff_merger_free(&merger);
    ff_profile_free(&lane->one);
}

static void add_lane(void *context, unsigned into_index, unsigned from_index)
{
    struct lane *lanes = context, *into = &lanes[into_index], *from = &lanes[from_index];
    struct ff_merger merger = {.into = into->sum, .from = from->sum};
    if (!into->err.kind && from->err.kind)
        into->err = from->err;
    if (!into->err.kind && from->sum->columns.count)
        ff_sum_add(&merger, &into->err);
    ff_merger_free(&merger);
}

static bool add_lanes(struct job *job, unsigned count, struct ff_error *err)
{
    struct lane *first_failure = NULL;
    for (struct lane *lane = job->lanes; lane < job->lanes + count; lane++)
        if (lane->failed_at != SIZE_MAX &&
            (!first_failure || lane->failed_at < first_failure->failed_at))
            first_failure = lane;
    if (first_failure)
        return ff_fail_as(err, &first_failure->err, NULL);
    ff_parallel_sum(count, add_lane, job->lanes);
    return !job->lanes[0].err.kind || ff_fail_as(err, &job->lanes[0].err, NULL);
}

static bool load_many(struct ff_profile *profile, struct job *job, struct ff_error *err)
{
    size_t files = job->inputs->files.count;
    /* A few files are read in turn, each by all threads; many, each by one. */
    unsigned count = ff_thread_count(job->read.threads);
    if (files < 2 * (size_t)count || (profile->wants & FF_WANT_ORDER))
        count = 1;
    else
        job->read.threads = 1;
    job->lanes = calloc(count, sizeof *job->lanes);
    if (!job->lanes)
        return ff_fail_memory(err);
    bool ok = true;
    for (unsigned i = 0; ok && i < count; i++) {
        struct lane *lane = &job->lanes[i];
        lane->sum = i ? &lane->own : profile;
        lane->failed_at = SIZE_MAX;
        ok = ff_profile_init(&lane->one, profile->wants, err) &&
             (!i || ff_profile_init(&lane->own, profile->wants, err));
    }
    if (ok)
        ff_parallel(count, load_share, job);
    ff_progress(job->diag, "files", 1, 1);
    ok = ok && add_lanes(job, count, err);
    for (unsigned i = 0; i < count; i++) {
        ff_profile_free(&job->lanes[i].one);
        ff_profile_free(&job->lanes[i].own);
    }
    free(job->lanes);
    size_t skipped = job->skipped;
    if (ok && skipped && skipped == files && !job->read.allow_empty)
        return ff_fail(err, "no samples: none of the %zu file%s could be read", files,
                       ff_plural(files));
    if (ok && skipped)
        ff_warn(job->diag, "skipped %zu of %zu files", skipped, files);
    return ok;
}

static bool finish_sum(struct ff_profile *profile, const struct job *job, struct ff_error *err)
{
    size_t files = job->inputs->files.count - job->skipped;
    if (!job->inputs->files.count && job->inputs->span.clock)
        ff_warn(job->diag,
                "no chunk lies in that time range; `flamefold info` shows the recording's times");
    else if (!profile->rows.count && !job->read.allow_empty && !job->inputs->span.clock)
        return ff_fail(err, "no samples in any of the %zu files", files) ||
               ff_way_out(err, "--allow-empty accepts that");
    if (job->any_timed && !profile->timeline.timed)
        ff_warn(job->diag,
                "the sum has no sample times, since not all inputs have them on one kind of clock");
    if (profile->unlike_event)
        ff_warn(job->diag,
                "added up unlike events, %s and %s; --event NAME with --keep-going counts only the "
                "files that have one",
                ff_string(profile, profile->columns.items[profile->primary].name).ptr,
                ff_string(profile, profile->unlike_event).ptr);
    ff_sum_finish(profile, files, "file");
    return ff_profile_ok(profile, err);
}

bool ff_load_inputs(struct ff_profile *profile, const struct ff_inputs *inputs,
                    const struct ff_settings *settings, const struct ff_diag *diag,
                    struct ff_error *err)
{
    struct job job = {.inputs = inputs, .settings = settings, .read = settings->read, .diag = diag};
    if (diag)
        job.without_progress = (struct ff_diag){.message = diag->message, .context = diag->context};
    ff_inputs_warn(inputs, diag);
    struct ff_option_use use = {0};
    job.read.use = job.read.use ? job.read.use : &use;
    bool ok = inputs->files.count == 1
                  ? load_input(profile, inputs->files.items, &job, diag, err)
                  : load_many(profile, &job, err) && finish_sum(profile, &job, err);
    if (ok)
        ff_warn_of_idle_options(&use, &job.read, diag);
    profile->threads = ff_thread_count(settings->read.threads);
    profile->excerpt = inputs->excerpt;
    /* The time filter must count offsets from the same start and end as the choice of chunks did.
     */
    if (ok && inputs->span.clock && profile->timeline.clock == FF_CLOCK_WALL) {
        profile->timeline.start = inputs->span.start;
        profile->timeline.end = inputs->span.end;
    }
    return ok;
}

bool ff_load(struct ff_profile *profile, const char *const *paths, size_t count,
             const struct ff_settings *settings, unsigned wants, const struct ff_diag *diag,
             struct ff_error *err)
{
    if (!ff_profile_init(profile, wants, err))
        return false;
    struct ff_inputs inputs;
    bool ok = ff_inputs_list(&inputs, paths, count, settings, err) &&
              ff_load_inputs(profile, &inputs, settings, diag, err);
    ff_inputs_free(&inputs);
    return ok;
}
