#include "filters/transform/matcher.h"

#include "filters/transform/names/function_names.h"
#include "filters/transform/names/julia.h"
#include "profile/kind.h"
#include "profile/locations.h"

enum { UNTRIED, NO, YES };

bool ff_matcher_open(struct ff_matcher *matcher, const struct ff_step *step, const char *option,
                     const ff_strings *patterns)
{
    *matcher = (struct ff_matcher){
        step,
        option,
        patterns,
        ff_zeroed(patterns->count, sizeof *matcher->compiled),
        ff_zeroed(step->profile->strings.texts.count, 1),
        ff_has_julia_frames(step->profile) ? ff_julia_namesakes_of_c(step->profile) : NULL};
    if (!matcher->compiled || !matcher->verdicts)
        return ff_fail_memory(step->err);
    for (size_t i = 0; i < patterns->count; i++) {
        matcher->compiled[i].regex =
            ff_regex_new(ff_span_of(patterns->items[i]), step->options->fixed_strings, step->err);
        if (!matcher->compiled[i].regex) {
            ff_error_prefix(step->err, "%s", option);
            return false;
        }
    }
    return true;
}

bool ff_matcher_matches(struct ff_matcher *matcher, ff_frame_id frame)
{
    const struct ff_profile *profile = matcher->step->profile;
    uint8_t *verdict = &matcher->verdicts[profile->frames.items[frame].name];
    if (*verdict == UNTRIED) {
        /* ^read$ finds read_[k] too, which pictures show as read. */
        struct ff_span name = ff_frame_name(profile, frame), bare = name;
        bool marked = ff_take_kind_suffix(&bare);
        /* And \[app\] finds [app+0x1f0], which folded text shows as [app]. */
        struct ff_buf joined = {0};
        if (ff_join_unnamed(profile, profile->frames.items[frame], &joined)) {
            bare = ff_buf_view(&joined);
            marked = true;
        }
        struct ff_buf shown = {0};
        bool renamed = !matcher->step->options->raw_names &&
                       ff_add_source_name(&shown, bare, matcher->like_c != NULL);
        struct ff_buf told_apart = {0};
        if (renamed && matcher->like_c && matcher->like_c[frame]) {
            ff_buf_span(&told_apart, ff_buf_view(&shown));
            ff_buf_text(&told_apart, FF_JULIA_MARK);
        }
        *verdict = NO;
        for (size_t i = 0; i < matcher->patterns->count; i++) {
            struct ff_pattern *pattern = &matcher->compiled[i];
            if (ff_regex_matches(pattern->regex, name) ||
                (marked && ff_regex_matches(pattern->regex, bare)) ||
                (renamed && ff_regex_matches(pattern->regex, ff_buf_view(&shown))) ||
                (told_apart.len && ff_regex_matches(pattern->regex, ff_buf_view(&told_apart)))) {
                pattern->matched = true;
                *verdict = YES;
            }
        }
        ff_buf_free(&joined);
        ff_buf_free(&shown);
        ff_buf_free(&told_apart);
    }
    return *verdict == YES;
}

static const char *advice(const char *pattern, bool literal)
{
    if (strchr(pattern, ';'))
        return "; a pattern is matched against each frame, not the whole stack";
    return !literal && strpbrk(pattern, "*([$+")
               ? "; it is a regular expression unless you give --fixed-strings"
               : "";
}

bool ff_matcher_close(struct ff_matcher *matcher, bool ok)
{
    const struct ff_step *step = matcher->step;
    for (size_t i = 0; matcher->compiled && i < matcher->patterns->count; i++) {
        struct ff_pattern pattern = matcher->compiled[i];
        const char *text = matcher->patterns->items[i];
        ok = ok && ff_regex_ok(pattern.regex, step->err);
        if (ok && !pattern.matched)
            ff_warn(step->diag, "%s '%s' matches no frame%s", matcher->option, text,
                    advice(text, step->options->fixed_strings));
        ff_regex_free(pattern.regex);
    }
    free(matcher->compiled);
    free(matcher->verdicts);
    free(matcher->like_c);
    return ok;
}
