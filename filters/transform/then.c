/* --then applies one more filter to what the others left. */
#include "filters/transform/step.h"
#include "filters/transform/transform.h"

#define ALLOWED "since until label include exclude focus hide fold-recursion reverse"

static bool is_allowed(struct ff_span name)
{
    for (struct ff_span rest = FF_SPAN(ALLOWED); rest.len;)
        if (ff_span_equal(ff_span_word(&rest), name))
            return true;
    return false;
}

/* The caller releases `options`, also after a failure. */
static bool parse(const char *text, struct ff_filter_options *options, struct ff_error *err)
{
    const char *equals = strchr(text, '=');
    struct ff_span name = {text, equals ? (size_t)(equals - text) : strlen(text)};
    if (!is_allowed(name))
        return ff_fail_usage(err, "--then takes FILTER=VALUE, not '%s'", text) ||
               ff_way_out(err, "the filters are: " ALLOWED);
    void *settings = NULL;
    const struct ff_option *option = ff_option_find(
        &(struct ff_option_binding){&ff_filter_option_group, options}, 1, name, &settings, err);
    if (!option)
        return false;
    if (!equals && option->type != FF_OPTION_FLAG)
        return ff_fail_usage(err, "--then %s needs a value", text) ||
               ff_way_out(err, "write --then %s=%s", text, option->argument);
    return ff_option_set(option, settings, equals ? equals + 1 : NULL, err);
}

struct effects {
    unsigned wants;
    bool reverses;
};

/* Mistakes are left for ff_transform() to report. */
static struct effects effects_of(const ff_strings *filters)
{
    struct effects effects = {0};
    for (size_t i = 0; i < filters->count; i++) {
        struct ff_filter_options one = {0};
        if (parse(filters->items[i], &one, &(struct ff_error){0})) {
            effects.wants |= ff_transform_wants(&one);
            effects.reverses ^= one.reverse;
        }
        ff_options_release(&ff_filter_option_group, &one);
    }
    return effects;
}

unsigned ff_then_wants(const struct ff_filter_options *options)
{
    return effects_of(&options->then).wants;
}

bool ff_transform_reverses(const struct ff_filter_options *options)
{
    return options->reverse != effects_of(&options->then).reverses;
}

bool ff_then(const struct ff_step *step)
{
    bool ok = true;
    for (size_t i = 0; ok && i < step->options->then.count; i++) {
        struct ff_filter_options one = {.raw_names = step->options->raw_names};
        ok = parse(step->options->then.items[i], &one, step->err) &&
             ff_transform(step->profile, &one, step->diag, step->err);
        ff_options_release(&ff_filter_option_group, &one);
    }
    return ok;
}
