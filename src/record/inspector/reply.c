#include "record/inspector/reply.h"

#include "codec/json_reader.h"

bool ff_inspector_parse_reply(struct ff_span text, struct ff_inspector_reply *reply,
                              struct ff_error *err)
{
    struct ff_json json;
    ff_json_init(&json, text, err);
    *reply = (struct ff_inspector_reply){0};
    for (bool more = ff_json_enter(&json, '{'); more; more = ff_json_more(&json, '}')) {
        struct ff_span key = ff_json_key(&json);
        if (ff_span_is(key, "id")) {
            reply->id = ff_json_integer(&json);
        } else if (ff_span_is(key, "method")) {
            reply->exiting = ff_span_is(ff_json_string(&json), "NodeRuntime.waitingForDisconnect");
        } else if (ff_span_is(key, "error")) {
            const char *start = ff_json_skip(&json);
            if (json.at)
                reply->error = (struct ff_span){start, (size_t)(json.at - start)};
        } else {
            reply->has_result |= ff_span_is(key, "result");
            ff_json_skip(&json);
        }
    }
    return ff_json_finish(&json);
}

bool ff_inspector_parse_targets(struct ff_span text, struct ff_buf *id)
{
    struct ff_error ignored = {0};
    struct ff_json json;
    ff_json_init(&json, text, &ignored);
    id->len = 0;
    for (bool target = ff_json_enter(&json, '['); target; target = ff_json_more(&json, ']'))
        for (bool more = ff_json_enter(&json, '{'); more; more = ff_json_more(&json, '}'))
            if (ff_span_is(ff_json_key(&json), "webSocketDebuggerUrl") && !id->len)
                ff_buf_span(id, ff_span_basename(ff_json_string(&json)));
            else
                ff_json_skip(&json);
    return ff_json_finish(&json) && id->len;
}
