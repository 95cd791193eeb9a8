#include "profile/locations.h"

/* The id of a key; a new one gets the next, counting from 1. 0 if memory ran out. */
static uint32_t number(struct ff_profile *profile, struct ff_map *ids, uint64_t a, uint64_t b)
{
    uint32_t id = ff_map_get(ids, a, b);
    if (id != FF_NONE)
        return id;
    id = (uint32_t)ids->count + 1;
    return ff_profile_allocated(profile, ff_map_put(ids, a, b, id)) ? id : 0;
}

ff_mapping_id ff_intern_mapping(struct ff_profile *profile, struct ff_mapping mapping)
{
    if (!ff_profile_allocated(profile, FF_RESERVE(profile->mappings, profile->mappings.count + 1)))
        return 0;
    struct ff_digest key = ff_digest(&mapping, sizeof mapping);
    ff_mapping_id id = number(profile, &profile->mapping_ids, key.low, key.high);
    if (id > profile->mappings.count)
        profile->mappings.items[profile->mappings.count++] = mapping;
    return id;
}

ff_location_id ff_intern_location(struct ff_profile *profile, struct ff_location location)
{
    if (!location.mapping ||
        !ff_profile_allocated(profile,
                              FF_RESERVE(profile->locations, profile->locations.count + 1)))
        return 0;
    ff_location_id id = number(profile, &profile->location_ids, location.address, location.mapping);
    if (id > profile->locations.count)
        profile->locations.items[profile->locations.count++] = location;
    return id;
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
