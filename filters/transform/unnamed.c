#include "filters/transform/unnamed.h"

#include "filters/transform/step.h"
#include "profile/locations.h"

struct builds {
    struct ff_profile *profile;
    struct ff_map by_name; /* from a file's name to its one build id, or 0 */
};

static uint64_t name_key(const struct ff_profile *profile, ff_str file)
{
    struct ff_span name = ff_span_basename(ff_string(profile, file));
    return ff_hash(name.ptr, name.len);
}

static bool join(void *context, struct ff_frame frame, struct ff_buf *name)
{
    const struct builds *builds = context;
    return ff_join_unnamed(builds->profile, frame, name) &&
           (!frame.location ||
            !ff_map_get(&builds->by_name, name_key(builds->profile, frame.module), 0));
}

void ff_join_unlike_builds(struct ff_profile *profile)
{
    struct builds builds = {.profile = profile};
    for (size_t i = 0; i < profile->mappings.count; i++) {
        struct ff_mapping mapping = profile->mappings.items[i];
        uint64_t key = name_key(profile, mapping.file);
        uint32_t known = ff_map_get(&builds.by_name, key, 0);
        ff_str id = known == FF_NONE || known == mapping.build_id ? mapping.build_id : 0;
        ff_profile_allocated(profile, ff_map_put(&builds.by_name, key, 0, id));
    }
    struct ff_buf name = {0};
    bool any = false;
    for (size_t i = 0; !any && i < profile->frames.count; i++, name.len = 0)
        any = join(&builds, profile->frames.items[i], &name);
    if (any)
        ff_rename_frames(profile, join, &builds);
    ff_buf_free(&name);
    ff_map_free(&builds.by_name);
}
