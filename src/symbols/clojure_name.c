#include "symbols/clojure_name.h"

/* A namespace is in lower case, where a class of Java, Kotlin or Scala is not. */
static bool is_function_class(struct ff_span name)
{
    struct ff_span space = ff_span_basename(ff_span_split(&name, '$'));
    space = ff_span_from(space, ff_span_last_index(space, '.') + 1);
    return space.len > 1 && space.ptr[0] >= 'a' && space.ptr[0] <= 'z' &&
           !ff_span_ends(space, "Kt") && !ff_span_is(space, "package") && name.len &&
           name.ptr[0] != '$' && !ff_is_digit(name.ptr[0]);
}

struct ff_clojure_name ff_clojure_name_parse(struct ff_span method)
{
    static const struct {
        const char *name;
        enum ff_clojure_method method;
    } methods[] = {{"invokeStatic", FF_CLOJURE_INVOKE_STATIC},
                   {"invokePrim", FF_CLOJURE_INVOKE_PRIM},
                   {"invoke", FF_CLOJURE_INVOKE},
                   {"doInvoke", FF_CLOJURE_INVOKE}};
    struct ff_clojure_name none = {FF_NOT_CLOJURE, FF_SPAN(""), FF_SPAN("")};
    size_t end = ff_span_index(method, '$');
    if (end == FF_NOT_FOUND)
        return none;
    while (end < method.len && (ff_is_word(method.ptr[end]) || method.ptr[end] == '$'))
        end++;
    /* The JDK's perf map starts with the return type, and perf-map-agent's with an L. */
    struct ff_span before = ff_span_head(method, end), owner = ff_span_last_word(&before);
    struct ff_span rest = ff_span_from(method, end);
    if (ff_span_eat(&rest, ":::") || ff_span_eat(&rest, ";::") || ff_span_eat(&rest, ":."))
        ff_span_eat(&owner, "L");
    else if (!ff_span_eat(&rest, ".") && !ff_span_eat(&rest, "::"))
        return none;
    for (size_t i = 0; i < FF_COUNT(methods); i++) {
        if (!ff_span_eat(&rest, methods[i].name))
            continue;
        if ((rest.len && ff_is_word(rest.ptr[0])) || !is_function_class(owner))
            break;
        /* The arguments would set the methods of one call apart. */
        return (struct ff_clojure_name){methods[i].method, owner,
                                        ff_span_starts(rest, "(") ? FF_SPAN("") : rest};
    }
    return none;
}

/* Removes the first character of `text`, or the escape that stands for one. */
static char take_character(struct ff_span *text)
{
    static const struct {
        const char *escape;
        char character;
    } escapes[] = {
        {"_AMPERSAND_", '&'}, {"_BANG_", '!'},  {"_BAR_", '|'},
        {"_BSLASH_", '\\'},   {"_CARET_", '^'}, {"_CIRCA_", '@'},
        {"_COLON_", ':'},     {"_DOT_", '.'},   {"_DOUBLEQUOTE_", '"'},
        {"_EQ_", '='},        {"_GT_", '>'},    {"_LBRACE_", '{'},
        {"_LBRACK_", '['},    {"_LT_", '<'},    {"_PERCENT_", '%'},
        {"_PLUS_", '+'},      {"_QMARK_", '?'}, {"_RBRACE_", '}'},
        {"_RBRACK_", ']'},    {"_SHARP_", '#'}, {"_SINGLEQUOTE_", '\''},
        {"_SLASH_", '/'},     {"_STAR_", '*'},  {"_TILDE_", '~'},
        {"_", '-'},           {"$", '/'},       {"/", '.'},
    };
    char first = text->ptr[0];
    for (size_t i = 0; !ff_is_alpha(first) && i < FF_COUNT(escapes); i++)
        if (ff_span_eat(text, escapes[i].escape))
            return escapes[i].character;
    *text = ff_span_from(*text, 1);
    return first;
}

/* Removes the "__123" of a closure, or the "123" of a top-level form's "eval123". */
static bool take_number(struct ff_span *text, struct ff_span before)
{
    struct ff_span rest = *text;
    if (!ff_span_eat(&rest, "__") && !ff_span_ends(before, "$eval"))
        return false;
    size_t digits = 0;
    while (digits < rest.len && ff_is_digit(rest.ptr[digits]))
        digits++;
    if (digits)
        *text = ff_span_from(rest, digits);
    return digits;
}

void ff_clojure_name_add(struct ff_buf *out, const struct ff_clojure_name *name, bool numbered)
{
    for (struct ff_span rest = name->class_name; rest.len;)
        if (numbered || !take_number(&rest, ff_span_between(name->class_name.ptr, rest.ptr)))
            ff_buf_byte(out, take_character(&rest));
    ff_buf_span(out, name->rest);
}
