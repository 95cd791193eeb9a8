/* What V8's CPU and heap profiles share: call frames, and the inspector's wrappers. */
#ifndef FF_READ_JSON_V8_H
#define FF_READ_JSON_V8_H

#include "filters/read/json/input.h"

/* Takes a Runtime.CallFrame. FF_NONE for "(root)", which is no frame. */
ff_frame_id ff_v8_frame(struct ff_json *json, struct ff_profile *profile);
/* The same in steps, for a frame whose members stand among others; those are skipped. `first_line`
 * is the number that the file gives to the first line of a script. */
void ff_v8_frame_member(struct ff_json *json, struct ff_profile *profile, struct ff_span key,
                        int first_line, struct ff_frame *frame);
ff_frame_id ff_v8_finish_frame(struct ff_profile *profile, struct ff_frame frame);
/* Anonymous functions are told apart by where they start: "(anonymous app.js:12)". */
ff_str ff_v8_anonymous_name(struct ff_profile *profile, const struct ff_frame *frame);

/* For a tree of objects that nest through their "children", however deep. */
struct ff_v8_tree_visitor {
    bool (*open)(void *context); /* false if memory ran out */
    void (*member)(void *context,
                   struct ff_span key); /* takes a value of the innermost open node */
    void (*close)(void *context);
};

void ff_v8_walk_tree(struct ff_json *json, const struct ff_v8_tree_visitor *visitor, void *context);

/* Takes the whole text, and calls `member` to take the value of each key of the profile. That may
 * be the top object, or lie within {"result": {"profile": ...}} as the inspector sends it. */
void ff_v8_each_member(struct ff_json *json, void (*member)(void *context, struct ff_span key),
                       void *context);

#endif
