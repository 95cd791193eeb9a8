#include "symbols/tidy.h"

struct ff_span ff_cut_offset(struct ff_span symbol, bool hex_only)
{
    struct ff_span name = symbol;
    while (name.len && ff_is_hex(name.ptr[name.len - 1]))
        name.len--;
    struct ff_span digits = ff_span_from(symbol, name.len);
    bool cut = digits.len &&
               (ff_span_eat_end(&name, "+0x") ||
                (!hex_only && ff_span_all(digits, ff_is_digit) && ff_span_eat_end(&name, "+")));
    return cut && name.len ? name : symbol;
}

/* The length of the parenthesised group that `text` starts with; 0 if it never closes. */
static size_t group_length(struct ff_span text)
{
    size_t depth = 0;
    for (size_t i = 0; i < text.len; i++) {
        depth += text.ptr[i] == '(';
        if (text.ptr[i] == ')' && --depth == 0)
            return i + 1;
    }
    return 0;
}

/* The length of an operator's name at `at`, with its symbol; 0 if there is none. */
static size_t operator_length(struct ff_span symbol, size_t at)
{
    struct ff_span rest = ff_span_from(symbol, at);
    if ((at && ff_is_word(symbol.ptr[at - 1])) || !ff_span_eat(&rest, "operator"))
        return 0;
    if (!ff_span_eat(&rest, "()") && !ff_span_eat(&rest, "[]"))
        while (rest.len && rest.ptr[0] && strchr("<>=!+-*/%&|^~,", rest.ptr[0]))
            rest = ff_span_from(rest, 1);
    return (size_t)(rest.ptr - symbol.ptr) - at;
}

static bool is_java_type(struct ff_span text)
{
    if (text.len > 1)
        ff_span_eat_end(&text, "*"); /* DTrace's mark of a compiled method */
    while (ff_span_eat(&text, "["))
        continue;
    if (ff_span_starts(text, "L"))
        return ff_span_index(text, ' ') == FF_NOT_FOUND;
    return !text.len || (text.len == 1 && text.ptr[0] && strchr("BCDFIJSVZ", text.ptr[0]));
}

/* Whether `tail` can stand between an argument list and the end of the symbol. */
static bool only_qualifies(struct ff_span tail)
{
    static const char *const qualifiers[] = {" const",    " volatile", " restrict",
                                             " noexcept", " &&",       " &"};
    if (is_java_type(tail))
        return true;
    for (size_t i = 0; i < FF_COUNT(qualifiers);)
        i = ff_span_eat(&tail, qualifiers[i]) ? 0 : i + 1;
    return !tail.len || ff_span_starts(tail, " [clone ") || ff_span_starts(tail, " (.") ||
           ff_span_starts(tail, " throw") || ff_span_starts(tail, " -> ") ||
           ff_span_starts(tail, " requires ") || ff_span_starts(tail, ".cold") ||
           ff_span_starts(tail, ".part.") || ff_span_starts(tail, ".isra.") ||
           ff_span_starts(tail, ".constprop.") ||
           (ff_span_starts(tail, "[") &&
            ff_span_index(tail, ']') == tail.len - 1); /* .NET's tier */
}

/* Where the argument list starts, or the length of the symbol if it has none. */
static size_t find_arguments(struct ff_span symbol)
{
    size_t depth = 0;
    bool after_operator = false;
    for (size_t at = 0; at < symbol.len;) {
        char c = symbol.ptr[at], before = (char)(at ? symbol.ptr[at - 1] : ' ');
        size_t step = c == 'o' ? operator_length(symbol, at) : 0;
        if (c == '(') {
            struct ff_span rest = ff_span_from(symbol, at);
            bool follows_name =
                after_operator || ff_is_word(before) || (before && strchr(">]}*&$'", before));
            step = group_length(rest);
            if (!depth && follows_name && !ff_span_starts(rest, "(anonymous namespace)") &&
                (!step || only_qualifies(ff_span_from(rest, step))))
                return at;
            if (!step)
                break;
        } else if (c == '/' && !depth && at && (before == ' ' || before == ':')) {
            break; /* the rest is a script's path */
        } else if (c == '<' || c == '{' || c == '[') {
            depth++;
        } else if (depth && ((c == '>' && before != '-') || c == '}' || c == ']')) {
            depth--;
        }
        after_operator = c == 'o' && step;
        at += step ? step : 1;
    }
    return symbol.len;
}

/* Whether the quote at `at` starts a Rust lifetime, as in Iter<'a, T> or &'static str. */
static bool starts_lifetime(struct ff_span text, size_t at)
{
    struct ff_span before = ff_span_head(text, at);
    size_t end = at + 1;
    while (end < text.len && ff_is_word(text.ptr[end]))
        end++;
    return end > at + 1 && end < text.len && text.ptr[end] && strchr(">, )", text.ptr[end]) &&
           (ff_span_ends(before, "<") || ff_span_ends(before, "&") || ff_span_ends(before, ",") ||
            ff_span_ends(before, ", ") || ff_span_ends(before, "+ "));
}

struct ff_span ff_arguments_of(struct ff_span symbol)
{
    struct ff_span list = ff_span_from(symbol, find_arguments(symbol));
    struct ff_span rest = ff_span_from(list, list.len ? group_length(list) : 0);
    while (ff_span_eat(&rest, " const") || ff_span_eat(&rest, " volatile") ||
           ff_span_eat(&rest, " &&") || ff_span_eat(&rest, " &"))
        continue;
    return ff_span_between(list.ptr, rest.ptr);
}

static void add_clean(struct ff_buf *name, struct ff_span text)
{
    if (!ff_buf_reserve(name, text.len))
        return;
    for (size_t i = 0; i < text.len; i++)
        if (text.ptr[i] != '"' && (text.ptr[i] != '\'' || starts_lifetime(text, i)))
            name->data[name->len++] = (char)(text.ptr[i] == ';' ? ':' : text.ptr[i]);
}

void ff_tidy_name(struct ff_buf *name, struct ff_span symbol)
{
    if (ff_span_index(symbol, '(') == FF_NOT_FOUND) {
        add_clean(name, symbol);
        return;
    }
    struct ff_span body = symbol;
    size_t mark = ff_span_last_index(symbol, '@');
    if (mark != FF_NOT_FOUND && mark && symbol.ptr[mark - 1] == '@')
        mark--;
    if (mark != FF_NOT_FOUND && ff_span_index(ff_span_from(symbol, mark), ')') == FF_NOT_FOUND)
        body.len = mark;
    else if (ff_span_ends(symbol, "]") && ff_span_ends(ff_span_head(symbol, symbol.len - 2), "_["))
        body.len -= 4;
    add_clean(name, ff_span_head(body, find_arguments(body)));
    add_clean(name, ff_span_from(symbol, body.len));
}
