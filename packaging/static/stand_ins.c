/* What flamefold-static has in place of the calls that would load other files. The linker's --wrap
 * sends those calls here; mk/static.mk lists them. */
#include <errno.h>
#include <iconv.h>
#include <netdb.h>
#include <utf8proc.h>

#include "base/module.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names

#define WAY_OUT "use an installed flamefold, here or on a copy of the profile"

const void *__wrap_ff_module_load(const char *name, const char *purpose, const char *packages,
                                  struct ff_error *err)
{
    (void)packages;
    ff_fail(err, "%s needs the %s module, which flamefold-static cannot load", purpose, name);
    ff_way_out(err, WAY_OUT);
    return NULL;
}

bool __wrap_ff_module_path(const char *file, struct ff_buf *path, struct ff_error *err)
{
    (void)path;
    return ff_fail(err, "flamefold-static does not hold %s", file) ||
           ff_way_out(err, "use an installed flamefold");
}

/* The libraries that the core opens are all optional. */
void *__wrap_dlopen(const char *file, int flags)
{
    (void)file, (void)flags;
    return NULL;
}

/* Only `serve` looks up names, and it stops earlier, for want of its module. */
int __wrap_getaddrinfo(const char *host, const char *port, const struct addrinfo *hints,
                       struct addrinfo **found)
{
    (void)host, (void)port, (void)hints, (void)found;
    return EAI_FAIL;
}

/* glibc keeps its UTF-16 converter in a shared object. The core converts only that, to UTF-8. A
 * descriptor points at the index of a unit's high byte. */
iconv_t __wrap_iconv_open(const char *to, const char *from)
{
    static const size_t high_byte[] = {0, 1};
    bool little = strcmp(from, "UTF-16LE") == 0;
    if (strcmp(to, "UTF-8") == 0 && (little || strcmp(from, "UTF-16BE") == 0))
        return (iconv_t)&high_byte[little];
    errno = EINVAL;
    return (iconv_t)-1;
}

int __wrap_iconv_close(iconv_t converter)
{
    (void)converter;
    return 0;
}

static int32_t unit_at(const char *bytes, size_t high)
{
    return (uint8_t)bytes[high] << 8 | (uint8_t)bytes[!high];
}

static size_t stop(int cause)
{
    errno = cause;
    return (size_t)-1;
}

size_t __wrap_iconv(iconv_t converter, char **in, size_t *in_left, char **out, size_t *out_left)
{
    enum { FIRST_HALF = 0xd800, SECOND_HALF = 0xdc00, HALF_MASK = 0xfc00, LONGEST_UTF8 = 4 };
    size_t high = *(const size_t *)converter;
    while (*in_left >= 2) {
        int32_t character = unit_at(*in, high);
        size_t taken = (character & HALF_MASK) == FIRST_HALF ? 4 : 2;
        if (*in_left < taken)
            return stop(EINVAL);
        int32_t last = unit_at(*in + taken - 2, high);
        if (((last & HALF_MASK) == SECOND_HALF) != (taken == 4))
            return stop(EILSEQ);
        if (*out_left < LONGEST_UTF8)
            return stop(E2BIG);
        if (taken == 4)
            character = 0x10000 + ((character - FIRST_HALF) << 10) + (last - SECOND_HALF);
        size_t made = (size_t)utf8proc_encode_char(character, (uint8_t *)*out);
        *in += taken;
        *in_left -= taken;
        *out += made;
        *out_left -= made;
    }
    return *in_left ? stop(EINVAL) : 0;
}

// NOLINTEND(bugprone-reserved-identifier)
