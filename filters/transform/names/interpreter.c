#include "filters/transform/names/interpreter.h"

#include "filters/transform/step.h"
#include "profile/rekey.h"

/* Collecting garbage and waiting for the interpreter's lock are costs that no Python line explains.
 * `_start` is the root that stacks with and without Python frames share. */
static bool is_worth_showing(struct ff_span name)
{
    return ff_span_is(name, "take_gil") || ff_span_is(name, "gc_collect_main") ||
           ff_span_is(name, "_PyGC_Collect") || ff_span_is(name, "_start");
}

/* Each import takes five or more frames, which Python's own tracebacks leave out too. One stays. */
static bool is_import_machinery(struct ff_span name)
{
    return ff_span_has(name, " <frozen importlib._") && !ff_span_starts(name, "_find_and_load ");
}

static bool is_interpreters(const struct ff_profile *profile, ff_frame_id id)
{
    struct ff_frame frame = profile->frames.items[id];
    if (frame.kind == FF_KIND_INTERPRETED)
        return is_import_machinery(ff_string(profile, frame.name));
    if (frame.kind != FF_KIND_NATIVE && frame.kind != FF_KIND_INLINED &&
        frame.kind != FF_KIND_UNKNOWN)
        return false;
    struct ff_span module = ff_string(profile, frame.module), file = ff_span_basename(module);
    ff_span_eat(&file, "lib");
    /* The Python reader's own module is "python" too, but has no directory. */
    return file.len != module.len && ff_span_eat(&file, "python") &&
           (!file.len || ff_is_digit(file.ptr[0])) &&
           !is_worth_showing(ff_string(profile, frame.name));
}

static bool is_interpreted(const struct ff_profile *profile, ff_frame_id id)
{
    struct ff_frame frame = profile->frames.items[id];
    return frame.kind == FF_KIND_INTERPRETED ||
           ff_span_is(ff_string(profile, frame.module), "python");
}

static bool has_frame(const struct ff_profile *profile,
                      bool (*test)(const struct ff_profile *, ff_frame_id))
{
    for (ff_frame_id id = 1; id < profile->frames.count; id++)
        if (test(profile, id))
            return true;
    return false;
}

bool ff_has_interpreter_frames(const struct ff_profile *profile)
{
    return has_frame(profile, is_interpreted) && has_frame(profile, is_interpreters);
}

static uint32_t find_interpreted(void *profile, uint32_t above, ff_node_id node, ff_frame_id frame)
{
    (void)node;
    return above || is_interpreted(profile, frame);
}

static uint32_t skip_interpreters(void *profile, uint32_t above, ff_node_id node, ff_frame_id frame)
{
    (void)node;
    return is_interpreters(profile, frame) ? above : ff_child(profile, above, frame);
}

void ff_hide_interpreter_frames(struct ff_profile *profile)
{
    size_t count = profile->nodes.count;
    uint32_t *interpreted = ff_walk_stacks(profile, false, find_interpreted, profile);
    ff_node_id *moved =
        interpreted ? ff_walk_stacks(profile, FF_ROOT, skip_interpreters, profile) : NULL;
    if (moved) {
        for (ff_node_id node = 0; node < count; node++)
            moved[node] = interpreted[node] == true ? moved[node] : node;
        ff_profile_move_nodes(profile, moved);
    }
    free(interpreted);
    free(moved);
}
