#include "cli/arguments.h"

static const struct ff_option general_options[] = {
    {"quiet", 'q', FF_OPTION_FLAG, offsetof(struct ff_general_options, quiet), NULL,
     "print warnings and errors, but no notes or progress"},
    {"help", 'h', FF_OPTION_FLAG, offsetof(struct ff_general_options, help), NULL,
     "show this help"},
};

const struct ff_option_group ff_general_option_group = {"General", general_options,
                                                        FF_COUNT(general_options)};

size_t ff_option_groups(const struct ff_option_group *own, unsigned shared,
                        const struct ff_option_group *groups[FF_MAX_OPTION_GROUPS])
{
    struct ff_settings settings = {0};
    struct ff_option_binding bindings[FF_GROUP_COUNT];
    ff_settings_bind(&settings, bindings);
    size_t count = 0;
    if (own)
        groups[count++] = own;
    for (unsigned i = 0; i < FF_GROUP_COUNT; i++)
        if (shared & 1U << i)
            groups[count++] = bindings[i].group;
    groups[count++] = &ff_general_option_group;
    return count;
}

bool ff_option_is_shadowed(const struct ff_option_group *own, const struct ff_option *option,
                           struct ff_span name)
{
    void *settings;
    struct ff_error ignored;
    const struct ff_option *found =
        own ? ff_option_find(&(struct ff_option_binding){own, NULL}, 1, name, &settings, &ignored)
            : NULL;
    return found && found != option;
}

struct parser {
    const char *const *next, *const *end;
    const struct ff_option_binding *bindings;
    size_t binding_count;
    struct ff_error *err;
};

static bool apply(struct parser *parser, const struct ff_option *option, void *settings,
                  const char *value)
{
    if (!value && option->type != FF_OPTION_FLAG && parser->next < parser->end)
        value = *parser->next++;
    return ff_option_set(option, settings, value, parser->err);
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
        return ff_fail_usage(parser->err, "unknown option -%.*s; did you mean --%.*s?",
                             FF_SHOW(name), FF_SHOW(name));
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
        if (!options || word[0] != '-' || !word[1]) {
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
