#include "codec/json_stream.h"

#include "base/scan.h"

/* The window moves on before it is used up, so that few values have to be parsed twice. */
enum { WINDOW = 64 << 10, MIN_AHEAD = 4 << 10 };

static size_t ahead(const struct ff_json *json)
{
    return (size_t)(json->text.ptr + json->text.len - json->at);
}

/* Drops what has been parsed, and shows at least `want` bytes if the source has them. */
static void move_window(struct ff_json_stream *stream, size_t want)
{
    struct ff_json *json = &stream->json;
    struct ff_span done = ff_span_between(json->text.ptr, json->at);
    json->lines_before += ff_count_lines(done);
    json->bytes_before += done.len;
    ff_source_skip(stream->source, done.len);
    json->text = ff_source_peek(stream->source, want);
    json->at = json->text.ptr;
}

void ff_json_stream_init(struct ff_json_stream *stream, struct ff_source *source,
                         struct ff_error *err)
{
    stream->source = source;
    ff_json_init(&stream->json, ff_source_peek(source, WINDOW), err);
}

char ff_json_stream_peek(struct ff_json_stream *stream)
{
    struct ff_json *json = &stream->json;
    for (;;) {
        char next = ff_json_peek(json);
        if (!json->at || ahead(json) >= MIN_AHEAD || stream->source->ended)
            return next;
        move_window(stream, WINDOW);
    }
}

bool ff_json_stream_take(struct ff_json_stream *stream, char byte)
{
    if (ff_json_stream_peek(stream) != byte)
        return false;
    stream->json.at++;
    return true;
}

bool ff_json_stream_parse(struct ff_json_stream *stream,
                          void (*parse)(struct ff_json *json, void *result), void *result)
{
    struct ff_json *json = &stream->json;
    ff_json_stream_peek(stream);
    for (const char *start; (start = json->at);) {
        size_t seen = ahead(json);
        parse(json, result);
        if (!json->cut_off || stream->source->ended)
            break;
        json->at = start;
        json->cut_off = false;
        json->err->kind = FF_ERROR_NONE;
        if (seen >= FF_MAX_LINE)
            ff_json_fault(json, "this value is larger than the limit of 64 MiB");
        else
            move_window(stream, FF_MIN(2 * seen, FF_MAX_LINE));
    }
    return json->at != NULL;
}

void ff_json_stream_expected(struct ff_json_stream *stream, const char *what)
{
    struct ff_json *json = &stream->json;
    ff_json_stream_peek(stream);
    if (!json->at)
        return;
    json->cut_off = !ahead(json);
    ff_json_fault(json, json->cut_off ? "the JSON is cut off; copy the file again" : what);
}

void ff_json_stream_skip(struct ff_json_stream *stream)
{
    struct ff_json *json = &stream->json;
    char first = ff_json_stream_peek(stream);
    if (first != '{' && first != '[' && first != '"') {
        ff_json_skip(json);
        return;
    }
    bool quoted = false, escaped = false;
    uint64_t depth = 0;
    do {
        if (!ahead(json))
            move_window(stream, WINDOW);
        if (!ahead(json)) {
            ff_json_stream_expected(stream, "");
            return;
        }
        char c = *json->at++;
        if (!quoted && (c == '{' || c == '['))
            depth++;
        else if (!quoted && (c == '}' || c == ']'))
            depth--;
        quoted ^= c == '"' && !escaped;
        escaped = quoted && c == '\\' && !escaped;
    } while (depth || quoted);
}
