#include "symbols/jit_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"

enum { READ_SIZE = 256 << 10 };

static bool is_trusted(const struct stat *file, uid_t owner)
{
    const char *sudo = geteuid() ? NULL : getenv("SUDO_UID");
    uint64_t caller;
    return S_ISREG(file->st_mode) &&
           (file->st_uid == owner || !file->st_uid || file->st_uid == geteuid() ||
            (sudo && ff_span_to_u64(ff_span_of(sudo), &caller) && file->st_uid == caller));
}

/* The first check keeps devices from being opened, and the second sees what was opened. */
int ff_jit_file_open(const char *path, uid_t owner)
{
    struct stat file;
    if (lstat(path, &file) != 0)
        return -1;
    int fd =
        is_trusted(&file, owner) ? open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC) : -1;
    if (fd >= 0 && fstat(fd, &file) == 0 && is_trusted(&file, owner))
        return fd;
    if (fd >= 0)
        close(fd);
    errno = EACCES;
    return -1;
}

bool ff_jit_file_read(int fd, uint64_t offset, size_t limit, struct ff_buf *text)
{
    for (size_t done = 0; done < limit;) {
        size_t wanted = FF_MIN(limit - done, (size_t)READ_SIZE);
        if (!ff_buf_reserve(text, wanted))
            return false;
        ssize_t got = pread(fd, text->data + text->len, wanted, (off_t)(offset + done));
        if (got <= 0)
            return got == 0;
        size_t len = strnlen(text->data + text->len, (size_t)got);
        text->len += len;
        done += len;
        if (len < (size_t)got)
            break;
    }
    return true;
}
