#include "base/arguments.h"

struct parser {
    const char *const *next, *const *end;
    const struct ff_option_binding *bindings;
    size_t binding_count;
    struct ff_error *err;
};

static bool is_option(const char *word)
{
    return word[0] == '-' && word[1];
}

static bool apply(struct parser *parser, const struct ff_option *option, void *settings,
                  const char *value)
{
    if (!value && option->type != FF_OPTION_FLAG && parser->next < parser->end)
        value = *parser->next++;
    bool ok = ff_option_set(option, settings, value, parser->err);
    bool several = option->argument && ff_span_ends(ff_span_of(option->argument), "FILE...");
    while (ok && several && parser->next < parser->end && !is_option(*parser->next))
        ok = ff_option_set(option, settings, *parser->next++, parser->err);
    return ok;
}

static bool parse_long(struct parser *parser, const char *word)
{
    const char *equals = strchr(word, '=');
    struct ff_span name = equals ? ff_span_between(word, equals) : ff_span_of(word);
    void *settings;
    const struct ff_option *option =
        ff_option_find(parser->bindings, parser->binding_count, name, &settings, parser->err);
    return option && apply(parser, option, settings, equals ? equals + 1 : NULL);
}

static bool parse_letters(struct parser *parser, const char *word)
{
    void *settings;
    struct ff_error ignored;
    struct ff_span rest = ff_span_of(word), name = ff_span_split(&rest, '=');
    /* "-output" would otherwise write to "utput". */
    if (name.len > 2 &&
        ff_option_find(parser->bindings, parser->binding_count, name, &settings, &ignored))
        return ff_fail_usage(parser->err, "unknown option -%.*s", FF_SHOW(name)) ||
               ff_way_out(parser->err, "did you mean --%.*s?", FF_SHOW(name));
    for (; *word; word++) {
        const struct ff_option *option =
            ff_option_find(parser->bindings, parser->binding_count, (struct ff_span){word, 1},
                           &settings, parser->err);
        if (!option)
            return false;
        if (option->type != FF_OPTION_FLAG)
            return apply(parser, option, settings, word[1] ? word + 1 : NULL);
        if (!apply(parser, option, settings, NULL))
            return false;
    }
    return true;
}

bool ff_parse_arguments(const char *const *words, size_t count, enum ff_argument_style style,
                        const struct ff_option_binding *bindings, size_t binding_count,
                        ff_strings *rest, struct ff_error *err)
{
    if (!FF_RESERVE(*rest, count + 1))
        return ff_fail_memory(err);
    struct parser parser = {words, words + count, bindings, binding_count, err};
    bool options = style != FF_ARGUMENTS_RAW;
    while (parser.next < parser.end) {
        const char *word = *parser.next++;
        if (!options || !is_option(word)) {
            rest->items[rest->count++] = word;
            options &= style == FF_ARGUMENTS_FILES;
        } else if (strcmp(word, "--") == 0) {
            options = false;
        } else if (!(word[1] == '-' ? parse_long(&parser, word + 2)
                                    : parse_letters(&parser, word + 1))) {
            return false;
        }
    }
    rest->items[rest->count] = NULL;
    return true;
}
