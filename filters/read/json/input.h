/* A profile file that holds JSON, with any banner above it or Markdown fence below it. */
#ifndef FF_READ_JSON_INPUT_H
#define FF_READ_JSON_INPUT_H

#include "codec/json_reader.h"
#include "filters/read/reader.h"

/* For probes: whether `head` starts a JSON object or a list of them, and whether it has a key. */
bool ff_json_starts_object(struct ff_span head);
bool ff_json_starts_list(struct ff_span head);
bool ff_json_has_key(struct ff_span head, const char *key);
/* Certain if it starts an object and has both keys. */
enum ff_match ff_json_probe_keys(struct ff_span head, const char *first, const char *second);

/* Reads the whole source. Call ff_json_finish() even after a failure. */
bool ff_json_open(struct ff_json *json, struct ff_read *read);
/* For a reader that was set to the start of the input in another way. */
void ff_json_take_banner(struct ff_json *json, struct ff_read *read);
/* Fails unless only blanks are left. */
void ff_json_expect_end(struct ff_json *json);

/* Takes an object with the keys "name", `file_key` and "line". */
struct ff_frame ff_json_frame(struct ff_json *json, struct ff_profile *profile,
                              const char *file_key);

#endif
