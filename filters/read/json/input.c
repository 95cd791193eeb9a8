#include "filters/read/json/input.h"

enum { MAX_BANNER = 1024 };

/* Whether the text starts with "[{". A line of a log may start with a bracket too. */
static bool starts_list(struct ff_span text)
{
    return ff_span_eat(&text, "[") && ff_span_starts(ff_span_trim_start(text), "{");
}

/* Where the text starts, after blanks and a few lines that a tool or a person put above it. */
static size_t skip_banner(struct ff_span text)
{
    struct ff_span rest = ff_span_trim_start(text);
    for (int lines = 0; lines < 4 && rest.len && rest.ptr[0] != '{' && !starts_list(rest);
         lines++) {
        if (ff_span_index(ff_span_head(rest, MAX_BANNER), '\n') == FF_NOT_FOUND)
            break;
        ff_span_split(&rest, '\n');
        rest = ff_span_trim_start(rest);
    }
    return ff_span_starts(rest, "{") || starts_list(rest) ? text.len - rest.len : 0;
}

bool ff_json_starts_object(struct ff_span head)
{
    head = ff_span_from(head, skip_banner(head));
    return ff_span_eat(&head, "{") && ff_span_starts(ff_span_trim_start(head), "\"");
}

bool ff_json_starts_list(struct ff_span head)
{
    return starts_list(ff_span_from(head, skip_banner(head)));
}

bool ff_json_has_key(struct ff_span head, const char *key)
{
    for (size_t at; (at = ff_span_find(head, key)) != FF_NOT_FOUND;) {
        bool quoted = at && head.ptr[at - 1] == '"';
        head = ff_span_from(head, at + strlen(key));
        if (quoted && ff_span_eat(&head, "\"") && ff_span_starts(ff_span_trim_start(head), ":"))
            return true;
    }
    return false;
}

bool ff_json_open(struct ff_json *json, struct ff_read *read)
{
    struct ff_span text;
    *json = (struct ff_json){0};
    if (!ff_source_all(read->source, FF_MAX_WHOLE_INPUT, &text))
        return false;
    ff_json_init(json, text, read->err);
    json->stop_reason = &read->profile->failure;
    ff_json_take_banner(json, read);
    return true;
}

void ff_json_take_banner(struct ff_json *json, struct ff_read *read)
{
    struct ff_span banner = ff_span_head(json->text, skip_banner(json->text));
    json->at += banner.len;
    for (uint64_t number = 1; banner.len; number++) {
        struct ff_span line = ff_span_trim(ff_span_split(&banner, '\n'));
        if (line.len && line.ptr[0] != '#')
            ff_skips_add(&read->skips, number, line, "text before the JSON");
    }
}

void ff_json_expect_end(struct ff_json *json)
{
    /* Text copied out of Markdown may still have its code fence. */
    if (ff_json_peek(json) &&
        !ff_span_is(ff_span_trim(ff_span_between(json->at, json->text.ptr + json->text.len)),
                    "```"))
        ff_json_fault(json, "more follows the profile; pass each profile as a file of its own");
}

enum ff_match ff_json_probe_keys(struct ff_span head, const char *first, const char *second)
{
    bool found = ff_json_starts_object(head) && ff_json_has_key(head, first) &&
                 ff_json_has_key(head, second);
    return found ? FF_MATCH_CERTAIN : FF_MATCH_NO;
}

struct ff_frame ff_json_frame(struct ff_json *json, struct ff_profile *profile,
                              const char *file_key)
{
    struct ff_frame frame = {0};
    for (bool more = ff_json_enter(json, '{'); more; more = ff_json_more(json, '}')) {
        struct ff_span key = ff_json_key(json);
        if (ff_span_is(key, "name")) {
            frame.name = ff_intern(profile, ff_json_string(json));
        } else if (ff_span_is(key, file_key)) {
            frame.file = ff_intern(profile, ff_json_string(json));
        } else if (ff_span_is(key, "line")) {
            int64_t line = ff_json_integer(json);
            frame.line = line > 0 && line < UINT32_MAX ? (uint32_t)line : 0;
        } else {
            ff_json_skip(json);
        }
    }
    return frame;
}
