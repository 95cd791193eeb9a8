#include "pipeline/load.h"

#include "filters/read/readers.h"
#include "pipeline/events.h"
#include "pipeline/sum.h"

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

static bool load_file(struct ff_profile *profile, const char *path,
                      const struct ff_read_options *options, const struct ff_diag *diag,
                      struct ff_error *err)
{
    struct ff_source source;
    if (!ff_source_open(&source, path, diag, err))
        return false;
    bool ok = ff_load_source(profile, &source, options, diag, err);
    ff_source_close(&source);
    return ok;
}

bool ff_load(struct ff_profile *profile, const char *const *paths, size_t count,
             const struct ff_settings *settings, unsigned wants, const struct ff_diag *diag,
             struct ff_error *err)
{
    if (!ff_profile_init(profile, wants, err))
        return false;
    if (count <= 1)
        return load_file(profile, count ? paths[0] : "-", &settings->read, diag, err);
    struct ff_profile one;
    bool ok = ff_profile_init(&one, wants, err);
    struct ff_merger merger = {.into = profile, .from = &one};
    for (size_t i = 0; ok && i < count; i++) {
        ff_profile_clear_samples(&one);
        ok = load_file(&one, paths[i], &settings->read, diag, err) && ff_sum_add(&merger, err);
    }
    ff_merger_free(&merger);
    ff_profile_free(&one);
    return ok;
}
