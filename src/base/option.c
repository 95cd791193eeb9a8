#include "base/option.h"

#include <strings.h>

#include "base/clock.h"
#include "base/suggest.h"
#include "base/value.h"

struct ff_span ff_option_name(const struct ff_option *option)
{
    struct ff_span names = ff_span_of(option->names);
    return ff_span_split(&names, '|');
}

const struct ff_option *ff_option_find(const struct ff_option_binding *bindings, size_t count,
                                       struct ff_span name, void **settings, struct ff_error *err)
{
    struct ff_suggestion suggestion = {.typed = name};
    for (const struct ff_option_binding *binding = bindings; binding < bindings + count;
         binding++) {
        for (size_t i = 0; i < binding->group->count; i++) {
            const struct ff_option *option = &binding->group->options[i];
            bool found = name.len == 1 && option->letter && option->letter == name.ptr[0];
            for (struct ff_span names = ff_span_of(option->names); names.len && !found;) {
                struct ff_span known = ff_span_split(&names, '|');
                found = ff_span_equal(known, name);
                ff_suggestion_offer(&suggestion, known);
            }
            if (found) {
                *settings = binding->settings;
                return option;
            }
        }
    }
    if (suggestion.best.len) {
        ff_fail_usage(err, "unknown option --%.*s", FF_SHOW(name));
        ff_way_out(err, "did you mean --%.*s?", FF_SHOW(suggestion.best));
    } else
        ff_fail_usage(err, "unknown option %s%.*s", name.len == 1 ? "-" : "--", FF_SHOW(name));
    return NULL;
}

struct unit {
    const char *name;
    int64_t size;
};

/* Removes a number and its unit from the front of `text`. */
static bool take_amount(struct ff_span *text, const struct unit *units, int64_t *amount)
{
    size_t digits = 0, end;
    while (digits < text->len && (ff_is_digit(text->ptr[digits]) || text->ptr[digits] == '.'))
        digits++;
    for (end = digits; end < text->len && ff_is_alpha(text->ptr[end]);)
        end++;
    ff_value number;
    if (ff_value_parse(ff_span_head(*text, digits), &number) != FF_VALUE_OK)
        return false;
    for (; units->name; units++) {
        if (strlen(units->name) != end - digits ||
            strncasecmp(units->name, text->ptr + digits, end - digits) != 0)
            continue;
        if (number > FF_VALUE_MAX / units->size)
            return false;
        *amount = ff_value_round(number * units->size);
        *text = ff_span_from(*text, end);
        return true;
    }
    return false;
}

bool ff_parse_duration(struct ff_span text, int64_t *nanoseconds)
{
    static const struct unit units[] = {
        {"", FF_SECOND},          {"ns", 1},
        {"us", FF_MICROSECOND},   {"ms", FF_MILLISECOND},
        {"s", FF_SECOND},         {"m", 60 * FF_SECOND},
        {"min", 60 * FF_SECOND},  {"h", 3600 * FF_SECOND},
        {"d", 86400 * FF_SECOND}, {NULL, 0},
    };
    int64_t total = 0, part;
    do {
        if (!take_amount(&text, units, &part) || __builtin_add_overflow(total, part, &total))
            return false;
    } while (text.len);
    *nanoseconds = total;
    return true;
}

bool ff_parse_size(struct ff_span text, int64_t *bytes)
{
    static const struct unit units[] = {
        {"", 1},
        {"b", 1},
        {"k", 1 << 10},
        {"kb", 1 << 10},
        {"kib", 1 << 10},
        {"m", 1 << 20},
        {"mb", 1 << 20},
        {"mib", 1 << 20},
        {"g", 1 << 30},
        {"gb", 1 << 30},
        {"gib", 1 << 30},
        {"t", INT64_C(1) << 40},
        {"tb", INT64_C(1) << 40},
        {"tib", INT64_C(1) << 40},
        {NULL, 0},
    };
    return take_amount(&text, units, bytes) && !text.len;
}

/* The position of `word` among `choices`, from 1; 0 if it is absent. */
static int position_among(const char *choices, struct ff_span word)
{
    int position = 1;
    for (struct ff_span rest = ff_span_of(choices); rest.len; position++)
        if (ff_span_equal(ff_span_split(&rest, '|'), word))
            return position;
    return 0;
}

static bool set_number(struct ff_span text, struct ff_number *number)
{
    ff_value value;
    if (ff_value_parse(text, &value) != FF_VALUE_OK)
        return false;
    *number = (struct ff_number){ff_value_to_double(value), true};
    return true;
}

/* Returns NULL, or what the option takes. */
static const char *store(const struct ff_option *option, void *field, const char *value)
{
    struct ff_span text = ff_span_of(value);
    int64_t whole;
    switch (option->type) {
    case FF_OPTION_FLAG:
        *(bool *)field = !text.len || position_among("true|yes|1", text);
        return *(bool *)field || position_among("false|no|0", text) ? NULL : "no value";
    case FF_OPTION_TEXT:
    case FF_OPTION_PATH:
        *(const char **)field = value;
        return NULL;
    case FF_OPTION_TEXTS:
    case FF_OPTION_PATHS:
        return FF_PUSH(*(ff_strings *)field, value) ? NULL : "more memory than there is";
    case FF_OPTION_COUNT:
        if (!ff_span_to_i64(text, &whole) || whole < 1 || whole > INT32_MAX)
            return "a whole number from 1 to 2147483647";
        *(long *)field = (long)whole;
        return NULL;
    case FF_OPTION_NUMBER:
        return set_number(text, field) ? NULL : "a number that is not negative";
    case FF_OPTION_PERCENT:
        ff_span_eat_end(&text, "%");
        return set_number(text, field) ? NULL : "a percentage such as 5%";
    case FF_OPTION_DURATION:
        return ff_parse_duration(text, field) && *(int64_t *)field
                   ? NULL
                   : "a duration such as 30s, 500ms or 2m";
    case FF_OPTION_SIZE:
        return ff_parse_size(text, field) && *(int64_t *)field ? NULL : "a size such as 512k or 2M";
    case FF_OPTION_CHOICE:
        *(unsigned *)field = (unsigned)position_among(option->argument, text);
        return *(unsigned *)field ? NULL : option->argument;
    }
    return NULL;
}

bool ff_option_set(const struct ff_option *option, void *settings, const char *value,
                   struct ff_error *err)
{
    struct ff_span name = ff_option_name(option);
    if (!value && option->type != FF_OPTION_FLAG)
        return ff_fail_usage(err, "--%.*s needs a value: %s", FF_SHOW(name), option->argument);
    value = value ? value : "";
    const char *expected = store(option, (char *)settings + option->offset, value);
    return !expected ||
           ff_fail_usage(err, "--%.*s takes %s, not '%s'", FF_SHOW(name), expected, value);
}

void ff_options_release(const struct ff_option_group *group, void *settings)
{
    for (size_t i = 0; i < group->count; i++) {
        const struct ff_option *option = &group->options[i];
        if (option->type == FF_OPTION_TEXTS || option->type == FF_OPTION_PATHS) {
            ff_strings *list = (ff_strings *)((char *)settings + option->offset);
            free(list->items);
            *list = (ff_strings){0};
        }
    }
}
