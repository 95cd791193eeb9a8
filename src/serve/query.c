#include "serve/query.h"

#include "base/clock.h"
#include "base/regex.h"

#define PATTERN_TIME (2 * FF_SECOND)
enum { LONGEST_VALUE = 1024, LONGEST_REPLACEMENT = 256, WIDEST = 8000, MAX_GROUPS = 8 };

enum { STEPS_A_NAME = 20000000, LEAST_STEPS = 100 };

static bool is_allowed(struct ff_span name)
{
    static const char allowed[] =
        "to view event weight since until label kernel jit all include exclude focus hide replace "
        "strip-hex fold-recursion reverse group-by max-depth min-percent fixed-strings title "
        "subtitle inverted flamechart sort theme color-by colors width countname limit cum callers "
        "drop-idle full-height highlight no-timestamps";
    for (struct ff_span rest = ff_span_of(allowed); rest.len;)
        if (ff_span_equal(ff_span_word(&rest), name))
            return true;
    return false;
}

static bool check_limits(const struct ff_settings *settings, struct ff_error *err)
{
    const struct ff_filter_options *filter = &settings->filter;
    /* Rewrite rules are limited, since each can multiply the length of the names that the next one
     * reads. */
    if (filter->replace.count > 1 ||
        (filter->replace.count && strlen(filter->replace.items[0]) > LONGEST_REPLACEMENT))
        return ff_fail_usage(err, "a request may have one replace, of at most %d bytes",
                             LONGEST_REPLACEMENT);
    if (filter->replace.count && settings->export.callers)
        return ff_fail_usage(err, "a request cannot have both replace and callers");
    if (filter->group_by.count > MAX_GROUPS)
        return ff_fail_usage(err, "a request may group by at most %d labels", MAX_GROUPS);
    return settings->draw.width <= WIDEST || ff_fail_usage(err, "width is at most %d", WIDEST);
}

bool ff_query_parse(struct ff_settings *settings, const struct ff_request *request,
                    const struct ff_settings *server, struct ff_error *err)
{
    *settings = (struct ff_settings){.draw = server->draw, .diff = server->diff};
    settings->draw.cp = settings->draw.source = false;
    /* These lists stay the server's. */
    settings->draw.source_dirs = settings->draw.sandwiched = (ff_strings){0};
    struct ff_option_binding bindings[FF_GROUP_COUNT];
    ff_settings_bind(settings, bindings);
    for (size_t i = 0; i < request->parameter_count; i++) {
        struct ff_parameter given = request->parameters[i];
        if (strcmp(given.name, "token") == 0)
            continue;
        void *group = NULL;
        const struct ff_option *option =
            ff_option_find(bindings, FF_GROUP_COUNT, ff_span_of(given.name), &group, err);
        if (!option)
            return false;
        if (!is_allowed(ff_option_name(option)))
            return ff_fail_usage(err, "a request cannot set '%s'", given.name);
        if (option->type == FF_OPTION_FLAG && given.value && !*given.value)
            given.value = NULL;
        if (option->type != FF_OPTION_FLAG && (!given.value || strlen(given.value) > LONGEST_VALUE))
            return ff_fail_usage(err, "'%s' needs a value, of at most %d bytes", given.name,
                                 LONGEST_VALUE);
        if (!ff_option_set(option, group, given.value, err))
            return false;
    }
    ff_settings_settle(settings);
    return check_limits(settings, err);
}

struct trial {
    const struct ff_profile *profile;
    bool literal;
    int64_t deadline;
    struct ff_error *err;
};

/* A pattern that does not compile costs nothing, and the filter reports it. */
static bool try_pattern(const struct trial *trial, struct ff_span pattern, bool everywhere)
{
    struct ff_regex *regex = ff_regex_new(pattern, trial->literal, &(struct ff_error){0});
    struct ff_buf scratch = {0};
    bool in_time = true;
    for (ff_str id = 0; regex && in_time && id < trial->profile->strings.texts.count; id++) {
        /* The clock cannot stop a match, so each gets a bounded number of steps in all. */
        ff_regex_limit(regex, LEAST_STEPS + STEPS_A_NAME / (ff_string(trial->profile, id).len + 1));
        if (everywhere)
            ff_regex_replace(regex, ff_string(trial->profile, id), FF_SPAN(""), &scratch);
        else
            ff_regex_matches(regex, ff_string(trial->profile, id));
        in_time = ff_regex_ok(regex, trial->err) &&
                  (ff_now(CLOCK_THREAD_CPUTIME_ID) < trial->deadline ||
                   ff_fail_usage(trial->err, "the patterns take too long to match") ||
                   ff_way_out(trial->err, "simplify them"));
    }
    ff_buf_free(&scratch);
    ff_regex_free(regex);
    return in_time;
}

bool ff_query_is_affordable(const struct ff_settings *settings, const struct ff_profile *profile,
                            struct ff_error *err)
{
    const struct ff_filter_options *filter = &settings->filter;
    struct trial trial = {profile, filter->fixed_strings,
                          ff_now(CLOCK_THREAD_CPUTIME_ID) + PATTERN_TIME, err};
    const ff_strings *lists[] = {&filter->include, &filter->exclude, &filter->focus, &filter->hide,
                                 &settings->draw.sandwiched};
    const char *callers = settings->export.callers;
    bool ok = !callers || try_pattern(&trial, ff_span_of(callers), false);
    for (size_t i = 0; i < FF_COUNT(lists); i++)
        for (size_t k = 0; ok && k < lists[i]->count; k++)
            ok = try_pattern(&trial, ff_span_of(lists[i]->items[k]), false);
    /* Any '=' may be the one that ends the pattern. */
    struct ff_span rule = ff_span_of(filter->replace.count ? filter->replace.items[0] : "");
    for (size_t end = 1; ok && end < rule.len; end++)
        ok = rule.ptr[end] != '=' || try_pattern(&trial, ff_span_head(rule, end), true);
    return ok;
}
