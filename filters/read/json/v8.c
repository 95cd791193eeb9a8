#include "filters/read/json/v8.h"

ff_str ff_v8_anonymous_name(struct ff_profile *profile, const struct ff_frame *frame)
{
    struct ff_span url = ff_string(profile, frame->file);
    struct ff_buf name = {0};
    ff_buf_text(&name, "(anonymous");
    if (url.len) {
        ff_buf_byte(&name, ' ');
        ff_buf_span(&name, ff_span_head(ff_span_basename(ff_span_split(&url, '?')), 100));
        if (frame->line)
            ff_buf_printf(&name, ":%u", frame->line);
    }
    ff_buf_byte(&name, ')');
    ff_profile_allocated(profile, !name.failed);
    ff_str id = ff_intern(profile, ff_buf_view(&name));
    ff_buf_free(&name);
    return id;
}

void ff_v8_frame_member(struct ff_json *json, struct ff_profile *profile, struct ff_span key,
                        int first_line, struct ff_frame *frame)
{
    if (ff_span_is(key, "functionName")) {
        frame->name = ff_intern(profile, ff_json_string(json));
    } else if (ff_span_is(key, "url")) {
        struct ff_span url = ff_json_string(json);
        ff_span_eat(&url, "file://");
        frame->file = ff_intern(profile, url);
    } else if (ff_span_is(key, "lineNumber")) {
        int64_t line = ff_json_integer(json);
        frame->line = line >= 0 && line < UINT32_MAX ? (uint32_t)(line + 1 - first_line) : 0;
    } else {
        ff_json_skip(json);
    }
}

ff_frame_id ff_v8_finish_frame(struct ff_profile *profile, struct ff_frame frame)
{
    struct ff_span name = ff_string(profile, frame.name);
    if (!frame.file && ff_span_is(name, "(root)"))
        return FF_NONE;
    frame.kind = frame.file || !name.len ? FF_KIND_JIT
                 : name.ptr[0] == '('    ? FF_KIND_SYNTHETIC
                                         : FF_KIND_NATIVE;
    if (!name.len || ff_span_is(name, "(anonymous function)"))
        frame.name = ff_v8_anonymous_name(profile, &frame);
    return ff_intern_frame(profile, frame);
}

ff_frame_id ff_v8_frame(struct ff_json *json, struct ff_profile *profile)
{
    struct ff_frame frame = {0};
    for (bool more = ff_json_enter(json, '{'); more; more = ff_json_more(json, '}'))
        ff_v8_frame_member(json, profile, ff_json_key(json), 0, &frame);
    return ff_v8_finish_frame(profile, frame);
}

void ff_v8_walk_tree(struct ff_json *json, const struct ff_v8_tree_visitor *visitor, void *context)
{
    size_t depth = 0;
    for (bool at_node = true; json->at;) {
        if (at_node) {
            if (!visitor->open(context))
                ff_json_fault(json, "out of memory");
            if (!ff_json_enter(json, '{'))
                ff_json_fault(json, "a node has no callFrame");
            depth++;
        }
        struct ff_span key = ff_json_key(json);
        if (!json->at)
            return;
        bool children = ff_span_is(key, "children");
        if (!children)
            visitor->member(context, key);
        at_node = children && ff_json_enter(json, '[');
        while (!at_node && !ff_json_more(json, '}')) {
            visitor->close(context);
            if (!--depth || !json->at)
                return;
            at_node = ff_json_more(json, ']');
        }
    }
}

void ff_v8_each_member(struct ff_json *json, void (*member)(void *context, struct ff_span key),
                       void *context)
{
    for (size_t depth = ff_json_enter(json, '{'); depth;) {
        struct ff_span key = ff_json_key(json);
        if (!ff_span_is(key, "result") && !ff_span_is(key, "profile")) {
            member(context, key);
        } else if (ff_json_peek(json) != '{') {
            ff_json_skip(json);
        } else if (ff_json_enter(json, '{')) {
            depth++;
            continue;
        }
        while (depth && !ff_json_more(json, '}'))
            depth--;
    }
    ff_json_expect_end(json);
}
