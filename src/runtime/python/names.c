#include "runtime/python/names.h"

static struct ff_span short_file(struct ff_span path)
{
    size_t at = ff_span_find(path, "-packages/");
    if (at != FF_NOT_FOUND)
        return ff_span_from(path, at + strlen("-packages/"));
    if ((at = ff_span_find(path, "/lib/python3")) == FF_NOT_FOUND)
        return ff_span_basename(path);
    path = ff_span_from(path, at + strlen("/lib/"));
    ff_span_split(&path, '/');
    return path;
}

void ff_python_add_file(struct ff_buf *name, struct ff_span path)
{
    ff_buf_byte(name, ' ');
    ff_buf_span(name, short_file(path));
}
