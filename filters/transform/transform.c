#include "filters/transform/transform.h"

bool ff_transform_check(const struct ff_filter_options *options, struct ff_error *err)
{
    (void)options, (void)err;
    return true;
}

unsigned ff_transform_wants(const struct ff_filter_options *options)
{
    return options->lines ? FF_WANT_LINES : 0;
}

bool ff_transform(struct ff_profile *profile, const struct ff_filter_options *options,
                  const struct ff_diag *diag, struct ff_error *err)
{
    (void)options, (void)diag;
    return ff_profile_ok(profile, err);
}
