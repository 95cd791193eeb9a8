#include "symbols/v8_name.h"

/* Removes ":NUMBER" from the end, and returns the number; empty if there is none. */
static struct ff_span take_number(struct ff_span *text)
{
    size_t colon = ff_span_last_index(*text, ':');
    if (colon == FF_NOT_FOUND || !ff_span_all(ff_span_from(*text, colon + 1), ff_is_digit))
        return FF_SPAN("");
    struct ff_span number = ff_span_from(*text, colon + 1);
    text->len = colon;
    return number;
}

/* Both a function's name ("get size") and a path may hold spaces. */
static size_t space_before_script(struct ff_span text)
{
    size_t at = FF_MIN(ff_span_find(text, " /"), ff_span_find(text, " file://"));
    return at != FF_NOT_FOUND ? at : ff_span_last_index(text, ' ');
}

/* Enough to tell one index.js from another, and the same on every machine. */
static struct ff_span short_script(struct ff_span path)
{
    if (ff_span_starts(path, "node:"))
        return path;
    if (!ff_span_has(path, "/node_modules/"))
        return ff_span_basename(path);
    for (size_t at; (at = ff_span_find(path, "/node_modules/")) != FF_NOT_FOUND;)
        path = ff_span_from(path, at + strlen("/node_modules/"));
    return path;
}

/* The marks in front of `code` are the tier: interpreted (~), baseline (^), Maglev (+) or
 * TurboFan (*), and whether it is specialised ('). */
static void parse_function(struct ff_span code, struct ff_v8_name *name)
{
    name->has_tier = code.len && code.ptr[0] && strchr("~^+*", code.ptr[0]);
    if (name->has_tier) {
        code = ff_span_from(code, 1);
        ff_span_eat(&code, "'");
    }
    struct ff_span whole = code, column = take_number(&code), line = take_number(&code);
    size_t space = column.len ? space_before_script(code) : FF_NOT_FOUND;
    name->function = ff_span_head(code, space);
    /* WebAssembly has its tier at the end. */
    name->has_tier |= ff_span_eat_end(&name->function, "-liftoff") ||
                      ff_span_eat_end(&name->function, "-turbofan");
    if (space == FF_NOT_FOUND)
        return;
    name->script = ff_span_from(code, space + 1);
    name->line = line.len ? line : column;
    name->place = ff_span_from(whole, space + 1);
}

bool ff_v8_name_parse(struct ff_span symbol, struct ff_v8_name *name)
{
    static const char *const tags[] = {
        "JS:", "Eval:", "Script:", "LazyCompile:", "Function:", "InterpretedFunction:"};
    *name = (struct ff_v8_name){symbol, FF_SPAN(""), FF_SPAN(""), FF_SPAN(""), false, false};
    if (ff_span_eat(&name->function, "Builtin:")) {
        name->is_builtin = true;
        return true;
    }
    for (size_t i = 0; i < FF_COUNT(tags); i++) {
        if (ff_span_eat(&symbol, tags[i])) {
            parse_function(symbol, name);
            return true;
        }
    }
    return false;
}

void ff_v8_name_add(struct ff_buf *out, const struct ff_v8_name *name)
{
    /* The name that a builtin has in the executable, from which V8 may have copied it. */
    if (name->is_builtin)
        ff_buf_text(out, "Builtins_");
    ff_buf_span(out, name->function.len ? name->function : FF_SPAN("(anonymous)"));
    if (!name->line.len)
        return;
    ff_buf_byte(out, ' ');
    ff_buf_span(out, short_script(name->script));
    ff_buf_byte(out, ':');
    ff_buf_span(out, name->line);
}
