#include "record/loop/retention.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/clock.h"
#include "base/option.h"

struct file {
    const char *name;
    int64_t end, size;
};

struct listing {
    FF_ARRAY(struct file) files;
    struct ff_arena names;
    int64_t bytes;
};

bool ff_retention_add(struct ff_retention *retention, const char *text, struct ff_error *err)
{
    struct ff_span limit = ff_span_of(text);
    if (limit.len && ff_is_alpha(text[limit.len - 1])) {
        /* 5m is five minutes, and 5M five megabytes. */
        bool is_age = strchr("smhdw", text[limit.len - 1]) != NULL;
        int64_t *value = is_age ? &retention->age : &retention->bytes;
        if ((is_age ? ff_parse_duration(limit, value) : ff_parse_size(limit, value)) && *value > 0)
            return true;
    }
    return ff_fail_usage(err, "--keep takes an age such as 24h or a size such as 2G, not '%s'",
                         text);
}

static bool list_chunks(DIR *directory, struct ff_span host, struct listing *listing)
{
    struct ff_buf ours = {0};
    bool ok = true;
    for (struct dirent *entry; ok && (entry = readdir(directory));) {
        struct ff_span name = ff_span_of(entry->d_name);
        struct ff_chunk_name chunk;
        struct stat status;
        if (!ff_chunk_name_parse(name, &chunk))
            continue;
        chunk.host = host;
        ours.len = 0;
        ff_chunk_name_format(&ours, chunk);
        if (!ff_span_equal(name, ff_buf_view(&ours)) ||
            fstatat(dirfd(directory), name.ptr, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(status.st_mode))
            continue;
        struct file file = {ff_arena_copy(&listing->names, name), chunk.end, status.st_size};
        ok = file.name && FF_PUSH(listing->files, file);
        listing->bytes += file.size;
    }
    ff_buf_free(&ours);
    return ok;
}

static int by_name(const void *a, const void *b, void *context)
{
    (void)context;
    return strcmp(((const struct file *)a)->name, ((const struct file *)b)->name);
}

bool ff_retention_apply(struct ff_retention retention, const char *directory, struct ff_span host,
                        int64_t needed_from, const char *in_use, struct ff_error *err)
{
    if (!retention.age && !retention.bytes)
        return true;
    DIR *entries = opendir(directory);
    if (!entries)
        return ff_fail_errno(err, "--keep: cannot list %s", directory);
    struct listing listing = {0};
    bool ok = list_chunks(entries, host, &listing) || ff_fail_memory(err);
    ff_sort(listing.files.items, listing.files.count, sizeof(struct file), by_name, NULL);
    int64_t now = ff_now(CLOCK_REALTIME);
    for (size_t i = 0; i + 1 < listing.files.count; i++) {
        const struct file *file = &listing.files.items[i];
        bool too_old = retention.age && now - file->end > retention.age;
        bool too_much = retention.bytes && listing.bytes > retention.bytes;
        if (!(too_old || too_much) || file->end >= needed_from ||
            (in_use && ff_span_is(ff_span_basename(ff_span_of(in_use)), file->name)))
            continue;
        if (unlinkat(dirfd(entries), file->name, 0) == 0 || errno == ENOENT)
            listing.bytes -= file->size;
        else
            ok = ff_fail_errno(err, "--keep: cannot delete %s from %s", file->name, directory);
    }
    closedir(entries);
    free(listing.files.items);
    ff_arena_free(&listing.names);
    return ok;
}
