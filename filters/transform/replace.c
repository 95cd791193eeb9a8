/* --replace and --strip-hex rewrite names. */
#include "base/regex.h"
#include "filters/transform/step.h"

struct rule {
    const struct ff_profile *profile;
    struct ff_regex *regex;
    struct ff_span replacement;
    bool matched;
};

/* The first '=' that is neither escaped nor part of (?= or (?<=; in a literal pattern, the last. */
static size_t find_separator(struct ff_span rule, bool literal)
{
    if (literal)
        return ff_span_last_index(rule, '=');
    for (size_t at = 0; at < rule.len; at += rule.ptr[at] == '\\' ? 2 : 1) {
        struct ff_span before = ff_span_head(rule, at);
        if (rule.ptr[at] == '=' && !ff_span_ends(before, "(?") && !ff_span_ends(before, "(?<"))
            return at;
    }
    return FF_NOT_FOUND;
}

static bool rewrite(void *context, struct ff_frame frame, struct ff_buf *name)
{
    struct rule *rule = context;
    bool matched = ff_regex_replace(rule->regex, ff_string(rule->profile, frame.name),
                                    rule->replacement, name);
    rule->matched |= matched;
    /* Folded text cannot hold a leaf with no name, and a picture would not show one. */
    if (matched && !name->len)
        ff_buf_text(name, "[unnamed]");
    return matched;
}

static bool apply(const struct ff_step *step, const char *text, bool literal, bool *matched)
{
    struct ff_span whole = ff_span_of(text);
    size_t separator = find_separator(whole, literal);
    if (separator == FF_NOT_FOUND || !separator)
        return ff_fail_usage(step->err, "--replace takes RE=TEXT, not '%s'", text);
    struct rule rule = {step->profile,
                        ff_regex_new(ff_span_head(whole, separator), literal, step->err),
                        ff_span_from(whole, separator + 1), false};
    if (rule.regex)
        ff_rename_frames(step->profile, rewrite, &rule);
    bool ok = rule.regex && ff_regex_ok(rule.regex, step->err);
    if (!ok)
        ff_error_prefix(step->err, "--replace");
    ff_regex_free(rule.regex);
    *matched = rule.matched;
    return ok;
}

bool ff_replace(const struct ff_step *step)
{
    const struct ff_filter_options *options = step->options;
    bool matched;
    for (size_t i = 0; i < options->replace.count; i++) {
        if (!apply(step, options->replace.items[i], options->fixed_strings, &matched))
            return false;
        if (!matched)
            ff_warn(step->diag, "--replace '%s' matches no frame", options->replace.items[i]);
    }
    return !options->strip_hex || apply(step, "0x[[:xdigit:]]+=0x...", false, &matched);
}
