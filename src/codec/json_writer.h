/* Writes JSON into a buffer, taking care of commas, quotes and escapes.
 *
 *     struct ff_json_writer json = {.out = buf};
 *     ff_json_begin(&json, NULL, '{');
 *     ff_json_put_int(&json, "count", 3);
 *     ff_json_end(&json, '}');
 *
 * `key` names a member of an object, and must need no escaping. It is NULL for an element of an
 * array and for the outermost value. */
#ifndef FF_CODEC_JSON_WRITER_H
#define FF_CODEC_JSON_WRITER_H

#include "base/value.h"

struct ff_json_writer {
    struct ff_buf *out;
    bool spaced; /* puts a space after each colon and comma, for people to read */
    bool needs_comma;
    const char *line_break;
};

/* Starts a value, which the caller then adds to the returned buffer as valid JSON. */
struct ff_buf *ff_json_put(struct ff_json_writer *json, const char *key);

/* An object or an array, by its bracket. */
void ff_json_begin(struct ff_json_writer *json, const char *key, char opening);
void ff_json_end(struct ff_json_writer *json, char closing);

/* Puts `blanks`, a newline and any indent, before the next value or closing bracket. */
static inline void ff_json_break(struct ff_json_writer *json, const char *blanks)
{
    json->line_break = blanks;
}

void ff_json_put_string(struct ff_json_writer *json, const char *key, struct ff_span text);
/* NULL is written as the empty string. */
void ff_json_put_text(struct ff_json_writer *json, const char *key, const char *text);
void ff_json_put_int(struct ff_json_writer *json, const char *key, int64_t number);
/* As a string, since JavaScript's numbers lose digits above 2^53. */
void ff_json_put_quoted_int(struct ff_json_writer *json, const char *key, int64_t number);
void ff_json_put_value(struct ff_json_writer *json, const char *key, ff_value value);
void ff_json_put_bool(struct ff_json_writer *json, const char *key, bool value);
void ff_json_put_null(struct ff_json_writer *json, const char *key);
/* A whole array. Much faster than one call for each number. */
void ff_json_put_ids(struct ff_json_writer *json, const char *key, const uint32_t *ids,
                     size_t count);

#endif
