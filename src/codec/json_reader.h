/* Pulls values out of JSON text without building a tree. A profile is mostly long arrays of small
 * numbers, for which Jansson's tree takes ten times the size of the file.
 *
 *     for (bool more = ff_json_enter(json, '{'); more; more = ff_json_more(json, '}')) {
 *         struct ff_span key = ff_json_key(json);
 *         ... take or skip the value ...
 *     }
 *
 * After a fault every loop ends and every value is empty, so callers check once. */
#ifndef FF_CODEC_JSON_READER_H
#define FF_CODEC_JSON_READER_H

#include "base/value.h"

struct ff_json {
    struct ff_error *err;
    struct ff_span text;
    const char *at; /* may be saved, and set again to read a value later; NULL after a fault */
    struct ff_buf unescaped;
    /* Optional. Once the caller's message here is not NULL, reading stops with it as the fault. */
    const char *const *stop_reason;
    uint64_t lines_before, bytes_before; /* where `text` is only a part of the input */
    bool cut_off;                        /* the fault is that the text ended */
};

/* `text` must outlive the reader. Faults are reported in `err`. */
void ff_json_init(struct ff_json *json, struct ff_span text, struct ff_error *err);
/* Frees the reader. False, with the error set, after a fault. */
bool ff_json_finish(struct ff_json *json);
/* Reports `what` at the current place, unless there is a fault already. */
void ff_json_fault(struct ff_json *json, const char *what);

/* The first byte of the next value; 0 at the end. */
static inline char ff_json_peek(struct ff_json *json)
{
    for (const char *end = json->text.ptr + json->text.len; json->at && json->at < end; json->at++)
        if (*json->at > ' ' || !ff_is_space(*json->at))
            return *json->at;
    return 0;
}

/* Each says whether a member or an element follows. null counts as empty. */
bool ff_json_enter(struct ff_json *json, char opening);
bool ff_json_more(struct ff_json *json, char closing);

/* Strings are valid until the next one is taken. null is empty, or 0. */
struct ff_span ff_json_key(struct ff_json *json);
struct ff_span ff_json_string(struct ff_json *json);
/* The same with their escapes left in, which makes them last as long as the text. */
struct ff_span ff_json_raw_key(struct ff_json *json);
struct ff_span ff_json_raw_string(struct ff_json *json);
struct ff_span ff_json_unescape(struct ff_json *json, struct ff_span raw);
/* What stands between a string's quotes, or the text of any other value. */
struct ff_span ff_json_raw_value(struct ff_json *json);
ff_value ff_json_number(struct ff_json *json);
/* A number times `scale`, to the nearest whole. */
int64_t ff_json_scaled(struct ff_json *json, int64_t scale);
/* Returns where the value starts. */
const char *ff_json_skip(struct ff_json *json);

/* Goes to a place that was saved. False if that is NULL, and after a fault. */
static inline bool ff_json_seek(struct ff_json *json, const char *place)
{
    if (!place || !json->at)
        return false;
    json->at = place;
    return true;
}

static inline int64_t ff_json_integer(struct ff_json *json)
{
    return ff_json_scaled(json, 1);
}

#endif
