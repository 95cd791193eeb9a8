#include "filters/transform/names/julia.h"

#include "filters/transform/step.h"
#include "profile/kind.h"
#include "symbols/jitdump/julia_name.h"

static bool is_wrapper(const struct ff_profile *profile, ff_frame_id id)
{
    return ff_span_starts(ff_frame_name(profile, id), FF_JULIA_WRAPPER);
}

static struct ff_span function_of(const struct ff_profile *profile, ff_frame_id id)
{
    return ff_julia_name(ff_without_suffix(ff_frame_name(profile, id)));
}

static bool wraps(const struct ff_profile *profile, ff_frame_id wrapper, ff_frame_id method)
{
    return is_wrapper(profile, wrapper) && !is_wrapper(profile, method) &&
           ff_span_equal(function_of(profile, wrapper), function_of(profile, method));
}

bool ff_has_julia_frames(const struct ff_profile *profile)
{
    for (ff_frame_id id = 0; id < profile->frames.count; id++)
        if (ff_is_julias_own(ff_frame_name(profile, id)))
            return true;
    return false;
}

static bool is_julias_symbol(const struct ff_profile *profile, ff_frame_id id)
{
    return function_of(profile, id).len != ff_without_suffix(ff_frame_name(profile, id)).len;
}

/* Inlined Julia functions have bare names too, and folded text does not say what is inlined. */
static bool is_surely_c(const struct ff_profile *profile, ff_frame_id id)
{
    struct ff_frame frame = profile->frames.items[id];
    struct ff_span name = function_of(profile, id);
    if (is_julias_symbol(profile, id))
        return false;
    return frame.kind == FF_KIND_NATIVE ? !ff_span_ends(ff_string(profile, frame.file), ".jl")
                                        : ff_span_is(name, "main") || ff_span_is(name, "_start");
}

bool *ff_julia_namesakes_of_c(struct ff_profile *profile)
{
    bool *found = ff_zeroed(profile->frames.count, sizeof *found), ok = found != NULL;
    struct ff_strtab c_names = {0};
    for (ff_frame_id id = 1; ok && id < profile->frames.count; id++)
        ok = !is_surely_c(profile, id) ||
             ff_strtab_intern(&c_names, function_of(profile, id)) != FF_NONE;
    for (ff_frame_id id = 1; ok && id < profile->frames.count; id++)
        found[id] = is_julias_symbol(profile, id) &&
                    ff_strtab_find(&c_names, function_of(profile, id)) != FF_NONE;
    ff_strtab_free(&c_names);
    ff_profile_allocated(profile, ok);
    return found;
}

bool ff_has_julia_wrappers(const struct ff_profile *profile)
{
    for (ff_frame_id id = 1; id < profile->frames.count; id++)
        if (is_wrapper(profile, id))
            return true;
    return false;
}

/* A method never calls its own wrapper directly, so the second case is a reversed stack. */
static uint32_t join(void *context, uint32_t above, ff_node_id node, ff_frame_id frame)
{
    struct ff_profile *profile = context;
    struct ff_node earlier = profile->nodes.items[above];
    (void)node;
    if (wraps(profile, earlier.frame, frame))
        return ff_child(profile, earlier.parent, frame);
    return wraps(profile, frame, earlier.frame) ? above : ff_child(profile, above, frame);
}

void ff_join_julia_wrappers(struct ff_profile *profile)
{
    ff_move_stacks(profile, FF_ROOT, join, profile);
}
