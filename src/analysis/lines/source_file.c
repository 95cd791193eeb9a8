#include "analysis/lines/source_file.h"

#include <errno.h>
#include <limits.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/files.h"

enum { MAX_SOURCE_BYTES = 64 << 20 };

static const char extensions[] =
    "c h cc cpp cxx c++ hh hpp hxx h++ inl ipp tcc inc def cu cuh m mm s asm y l "
    "rs go zig d nim swift cr v odin pas adb ads f for f77 f90 f95 f03 f08 ml mli hs "
    "java kt kts scala groovy clj cljc cljs cs fs vb dart "
    "js mjs cjs jsx ts mts cts tsx py pyx pxd pxi rb php pl pm lua r jl ex exs erl hrl";

bool ff_has_source_name(struct ff_span path)
{
    struct ff_span name = ff_span_basename(path);
    size_t dot = ff_span_last_index(name, '.');
    if (!name.len || name.ptr[0] == '.')
        return false;
    /* The headers of the C++ library have no extension. */
    if (dot == FF_NOT_FOUND)
        return ff_span_has(path, "/include/c++/");
    struct ff_span extension = ff_span_from(name, dot + 1);
    for (struct ff_span rest = ff_span_of(extensions); rest.len;) {
        struct ff_span known = ff_span_word(&rest);
        if (known.len == extension.len && strncasecmp(known.ptr, extension.ptr, known.len) == 0)
            return true;
    }
    return false;
}

/* An installed script has no extension, but starts by naming its interpreter. */
static bool is_script(const char *path, int fd)
{
    static const char *const interpreters[] = {"python", "node", "ruby", "perl", "php", "lua"};
    char start[128];
    ssize_t got = pread(fd, start, sizeof start, 0);
    struct ff_span rest = {start, (size_t)FF_MAX(got, 0)}, line = ff_span_split(&rest, '\n');
    if (ff_span_starts(ff_span_basename(ff_span_of(path)), ".") || !ff_span_starts(line, "#!"))
        return false;
    for (size_t i = 0; i < FF_COUNT(interpreters); i++)
        if (ff_span_has(line, interpreters[i]))
            return true;
    return false;
}

static bool split_lines(struct ff_source_file *file)
{
    struct ff_span rest = ff_buf_view(&file->text);
    ff_span_eat(&rest, "\xef\xbb\xbf");
    while (rest.len) {
        struct ff_span line = ff_span_trim_end(ff_span_split(&rest, '\n'));
        if (!FF_PUSH(file->lines, line))
            return false;
    }
    return true;
}

static enum ff_source_state read_text(struct ff_source_file *file, const char *path)
{
    char real[PATH_MAX];
    struct stat status;
    if (!realpath(path, real) || stat(real, &status) != 0)
        return errno == EACCES ? FF_SOURCE_UNREADABLE : FF_SOURCE_MISSING;
    /* The files of /proc claim to be empty, and reading some of them has effects. */
    if (!S_ISREG(status.st_mode) || !status.st_size || status.st_size > MAX_SOURCE_BYTES ||
        ff_span_starts(ff_span_of(real), "/sys/"))
        return FF_SOURCE_REFUSED;
    int fd = ff_open_regular(real);
    if (fd < 0)
        return FF_SOURCE_UNREADABLE;
    bool allowed = ff_has_source_name(ff_span_of(real)) || is_script(real, fd);
    bool read = allowed && ff_read_rest(fd, 0, &file->text);
    close(fd);
    file->modified = ff_modified_at(&status);
    if (!allowed || ff_span_index(ff_buf_view(&file->text), '\0') != FF_NOT_FOUND)
        return FF_SOURCE_REFUSED;
    return read ? FF_SOURCE_FOUND : FF_SOURCE_UNREADABLE;
}

bool ff_source_file_read(struct ff_source_file *file, const char *path)
{
    file->state = read_text(file, path);
    if (file->state == FF_SOURCE_FOUND)
        return split_lines(file);
    bool failed = file->text.failed;
    ff_buf_free(&file->text);
    return !failed;
}
