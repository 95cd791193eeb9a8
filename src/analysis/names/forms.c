#include "analysis/names/forms.h"

/* Deeper qualifiers go all at once, so that the work stays linear in a name's length. */
enum { MAX_QUALIFIERS = 16 };

static bool is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

static int nesting(struct ff_span text, size_t at)
{
    char c = text.ptr[at];
    if (ff_is_word(c) || (c == '>' && at && text.ptr[at - 1] == '-'))
        return 0;
    return is_one_of(c, "(<[{") - is_one_of(c, ")>]}");
}

/* The index after the bracket that closes the one at `at`, or 0. */
static size_t group_end(struct ff_span text, size_t at)
{
    for (int depth = 0; at < text.len; at++)
        if (!(depth += nesting(text, at)))
            return at + 1;
    return 0;
}

static bool is_listed(struct ff_span word, const char *list)
{
    for (struct ff_span rest = ff_span_of(list); rest.len;)
        if (ff_span_equal(ff_span_split(&rest, ' '), word))
            return true;
    return false;
}

/* "parse /src/app.js:12", "parse lib/app.js:12", "parse (app.py:12)", "py::parse:/src/app.py",
 * "parse lib/app.py", "load <frozen runpy>" */
static bool starts_location(struct ff_span rest)
{
    if (ff_span_eat(&rest, ":/"))
        return !ff_span_starts(rest, "/");
    if (!ff_span_eat(&rest, " "))
        return false;
    if (ff_span_starts(rest, "/") || ff_span_starts(rest, "("))
        return !ff_span_starts(rest, "(anonymous namespace)");
    if (ff_span_starts(rest, "<frozen "))
        return true;
    struct ff_span place = ff_span_split(&rest, ' ');
    if (ff_span_ends(place, ".py"))
        return true;
    size_t colon = ff_span_last_index(place, ':');
    return colon != FF_NOT_FOUND && ff_span_all(ff_span_from(place, colon + 1), ff_is_digit);
}

static void add_without_directories(struct ff_buf *out, struct ff_span location)
{
    size_t lead = ff_span_starts(location, " (") ? 2 : 1;
    ff_buf_span(out, ff_span_head(location, lead));
    ff_buf_span(out, ff_span_basename(ff_span_from(location, lead)));
}

/* The length of the symbol that follows "operator" at `at`, whose brackets open nothing. */
static size_t operator_length(struct ff_span name, size_t at)
{
    if (!ff_span_ends(ff_span_head(name, at), "operator"))
        return 0;
    struct ff_span rest = ff_span_from(name, at);
    if (!ff_span_eat(&rest, "()") && !ff_span_eat(&rest, "[]"))
        while (rest.len && is_one_of(rest.ptr[0], "<>=!+-*/%&|^~,"))
            rest = ff_span_from(rest, 1);
    return name.len - rest.len - at;
}

/* As in "parse::<u32>". In "slice::<impl [T]>::sort" the brackets hold a qualifier. */
static bool starts_rust_arguments(struct ff_span rest)
{
    return ff_span_eat(&rest, "::<") && !ff_span_starts(rest, "impl ");
}

/* Without template arguments and Rust's hash; if `bare`, without arguments and location too. */
static void add_reduced(struct ff_buf *out, struct ff_span name, bool bare)
{
    enum { HASH = sizeof "::h0123456789abcdef" - 1 };
    struct ff_span tail = ff_span_from(name, name.len - FF_MIN(name.len, HASH));
    if (name.len > HASH && ff_span_eat(&tail, "::h") && ff_span_all(tail, ff_is_hex))
        name.len -= HASH;
    bool after_name = false;
    for (size_t i = 0; i < name.len;) {
        char c = name.ptr[i];
        struct ff_span rest = ff_span_from(name, i);
        size_t symbol = ff_is_word(c) ? 0 : operator_length(name, i);
        if (symbol) {
            ff_buf_span(out, ff_span_head(rest, symbol));
            i += symbol + ff_span_starts(ff_span_from(rest, symbol), " <");
            after_name = true;
        } else if (after_name && !ff_is_word(c) && starts_location(rest)) {
            if (!bare)
                add_without_directories(out, rest);
            return;
        } else if (after_name && starts_rust_arguments(rest)) {
            if (!(i = group_end(name, i + strlen("::")))) {
                ff_buf_span(out, rest);
                return;
            }
        } else if (after_name && (c == '<' || c == '[' || (bare && c == '('))) {
            if (!(i = group_end(name, i))) {
                ff_buf_span(out, rest);
                return;
            }
            if (c == '(' && ff_span_starts(ff_span_from(name, i), " const"))
                i += strlen(" const");
        } else {
            ff_buf_byte(out, c);
            after_name = ff_is_word(c) || c == '>' || c == ')';
            i++;
        }
    }
}

/* Turns Rust's "<a::Vec as b::Drop>::drop" into "a::Vec::drop". */
static void remove_trait(struct ff_buf *buf)
{
    struct ff_span name = ff_buf_view(buf);
    size_t end = ff_span_starts(name, "<") ? group_end(name, 0) : 0;
    if (!end || !ff_span_starts(ff_span_from(name, end), "::"))
        return;
    size_t type = FF_MIN(ff_span_find(name, " as "), end - 1) - 1;
    memmove(buf->data, buf->data + 1, type);
    memmove(buf->data + type, buf->data + end, buf->len - end);
    buf->len -= end - type;
}

/* What follows a dot but means nothing alone: an extension, a compiler's clone, a Go closure. */
static bool is_appendage(struct ff_span rest)
{
    size_t len = 0;
    while (len < rest.len && (ff_is_alpha(rest.ptr[len]) || rest.ptr[len] == '_'))
        len++;
    return is_listed(ff_span_head(rest, len), "abi c cc cold constprop cpp deferwrap dll exe func "
                                              "go gowrap h isra java js llvm mjs part php py rb rs "
                                              "so ts");
}

/* Where the name's next qualifier ends, or 0 if it has no more. */
static size_t after_qualifier(struct ff_span name, const char *separators)
{
    int depth = 0;
    for (size_t i = 0; i + 1 < name.len; i++) {
        char c = name.ptr[i];
        if (ff_is_word(c))
            continue;
        depth = FF_MAX(depth + nesting(name, i), 0);
        if (depth || !is_one_of(c, separators))
            continue;
        /* V8 writes a function's tier between its tag and its name, as in JS:*parse. */
        bool tier = c == ':' && i && name.ptr[i - 1] != ':' && is_one_of(name.ptr[i + 1], "*~^+");
        struct ff_span rest = ff_span_from(name, i + 1 + tier);
        bool named = rest.len && !ff_is_digit(rest.ptr[0]) &&
                     (ff_is_word(rest.ptr[0]) || is_one_of(rest.ptr[0], "(<~$#"));
        bool clojure_closure = c == '/' && (ff_span_starts(rest, "fn--") || ff_span_is(rest, "fn"));
        if (named && !clojure_closure && !(c == '.' && is_appendage(rest)))
            return name.len - rest.len;
    }
    return 0;
}

static bool is_host_character(char c)
{
    return (c >= 'a' && c <= 'z') || ff_is_digit(c) || is_one_of(c, ".-_");
}

/* Hosts and profiles' files are told apart by their start, unlike functions. */
static bool is_host_or_file(struct ff_span name)
{
    size_t dot = ff_span_last_index(name, '.');
    if (dot == FF_NOT_FOUND)
        return false;
    struct ff_span last = ff_span_from(name, dot + 1);
    if (is_listed(last, "collapsed cpuprofile folded gz jfr pb pprof svg txt xz zst"))
        return true;
    bool country = last.len == 2 && ff_span_all(last, ff_is_alpha) && !is_appendage(last) &&
                   ff_span_index(name, '.') != dot;
    return ff_span_all(name, is_host_character) &&
           (country || is_listed(last, "cloud com corp data dev edu gov internal io json lan local "
                                       "localdomain net org perf"));
}

/* The address in the name of an unnamed function, "[postgres+0x3a1f20]"; otherwise empty. */
static struct ff_span address_in(struct ff_span name)
{
    if (!ff_span_eat(&name, "[") || !ff_span_eat_end(&name, "]"))
        return FF_SPAN("");
    size_t plus = ff_span_last_index(name, '+');
    struct ff_span address = ff_span_from(name, plus == FF_NOT_FOUND ? name.len : plus + 1);
    return ff_span_starts(address, "0x") && ff_span_all(ff_span_from(address, 2), ff_is_hex)
               ? address
               : FF_SPAN("");
}

void ff_name_forms(struct ff_span name, struct ff_buf *scratch, ff_form_visitor *visit,
                   void *context)
{
    visit(context, name, FF_SPAN(""));
    struct ff_span address = address_in(name);
    if (address.len) {
        struct ff_span file = ff_span_between(name.ptr + 1, address.ptr - 1);
        struct ff_span module = ff_span_split(&file, '.');
        scratch->len = 0;
        ff_buf_span(scratch, module);
        ff_buf_byte(scratch, '+');
        ff_buf_span(scratch, address);
        visit(context, ff_buf_view(scratch), FF_SPAN(""));
        visit(context, address, module);
        return;
    }
    for (int bare = 0; bare < 2; bare++) {
        scratch->len = 0;
        add_reduced(scratch, name, bare);
        visit(context, ff_buf_view(scratch), FF_SPAN(""));
    }
    remove_trait(scratch);
    struct ff_span whole = ff_buf_view(scratch), rest = whole;
    visit(context, whole, FF_SPAN(""));
    /* Drop all directories at once: a partial path could be mistaken for a complete one. */
    for (size_t skip; (skip = after_qualifier(rest, "/"));)
        rest = ff_span_from(rest, skip);
    visit(context, rest, ff_span_between(whole.ptr, rest.ptr));
    bool from_right = is_host_or_file(rest);
    for (unsigned count = 1;; count++) {
        size_t at = from_right ? ff_span_last_index(rest, '.') : after_qualifier(rest, ".:`!");
        if (!at || at == FF_NOT_FOUND)
            break;
        rest = from_right ? ff_span_head(rest, at) : ff_span_from(rest, at);
        if (count <= MAX_QUALIFIERS)
            visit(context, rest, ff_span_between(whole.ptr, rest.ptr));
    }
    visit(context, rest, ff_span_between(whole.ptr, rest.ptr));
}
