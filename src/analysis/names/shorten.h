/* Shortens names so that they stay distinct from their neighbours. Every view uses this:
 *
 *     struct ff_neighbours shown = {0};
 *     for each row: ff_neighbours_add(&shown, row.name);
 *     for each row: ff_shorten(&shown, row.name, ff_columns(60), &cell);
 *     ff_neighbours_free(&shown);
 *
 * docs/names.md has the rule. render/shared/labels.js repeats it, and must agree. */
#ifndef FF_ANALYSIS_NAMES_SHORTEN_H
#define FF_ANALYSIS_NAMES_SHORTEN_H

#include "base/buf.h"
#include "base/strtab.h"

#define FF_ELLIPSIS "\u2026"

/* The names that are shown together. Ready when zeroed. */
struct ff_neighbours {
    struct ff_strtab names, texts;
    FF_ARRAY(struct ff_neighbour_form) forms; /* those of one name are adjacent, longest first */
    FF_ARRAY(uint32_t) first_form;            /* by name */
    FF_ARRAY(uint32_t) latest_use;            /* by text: the latest form that reads so */
    uint32_t latest_start[256];               /* by first byte: 1 + the latest shortest form */
    struct ff_buf scratch;
    bool failed;
};

struct ff_room {
    double size;
    /* The width of a character, in the unit of `size`. NULL counts a terminal's columns. */
    double (*width)(const void *font, uint32_t character);
    const void *font;
};

static inline struct ff_room ff_columns(size_t count)
{
    return (struct ff_room){.size = (double)count};
}

/* The name is copied. Adding it again does nothing. */
void ff_neighbours_add(struct ff_neighbours *neighbours, struct ff_span name);
void ff_neighbours_free(struct ff_neighbours *neighbours);

/* Sets `out` to the most telling text for `name` that fits, which is empty if nothing useful does.
 * It is not escaped. The name becomes a neighbour if it was none, so add all first. If memory ran
 * out, here or when adding, out->failed is set. */
void ff_shorten(struct ff_neighbours *neighbours, struct ff_span name, struct ff_room room,
                struct ff_buf *out);
/* Sets `out` to all of `text` if it fits; else to its start and an ellipsis; else to nothing. */
void ff_cut_text(struct ff_span text, struct ff_room room, struct ff_buf *out);

#endif
