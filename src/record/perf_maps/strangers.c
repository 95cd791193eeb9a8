#include "record/perf_maps/strangers.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/proc.h"

/* Stale maps of other users are common, so they count only if one of this many next processes would
 * meet them. A link is never left by accident, and counts whatever its number. */
enum { NEXT_PROCESSES = 4096 };

static bool is_plain(const struct stat *file)
{
    return S_ISREG(file->st_mode) && file->st_nlink == 1;
}

static bool refuse(const char *name, const struct stat *file, struct ff_error *why)
{
    return ff_fail(why, "/tmp/%s is a %s of user %u", name,
                   is_plain(file) ? "file" : "link or special file", file->st_uid) ||
           ff_way_out(why, "remove it");
}

/* The last field of /proc/loadavg is the id that was given out last. */
static bool comes_soon(int64_t pid)
{
    struct ff_buf text = {0};
    int64_t last = getpid(), max = INT32_MAX;
    ff_read_small_file(&text, "/proc/loadavg");
    struct ff_span fields = ff_span_trim(ff_buf_view(&text));
    ff_span_to_i64(ff_span_last_word(&fields), &last);
    ff_buf_free(&text);
    ff_read_number("/proc/sys/kernel/pid_max", &max);
    return (pid > last ? pid - last : pid + max - last) <= NEXT_PROCESSES;
}

static bool is_harmless(int directory, const char *name, struct ff_error *why)
{
    struct ff_span number = ff_span_of(name);
    struct stat file;
    int64_t pid;
    if (!ff_span_eat(&number, "perf-") || !ff_span_eat_end(&number, ".map") ||
        !ff_span_to_i64(number, &pid) || pid <= 0 || pid > INT32_MAX ||
        fstatat(directory, name, &file, AT_SYMLINK_NOFOLLOW) != 0)
        return true;
    if (is_plain(&file) && (file.st_uid == geteuid() || !comes_soon(pid)))
        return true;
    return refuse(name, &file, why);
}

bool ff_perf_maps_are_safe(struct ff_error *why)
{
    DIR *directory = opendir("/tmp");
    if (!directory)
        return errno == ENOENT || ff_fail_errno(why, "cannot list /tmp");
    bool safe = true;
    for (const struct dirent *entry; safe && (entry = readdir(directory));)
        safe = is_harmless(dirfd(directory), entry->d_name, why);
    closedir(directory);
    return safe;
}

bool ff_perf_map_claim(int directory, const char *name, uid_t uid, gid_t gid, struct ff_error *why)
{
    int fd = openat(directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (fd >= 0) {
        if (uid != geteuid() && fchown(fd, uid, gid) != 0)
            unlinkat(directory, name, 0);
        close(fd);
    }
    struct stat file;
    return fstatat(directory, name, &file, AT_SYMLINK_NOFOLLOW) != 0 ||
           (is_plain(&file) && file.st_uid == uid) || refuse(name, &file, why);
}
