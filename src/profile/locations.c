#include "profile/locations.h"

ff_mapping_id ff_intern_mapping(struct ff_profile *profile, struct ff_mapping mapping)
{
    struct ff_digest key = ff_digest(&mapping, sizeof mapping);
    ff_mapping_id id = ff_map_get(&profile->mapping_ids, key.low, key.high);
    if (id != FF_NONE)
        return id;
    id = (ff_mapping_id)profile->mappings.count + 1;
    bool added = FF_PUSH(profile->mappings, mapping) &&
                 ff_map_put(&profile->mapping_ids, key.low, key.high, id);
    return ff_profile_allocated(profile, added) ? id : 0;
}

ff_location_id ff_intern_location(struct ff_profile *profile, struct ff_location location)
{
    if (!location.mapping || profile->failure)
        return 0;
    ff_location_id id = ff_map_get(&profile->location_ids, location.address, location.mapping);
    if (id != FF_NONE)
        return id;
    id = (ff_location_id)profile->locations.count + 1;
    bool added = FF_PUSH(profile->locations, location) &&
                 ff_map_put(&profile->location_ids, location.address, location.mapping, id);
    return ff_profile_allocated(profile, added) ? id : 0;
}

static int compare_mappings(const struct ff_profile *profile, struct ff_mapping a,
                            struct ff_mapping b)
{
    int order = ff_span_compare(ff_string(profile, a.file), ff_string(profile, b.file));
    if (!order)
        order = ff_span_compare(ff_string(profile, a.build_id), ff_string(profile, b.build_id));
    if (!order)
        order = FF_ORDER(a.start, b.start);
    if (!order)
        order = FF_ORDER(a.limit, b.limit);
    return order ? order : FF_ORDER(a.offset, b.offset);
}

int ff_location_compare(const struct ff_profile *profile, ff_location_id a, ff_location_id b)
{
    struct ff_location x = ff_location(profile, a), y = ff_location(profile, b);
    if (x.mapping == y.mapping)
        return FF_ORDER(x.address, y.address);
    return compare_mappings(profile, ff_mapping(profile, x.mapping),
                            ff_mapping(profile, y.mapping));
}

bool ff_join_unnamed(const struct ff_profile *profile, struct ff_frame frame, struct ff_buf *name)
{
    struct ff_span whole = ff_string(profile, frame.name);
    /* Folded text knows neither modules nor kinds, and its names are kept as they are. */
    if (whole.ptr[0] != '[' || (!frame.module && frame.kind != FF_KIND_NATIVE))
        return false;
    size_t at = ff_span_find(whole, "+0x");
    if (at == FF_NOT_FOUND)
        return false;
    struct ff_span digits = ff_span_from(whole, at + strlen("+0x"));
    size_t end = ff_span_index(digits, ']');
    if (end == FF_NOT_FOUND || !ff_span_hex_to_u64(ff_span_head(digits, end), &(uint64_t){0}))
        return false;
    ff_buf_span(name, ff_span_head(whole, at));
    ff_buf_span(name, ff_span_from(digits, end));
    return true;
}
