#include "filters/transform/function_names.h"

#include "filters/transform/step.h"
#include "profile/kind.h"
#include "profile/merge.h"

struct naming {
    const struct ff_profile *profile;
    bool without_kinds, without_numbers;
};

static bool is_alphanumeric(char c)
{
    return ff_is_alpha(c) || ff_is_digit(c);
}

/* "App$$Lambda$52/1771243284.run" and "LambdaForm$MH+0x00007f3c.invoke" lose their numbers. */
static void add_without_numbers(struct ff_buf *out, struct ff_span name)
{
    size_t at = ff_span_find(name, "$$Lambda");
    at = at != FF_NOT_FOUND ? at + strlen("$$") : ff_span_find(name, "LambdaForm$");
    if (at == FF_NOT_FOUND) {
        ff_buf_span(out, name);
        return;
    }
    for (; at + 1 < name.len; at++) {
        if (!is_alphanumeric(name.ptr[at]) &&
            (name.ptr[at] != '$' || ff_is_digit(name.ptr[at + 1])))
            break;
    }
    ff_buf_span(out, ff_span_head(name, at));
    while (at + 1 < name.len && name.ptr[at] && strchr("$/.+", name.ptr[at]) &&
           ff_is_digit(name.ptr[at + 1]))
        for (at++; at < name.len && is_alphanumeric(name.ptr[at]);)
            at++;
    ff_buf_span(out, ff_span_from(name, at));
}

static bool rename_frame(void *context, struct ff_frame frame, struct ff_buf *out)
{
    const struct naming *naming = context;
    struct ff_span whole = ff_string(naming->profile, frame.name), name = whole;
    if (naming->without_kinds)
        ff_take_kind_suffix(&name);
    if (naming->without_numbers)
        add_without_numbers(out, name);
    else
        ff_buf_span(out, name);
    return out->len != whole.len;
}

static bool changes_any(struct naming *naming)
{
    struct ff_buf name = {0};
    bool changes = false;
    for (size_t i = 0; !changes && i < naming->profile->frames.count; i++) {
        name.len = 0;
        changes = rename_frame(naming, naming->profile->frames.items[i], &name);
    }
    ff_buf_free(&name);
    return changes;
}

const struct ff_profile *ff_with_function_names(const struct ff_profile *profile,
                                                struct ff_profile *copy,
                                                const struct ff_filter_options *options,
                                                struct ff_error *err)
{
    struct naming naming = {profile, !options->kernel && !options->jit && !options->all,
                            ff_profile_is_diff(profile)};
    if (!changes_any(&naming))
        return profile;
    if (!ff_profile_copy(copy, profile, err))
        return NULL;
    naming.profile = copy;
    ff_rename_frames(copy, rename_frame, &naming);
    return ff_profile_ok(copy, err) ? copy : NULL;
}
