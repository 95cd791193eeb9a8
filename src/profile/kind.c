#include "profile/kind.h"

const char *ff_kind_name(enum ff_kind kind)
{
    static const char *const names[FF_KIND_COUNT] = {
        "other", "native", "kernel", "JIT", "interpreted", "inlined", "process", "marker",
    };
    return names[kind];
}

enum ff_kind ff_take_kind_suffix(struct ff_span *name)
{
    if (name->len < 5 || name->ptr[name->len - 1] != ']' ||
        memcmp(name->ptr + name->len - 4, "_[", 2) != 0)
        return FF_KIND_UNKNOWN;
    /* async-profiler writes 0 for interpreted and 1 for C1-compiled code. */
    char mark = name->ptr[name->len - 2];
    enum ff_kind kind = mark == 'k'                  ? FF_KIND_KERNEL
                        : mark == 'j' || mark == '1' ? FF_KIND_JIT
                        : mark == 'i'                ? FF_KIND_INLINED
                        : mark == '0'                ? FF_KIND_INTERPRETED
                                                     : FF_KIND_UNKNOWN;
    if (kind)
        name->len -= 4;
    return kind;
}
