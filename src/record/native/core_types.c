#include "record/native/core_types.h"

#include <dirent.h>
#include <stdio.h>

#include "os/proc.h"

/* PERF_PMU_TYPE_SHIFT, which older headers lack. */
enum { PMU_SHIFT = 32 };

/* Only the counters of cores have a file "cpus". Those of caches and memory have "cpumask". */
static bool read_type(const char *directory, const char *name, struct ff_core_type *type)
{
    struct ff_buf text = {0};
    uint64_t pmu = 0;
    bool ok = ff_read_small_file(&text, "%s/%s/type", directory, name) &&
              ff_span_to_u64(ff_span_trim(ff_buf_view(&text)), &pmu) &&
              ff_read_small_file(&text, "%s/%s/cpus", directory, name);
    if (ok) {
        type->pmu = (uint32_t)pmu;
        snprintf(type->name, sizeof type->name, "%.63s", name);
        snprintf(type->cpus, sizeof type->cpus, "%s", ff_buf_string(&text));
    }
    ff_buf_free(&text);
    return ok;
}

void ff_find_core_types(ff_core_types *types, const char *directory)
{
    DIR *listing = opendir(directory);
    if (!listing)
        return;
    struct ff_core_type type;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (read_type(directory, entry->d_name, &type) && !FF_PUSH(*types, type))
            break;
    closedir(listing);
    if (types->count == 1)
        types->count = 0;
}

/* A list is such as "0-3,8". */
static bool lists(const char *list, uint32_t cpu)
{
    for (struct ff_span rest = ff_span_trim(ff_span_of(list)); rest.len;) {
        struct ff_span to = ff_span_split(&rest, ','), from = ff_span_split(&to, '-');
        uint64_t first, last;
        if (ff_span_to_u64(from, &first) && ff_span_to_u64(to.len ? to : from, &last) &&
            first <= cpu && cpu <= last)
            return true;
    }
    return false;
}

const struct ff_core_type *ff_core_type_for(const ff_core_types *types,
                                            const struct perf_event_attr *attr, uint32_t cpu)
{
    bool counted_by_core = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
                           attr->type == PERF_TYPE_RAW;
    for (size_t i = 0; counted_by_core && i < types->count; i++)
        if (lists(types->items[i].cpus, cpu))
            return &types->items[i];
    return NULL;
}

struct perf_event_attr ff_event_on_core(struct perf_event_attr attr,
                                        const struct ff_core_type *type)
{
    if (attr.type == PERF_TYPE_RAW)
        attr.type = type->pmu;
    else
        attr.config |= (uint64_t)type->pmu << PMU_SHIFT;
    return attr;
}
