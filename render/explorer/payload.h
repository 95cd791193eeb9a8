/* A profile as the explorer reads it: a line of JSON, then streams of varints. Page
 * and reader always come from the same build, so the layout is free to change. */
#ifndef FF_RENDER_EXPLORER_PAYLOAD_H
#define FF_RENDER_EXPLORER_PAYLOAD_H

#include "codec/json_writer.h"
#include "profile/view.h"
#include "profile/writer.h"
#include "render/color/palette.h"

/* Higher levels take up to six times as long on these streams, and save little. */
enum { FF_PAYLOAD_GZIP_LEVEL = 1 };

/* `sink` is the one whose buffer `out` is, or NULL. */
bool ff_payload_write(struct ff_buf *out, struct ff_sink *sink, const struct ff_profile *profile,
                      const struct ff_write_options *options, unsigned threads,
                      struct ff_error *err);

/* The rest is shared by the files that write it. */

/* Frames that differ only in file or line are one. */
struct ff_payload_frame {
    struct ff_span name, module;
    enum ff_kind kind;
    ff_frame_id id;
};

struct ff_payload {
    const struct ff_profile *profile;
    const struct ff_write_options *options;
    struct ff_view view;
    struct ff_palette palettes[2];          /* light and dark */
    struct ff_palette *waiting_palettes[2]; /* by column; zeroed for one that never waits */
    /* Sorted by content, after the root's. */
    FF_ARRAY(struct ff_payload_frame) frames;
    uint32_t *frame_places; /* by profile frame */
    uint32_t hidden_frame;
    struct ff_strtab modules;
    struct ff_strtab label_sets; /* as JSON */
    uint32_t *label_ranks;
    /* With view nodes and ranks of label sets for ids, sorted. */
    FF_ARRAY(struct ff_row) rows;
    FF_ARRAY(struct ff_sample) log;
    bool timed;
    ff_value *quanta; /* by column: the greatest divisor of its weights */
    uint64_t tick;    /* the same for times */
};

static inline void ff_payload_put(struct ff_buf *out, unsigned __int128 number)
{
    enum { LONGEST = 19 };
    if (!ff_buf_reserve(out, LONGEST))
        return;
    char *at = out->data + out->len;
    for (; number > 127; number >>= 7)
        *at++ = (char)(number | 128);
    *at++ = (char)number;
    out->len = (size_t)(at - out->data);
}

/* For one theme: the plain colours, whether any event tells waiting apart, and if so the colours
 * of running and of waiting. Sets its palettes. */
bool ff_payload_colors(struct ff_buf *out, struct ff_payload *payload, bool dark,
                       struct ff_error *err);
/* The line of JSON. */
bool ff_payload_header(struct ff_buf *out, const struct ff_payload *payload, struct ff_error *err);
/* Its members that say which options the profile was read and filtered with. */
void ff_payload_given(struct ff_json_writer *json, const struct ff_write_options *options);

#endif
