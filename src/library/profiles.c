/* The public functions on profiles. Each is the command line's pipeline, on a copy. */
#include "library/call.h"

#include "base/version.h"
#include "filters/transform/transform.h"
#include "pipeline/compare.h"
#include "pipeline/emit.h"
#include "pipeline/events.h"
#include "pipeline/load.h"
#include "pipeline/sum.h"

const char *flamefold_version(void)
{
    return FF_VERSION;
}

static bool given(struct ff_call *call, const void *argument, const char *name)
{
    return argument || ff_fail_usage(&call->err, "the %s is NULL", name);
}

static bool filter(struct ff_call *call, struct ff_profile *profile)
{
    return ff_transform(profile, &call->settings.filter, &call->diag, &call->err);
}

static bool copy(struct ff_call *call, struct ff_profile *to, const struct flamefold_profile *from)
{
    if (!given(call, from, "profile"))
        return false;
    if (!call->settings.diff.counts && *from->counts)
        call->settings.diff.counts = from->counts;
    return ff_profile_copy(to, &from->profile, &call->err) &&
           ff_choose_event(to, &call->settings.read, &call->err);
}

struct flamefold_profile *flamefold_read_file(const char *path,
                                              const struct flamefold_options *options,
                                              struct flamefold_error *error)
{
    struct ff_call call;
    struct ff_profile made = {0};
    bool ok =
        ff_call_begin(&call, options, NULL) && given(&call, path, "path") &&
        ff_load(&made, &path, 1, &call.settings, ff_call_wants(&call), &call.diag, &call.err) &&
        filter(&call, &made);
    return ff_call_yield(&call, ok, &made, error);
}

struct flamefold_profile *flamefold_read_memory(const void *data, size_t size,
                                                const struct flamefold_options *options,
                                                struct flamefold_error *error)
{
    struct ff_call call;
    struct ff_profile made = {0};
    struct ff_source source = {0};
    bool ok = ff_call_begin(&call, options, NULL) && (!size || given(&call, data, "data")) &&
              ff_profile_init(&made, ff_call_wants(&call), &call.err) &&
              ff_source_open_memory(&source, (struct ff_span){size ? data : "", size}, "memory",
                                    &call.err) &&
              ff_load_source(&made, &source, &call.settings.read, &call.diag, &call.err) &&
              filter(&call, &made);
    ff_source_close(&source);
    return ff_call_yield(&call, ok, &made, error);
}

struct flamefold_profile *flamefold_filter(const struct flamefold_profile *profile,
                                           const struct flamefold_options *options,
                                           struct flamefold_error *error)
{
    struct ff_call call;
    struct ff_profile made = {0};
    bool ok =
        ff_call_begin(&call, options, NULL) && copy(&call, &made, profile) && filter(&call, &made);
    return ff_call_yield(&call, ok, &made, error);
}

static bool add(struct ff_call *call, struct ff_profile *sum,
                const struct flamefold_profile *profile)
{
    struct ff_profile one = {0};
    struct ff_merger merger = {.into = sum, .from = &one};
    bool ok = copy(call, &one, profile);
    if (ok) {
        ff_sum_prepare(&one, ff_span_basename(ff_string(&one, one.source)), &call->settings.merge);
        /* A profile that was read without its times cannot give them to the sum. */
        one.timeline.timed &= (one.wants & FF_WANT_TIME) != 0;
        ok = ff_sum_add(&merger, &call->err);
    }
    ff_merger_free(&merger);
    ff_profile_free(&one);
    return ok;
}

struct flamefold_profile *flamefold_merge(struct flamefold_profile *const *profiles, size_t count,
                                          const struct flamefold_options *options,
                                          struct flamefold_error *error)
{
    struct ff_call call;
    struct ff_profile made = {0};
    bool ok = ff_call_begin(&call, options, NULL) &&
              (!count || given(&call, profiles, "list of profiles")) &&
              ff_profile_init(&made, ff_call_wants(&call), &call.err);
    for (size_t i = 0; ok && i < count; i++)
        ok = add(&call, &made, profiles[i]);
    if (ok)
        ff_sum_finish(&made, count, "profile");
    return ff_call_yield(&call, ok && filter(&call, &made), &made, error);
}

struct flamefold_profile *flamefold_diff(const struct flamefold_profile *before,
                                         const struct flamefold_profile *after,
                                         const struct flamefold_options *options,
                                         struct flamefold_error *error)
{
    struct ff_call call;
    struct ff_profile made = {0}, sides[2] = {0};
    bool ok = ff_call_begin(&call, options, NULL) &&
              ff_diff_options_check(&call.settings.diff, &call.err) &&
              copy(&call, &sides[0], before) && copy(&call, &sides[1], after) &&
              ff_make_diff(&made, sides, &call.settings, &call.diag, &call.err);
    ff_profile_free(&sides[0]);
    ff_profile_free(&sides[1]);
    return ff_call_yield(&call, ok, &made, error);
}

static bool emit(struct ff_call *call, const struct flamefold_profile *profile,
                 struct ff_plan *plan)
{
    struct ff_profile own = {0};
    bool ok = copy(call, &own, profile) && filter(call, &own) &&
              (ff_profile_is_diff(&own) ? ff_emit_diff : ff_emit)(&own, plan, &call->settings,
                                                                  &call->diag, &call->err);
    ff_profile_free(&own);
    ff_plan_free(plan);
    return ok;
}

int flamefold_write_file(const struct flamefold_profile *profile, const char *path,
                         const struct flamefold_options *options, struct flamefold_error *error)
{
    struct ff_call call;
    struct ff_plan plan;
    bool ok = ff_call_begin(&call, options, NULL) && given(&call, path, "path") &&
              ff_plan_outputs(&plan, &call.settings, NULL, path, &call.err) &&
              emit(&call, profile, &plan);
    return ff_call_end(&call, ok, error) ? 0 : -1;
}

char *flamefold_write_memory(const struct flamefold_profile *profile, const char *format,
                             size_t *size, const struct flamefold_options *options,
                             struct flamefold_error *error)
{
    struct ff_call call;
    struct ff_plan plan;
    struct ff_buf bytes = {0};
    bool ok = ff_call_begin(&call, options, NULL) && given(&call, format, "format") &&
              ff_plan_memory(&plan, &call.settings, format, &bytes, &call.err) &&
              emit(&call, profile, &plan);
    ff_buf_string(&bytes);
    if (!ff_call_end(&call, ok && (!bytes.failed || ff_fail_memory(&call.err)), error))
        ff_buf_free(&bytes);
    if (size)
        *size = bytes.len;
    return bytes.data;
}

void flamefold_profile_free(struct flamefold_profile *profile)
{
    if (profile)
        ff_profile_free(&profile->profile);
    free(profile);
}

void flamefold_free(char *bytes)
{
    free(bytes);
}
