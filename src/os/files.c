#include "os/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_SIZE = 64 << 10, LARGEST_TEXT = 1 << 30 };

bool ff_is_regular_file(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    errno = EINVAL;
    return S_ISREG(status.st_mode);
}

int ff_open_regular(const char *path)
{
    /* The flags cover a file that is swapped after the check. */
    return ff_is_regular_file(path) ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) : -1;
}

bool ff_read_rest(int fd, uint64_t offset, struct ff_buf *text)
{
    while (text->len < LARGEST_TEXT && ff_buf_reserve(text, READ_SIZE)) {
        ssize_t got = pread(fd, text->data + text->len, READ_SIZE, (off_t)offset);
        if (got < 0 && errno == EINTR)
            continue;
        if (got <= 0)
            return got == 0;
        text->len += (size_t)got;
        offset += (uint64_t)got;
    }
    return !text->failed;
}

bool ff_read_regular(const char *path, struct ff_buf *text)
{
    text->len = 0;
    int fd = ff_open_regular(path);
    if (fd < 0)
        return false;
    struct stat status;
    if (fstat(fd, &status) == 0 && status.st_size < LARGEST_TEXT)
        ff_buf_reserve(text, (size_t)status.st_size + READ_SIZE);
    bool ok = ff_read_rest(fd, 0, text);
    close(fd);
    return ok;
}
