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

/* Removes the hash that a C++ demangler leaves on a Rust name, and says whether there was one. */
static bool cut_rust_hash(struct ff_span *symbol)
{
    enum { DIGITS = 16 };
    struct ff_span name = ff_span_head(*symbol, ff_span_find(*symbol, " (.llvm."));
    if (name.len <= DIGITS + 3 || !ff_span_all(ff_span_from(name, name.len - DIGITS), ff_is_hex))
        return false;
    name.len -= DIGITS;
    if (!ff_span_eat_end(&name, "::h"))
        return false;
    *symbol = name;
    return true;
}

/* Undoes one of the $..$ escapes of Rust's older mangling, if `rest` starts with one. */
static bool take_rust_escape(struct ff_buf *name, struct ff_span *rest)
{
    static const char *const escapes[][2] = {
        {"$SP$", "@"}, {"$BP$", "*"}, {"$RF$", "&"}, {"$LT$", "<"}, {"$GT$", ">"},
        {"$LP$", "("}, {"$RP$", ")"}, {"$C$", ","},  {"..", "::"},
    };
    for (size_t i = 0; i < FF_COUNT(escapes); i++) {
        if (ff_span_eat(rest, escapes[i][0])) {
            ff_buf_text(name, escapes[i][1]);
            return true;
        }
    }
    uint64_t code;
    if (rest->len < 5 || !ff_span_starts(*rest, "$u") || rest->ptr[4] != '$' ||
        !ff_span_hex_to_u64((struct ff_span){rest->ptr + 2, 2}, &code) || code < ' ' || code > '~')
        return false;
    ff_buf_byte(name, (char)code);
    *rest = ff_span_from(*rest, 5);
    return true;
}

static void unescape_rust(struct ff_buf *name, struct ff_span rest)
{
    for (bool at_start = true; rest.len;) {
        /* A path element cannot start with an escape, so the compiler puts '_' first. */
        if (at_start && ff_span_starts(rest, "_$"))
            rest = ff_span_from(rest, 1);
        at_start = rest.ptr[0] == ':';
        if (!take_rust_escape(name, &rest)) {
            ff_buf_byte(name, rest.ptr[0]);
            rest = ff_span_from(rest, 1);
        }
    }
}

/* What a C++ demangler makes of Rust's older mangling: a path with escapes and a hash. */
static bool finish_rust(struct ff_buf *name, struct ff_span symbol)
{
    if (!cut_rust_hash(&symbol) && !ff_span_has(symbol, "$u7b$") &&
        !(ff_span_has(symbol, "$LT$") && ff_span_has(symbol, "$GT$") && ff_span_has(symbol, "::")))
        return false;
    unescape_rust(name, symbol);
    return true;
}

static bool demangle(struct ff_buf *name, struct ff_span symbol, int cplus_options)
{
    /* Mach-O symbols have one more underscore. */
    if (ff_span_starts(symbol, "__Z") || ff_span_starts(symbol, "__R"))
        symbol = ff_span_from(symbol, 1);
    if (!ff_span_starts(symbol, "_Z") && !ff_span_starts(symbol, "_R"))
        return finish_rust(name, symbol);
    if (symbol.len >= LONGEST_SYMBOL)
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
        ok = cplus_demangle_v3_callback(text, cplus_options, collect, &output);
    }
    if (ok)
        ff_buf_span(name, ff_span_from(symbol, mangled.len));
    else
        name->len = start;
    return ok;
}

bool ff_demangle(struct ff_buf *name, struct ff_span symbol)
{
    return demangle(name, symbol, DMGL_NO_OPTS);
}

bool ff_demangle_with_arguments(struct ff_buf *name, struct ff_span symbol)
{
    return demangle(name, symbol, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP);
}
