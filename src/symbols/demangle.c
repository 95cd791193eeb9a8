#include "symbols/demangle.h"

#include <libiberty/demangle.h>

/* The demanglers recurse and use the stack in proportion to their input. */
enum { LONGEST_SYMBOL = 4096, LONGEST_NAME = 1 << 20 };

struct output {
    struct ff_buf *name;
    size_t limit;
};

static void collect(const char *text, size_t len, void *context)
{
    struct output *output = context;
    if (output->name->len < output->limit)
        ff_buf_add(output->name, text, len);
}

bool ff_demangle(struct ff_buf *name, struct ff_span symbol)
{
    /* Mach-O symbols have one more underscore. */
    if (ff_span_starts(symbol, "__Z") || ff_span_starts(symbol, "__R"))
        symbol = ff_span_from(symbol, 1);
    if ((!ff_span_starts(symbol, "_Z") && !ff_span_starts(symbol, "_R")) ||
        symbol.len >= LONGEST_SYMBOL)
        return false;
    /* A version or "@plt" is not part of the mangling. */
    struct ff_span mangled = ff_span_head(symbol, ff_span_index(symbol, '@'));
    char text[LONGEST_SYMBOL];
    memcpy(text, mangled.ptr, mangled.len);
    text[mangled.len] = '\0';

    size_t start = name->len;
    struct output output = {name, start + LONGEST_NAME};
    /* Rust's older symbols are valid C++ too, so Rust goes first. */
    bool ok = rust_demangle_callback(text, DMGL_NO_OPTS, collect, &output);
    if (!ok) {
        name->len = start;
        ok = cplus_demangle_v3_callback(text, DMGL_NO_OPTS, collect, &output);
    }
    if (ok)
        ff_buf_span(name, ff_span_from(symbol, mangled.len));
    else
        name->len = start;
    return ok;
}
