#include "profile/kind.h"

const char *ff_kind_name(enum ff_kind kind)
{
    static const char *const names[FF_KIND_COUNT] = {
        "other", "native", "kernel", "JIT", "interpreted", "inlined", "process", "marker",
    };
    return names[kind];
}

static const struct {
    char suffix[sizeof FF_SUFFIX_KERNEL];
    enum ff_kind kind;
} marks[] = {
    {FF_SUFFIX_KERNEL, FF_KIND_KERNEL},
    {FF_SUFFIX_JIT, FF_KIND_JIT},
    {FF_SUFFIX_INLINED, FF_KIND_INLINED},
    /* async-profiler's marks for interpreted and for C1-compiled code */
    {"_[0]", FF_KIND_INTERPRETED},
    {"_[1]", FF_KIND_JIT},
};

const char *ff_kind_suffix(size_t index)
{
    return index < FF_COUNT(marks) ? marks[index].suffix : NULL;
}

enum ff_kind ff_take_kind_suffix(struct ff_span *name)
{
    size_t len = sizeof marks[0].suffix - 1;
    if (name->len <= len || name->ptr[name->len - 1] != ']')
        return FF_KIND_UNKNOWN;
    for (size_t i = 0; i < FF_COUNT(marks); i++) {
        if (memcmp(name->ptr + name->len - len, marks[i].suffix, len) == 0) {
            name->len -= len;
            return marks[i].kind;
        }
    }
    return FF_KIND_UNKNOWN;
}

struct ff_span ff_without_suffix(struct ff_span name)
{
    if (!ff_take_kind_suffix(&name) && name.len > strlen(FF_SUFFIX_WAKER))
        ff_span_eat_end(&name, FF_SUFFIX_WAKER);
    return name;
}
