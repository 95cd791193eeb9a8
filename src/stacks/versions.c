#include "stacks/versions.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/clock.h"

static int64_t nanoseconds(struct timespec time)
{
    return (int64_t)((uint64_t)time.tv_sec * FF_SECOND + (uint64_t)time.tv_nsec);
}

/* A time in the future comes from another machine's clock, and shows nothing. */
static bool is_after_mapping(const struct ff_stacks_mapping *mapping, struct timespec time)
{
    int64_t age = ff_now(CLOCK_REALTIME) - nanoseconds(time);
    return mapping->time && age >= 0 && age < ff_now(CLOCK_MONOTONIC) - (int64_t)mapping->time;
}

static bool stat_under(const char *root, struct ff_span path, struct stat *status)
{
    char full[PATH_MAX];
    int len = snprintf(full, sizeof full, "%s%.*s", root, (int)path.len, path.ptr);
    return len < (int)sizeof full && stat(full, status) == 0;
}

bool ff_stacks_find_version(struct ff_map *latest, const struct ff_stacks_mapping *mapping,
                            struct ff_binary_spec *spec)
{
    if (spec->build_id.len || !ff_span_starts(spec->path, "/"))
        return true;
    uint64_t name = ff_hash(spec->path.ptr, spec->path.len);
    uint32_t known = ff_map_get(latest, name, spec->inode);
    struct stat file;
    bool direct = stat(spec->mapped_file, &file) == 0;
    bool found =
        direct || stat_under(spec->root, spec->path, &file) || stat_under("", spec->path, &file);
    /* The file is out of reach, as when its container has gone, but may be open already. */
    if (!found || (!direct && file.st_ino != spec->inode && known != FF_NONE)) {
        spec->version = known == FF_NONE ? 0 : known;
        return true;
    }
    /* Deleting a file changes its ctime, so that counts only for a file found by its path. */
    spec->is_gone = is_after_mapping(mapping, direct ? file.st_mtim : file.st_ctim);
    spec->version =
        (uint32_t)(ff_hash_pair((uint64_t)nanoseconds(file.st_mtim), (uint64_t)file.st_size) >> 33);
    /* Whatever happened to it since, it is still a build that was there before this mapping. */
    spec->is_gone &= spec->version != known || is_after_mapping(mapping, file.st_mtim);
    return spec->is_gone || ff_map_put(latest, name, spec->inode, spec->version);
}
