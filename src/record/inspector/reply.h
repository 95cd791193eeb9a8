/* The JSON that Node's inspector sends. Members may come in any order. */
#ifndef FF_RECORD_INSPECTOR_REPLY_H
#define FF_RECORD_INSPECTOR_REPLY_H

#include "base/buf.h"
#include "base/error.h"

struct ff_inspector_reply {
    int64_t id; /* of the request that it answers; 0 for a notification */
    bool has_result;
    bool exiting;         /* the program has ended, and Node waits for us to disconnect */
    struct ff_span error; /* the JSON text of the "error" member, or empty */
};

/* False if `text` is not a JSON object. */
bool ff_inspector_parse_reply(struct ff_span text, struct ff_inspector_reply *reply,
                              struct ff_error *err);
/* Replaces `id` with the last part of the first WebSocket address in the body of /json/list. False
 * if the list is incomplete or has no such address. */
bool ff_inspector_parse_targets(struct ff_span text, struct ff_buf *id);

#endif
