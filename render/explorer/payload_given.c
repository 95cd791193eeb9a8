/* The options that a page was written with. Its flags need them, to give its numbers again. */
#include "render/explorer/payload.h"

/* Paths are left out too: they are of the machine that wrote the page. */
static bool changes_numbers(struct ff_span name)
{
    return !ff_span_is(name, "threads") && !ff_span_is(name, "strict") &&
           !ff_span_is(name, "allow-empty");
}

/* NULL is the value of a flag. */
static void add_pair(struct ff_json_writer *json, struct ff_span name, const char *value)
{
    ff_json_begin(json, NULL, '[');
    ff_json_put_string(json, NULL, name);
    if (value)
        ff_json_put_text(json, NULL, value);
    ff_json_end(json, ']');
}

/* Leaves `text` empty for an option that has its default. */
static void spell(struct ff_buf *text, const struct ff_option *option, const void *field)
{
    const struct ff_number *number = field;
    struct ff_span words = ff_span_of(option->argument ? option->argument : ""), word = {0};
    switch (option->type) {
    case FF_OPTION_COUNT:
        if (*(const long *)field)
            ff_buf_printf(text, "%ld", *(const long *)field);
        break;
    case FF_OPTION_NUMBER:
    case FF_OPTION_PERCENT:
        if (number->given)
            ff_buf_value(text, ff_value_from_double(number->value));
        break;
    case FF_OPTION_CHOICE:
        for (int choice = *(const int *)field; choice > 0; choice--)
            word = ff_span_split(&words, '|');
        if (word.len)
            ff_buf_span(text, word);
        break;
    default:
        break;
    }
}

static void add_option(struct ff_json_writer *json, const struct ff_option *option,
                       const void *field)
{
    struct ff_span name = ff_option_name(option);
    const ff_strings *texts = field;
    struct ff_buf text = {0};
    if (option->type == FF_OPTION_FLAG && *(const bool *)field)
        add_pair(json, name, NULL);
    if (option->type == FF_OPTION_TEXT && *(const char *const *)field)
        add_pair(json, name, *(const char *const *)field);
    for (size_t i = 0; option->type == FF_OPTION_TEXTS && i < texts->count; i++)
        add_pair(json, name, texts->items[i]);
    spell(&text, option, field);
    if (text.len)
        add_pair(json, name, ff_buf_string(&text));
    json->out->failed |= text.failed;
    ff_buf_free(&text);
}

/* How much of the start --since cut off, or null unless it was given as such an offset. */
static void add_skipped(struct ff_json_writer *json, const struct ff_write_options *options)
{
    void *settings = NULL;
    const struct ff_option *option =
        ff_option_find(options->given, FF_COUNT(options->given), FF_SPAN("since"), &settings,
                       &(struct ff_error){0});
    const char *since = option ? *(const char **)((char *)settings + option->offset) : NULL;
    int64_t skipped = 0;
    if (!since || ff_parse_duration(ff_span_of(since), &skipped))
        ff_json_put_int(json, "skipped", skipped);
    else
        ff_json_put_null(json, "skipped");
}

void ff_payload_given(struct ff_json_writer *json, const struct ff_write_options *options)
{
    ff_json_begin(json, "given", '[');
    for (size_t i = 0; i < FF_COUNT(options->given); i++) {
        const struct ff_option_group *group = options->given[i].group;
        for (size_t k = 0; k < group->count; k++)
            if (changes_numbers(ff_option_name(&group->options[k])))
                add_option(json, &group->options[k],
                           (const char *)options->given[i].settings + group->options[k].offset);
    }
    ff_json_end(json, ']');
    add_skipped(json, options);
}
