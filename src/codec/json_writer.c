#include "codec/json_writer.h"

#include "base/escape.h"

static void put_line_break(struct ff_json_writer *json)
{
    if (json->line_break)
        ff_buf_text(json->out, json->line_break);
    json->line_break = NULL;
}

struct ff_buf *ff_json_put(struct ff_json_writer *json, const char *key)
{
    if (json->needs_comma) {
        ff_buf_byte(json->out, ',');
        if (json->spaced && !json->line_break)
            ff_buf_byte(json->out, ' ');
    }
    put_line_break(json);
    if (key) {
        ff_buf_byte(json->out, '"');
        ff_buf_text(json->out, key);
        ff_buf_text(json->out, json->spaced ? "\": " : "\":");
    }
    json->needs_comma = true;
    return json->out;
}

void ff_json_begin(struct ff_json_writer *json, const char *key, char opening)
{
    ff_buf_byte(ff_json_put(json, key), opening);
    json->needs_comma = false;
}

void ff_json_end(struct ff_json_writer *json, char closing)
{
    put_line_break(json);
    ff_buf_byte(json->out, closing);
    json->needs_comma = true;
}

void ff_json_put_string(struct ff_json_writer *json, const char *key, struct ff_span text)
{
    ff_escape_json(ff_json_put(json, key), text);
}

void ff_json_put_text(struct ff_json_writer *json, const char *key, const char *text)
{
    ff_json_put_string(json, key, ff_span_of(text ? text : ""));
}

void ff_json_put_int(struct ff_json_writer *json, const char *key, int64_t number)
{
    ff_buf_i64(ff_json_put(json, key), number);
}

void ff_json_put_quoted_int(struct ff_json_writer *json, const char *key, int64_t number)
{
    ff_buf_printf(ff_json_put(json, key), "\"%jd\"", (intmax_t)number);
}

void ff_json_put_value(struct ff_json_writer *json, const char *key, ff_value value)
{
    ff_buf_value(ff_json_put(json, key), value);
}

void ff_json_put_bool(struct ff_json_writer *json, const char *key, bool value)
{
    ff_buf_text(ff_json_put(json, key), value ? "true" : "false");
}

void ff_json_put_null(struct ff_json_writer *json, const char *key)
{
    ff_buf_text(ff_json_put(json, key), "null");
}

void ff_json_put_ids(struct ff_json_writer *json, const char *key, const uint32_t *ids,
                     size_t count)
{
    ff_json_begin(json, key, '[');
    for (size_t i = 0; i < count; i++) {
        if (i)
            ff_buf_byte(json->out, ',');
        ff_buf_u64(json->out, ids[i]);
    }
    ff_json_end(json, ']');
}
