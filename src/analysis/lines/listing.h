/* Annotated source as rows for people, before they are written as text or HTML or shown in the
 * terminal: what is shown, what is elided, and how it is worded. */
#ifndef FF_ANALYSIS_LINES_LISTING_H
#define FF_ANALYSIS_LINES_LISTING_H

#include "analysis/lines/instructions.h"
#include "analysis/lines/line_costs.h"
#include "analysis/lines/sources.h"
#include "analysis/names/shorten.h"

enum ff_listing_kind {
    FF_LISTING_FUNCTION,
    FF_LISTING_PLACE, /* the file, or the binary, of the rows that follow */
    FF_LISTING_DOUBT,
    FF_LISTING_LINE,
    FF_LISTING_GAP,
    FF_LISTING_INLINED, /* its lines follow, one level deeper */
    FF_LISTING_CALL,
    FF_LISTING_INSTRUCTION,
    FF_LISTING_ORIGIN, /* the source line of the instructions that follow */
};

struct ff_listing_row {
    enum ff_listing_kind kind;
    unsigned depth;
    const char *label;               /* a line's number or an instruction's address; may be empty */
    const char *text;                /* safe for a terminal, with tabs expanded */
    const struct ff_code_cost *cost; /* or NULL */
    double heat;                     /* the share of the function's total, from 0 to 1 */
    ff_str callee;                   /* the costliest function called or inlined here, or 0 */
};

/* Set the fields above the gap, and zero the rest. */
struct ff_listing {
    const struct ff_stack_costs *stacks;
    const ff_line_costs *lines;
    const struct ff_instruction_costs *instructions; /* or NULL */
    struct ff_sources *sources;
    bool without_text; /* no file's text is shown */
    bool full;         /* nothing between the first and the last cost is elided */
    unsigned context;  /* the lines shown around one that matters */

    FF_ARRAY(struct ff_listing_row) rows;
    size_t label_columns;
    ff_value whole, body; /* of the function being added: its total, and its `in_body` */
    struct ff_neighbours callees;
    struct ff_buf text;
    struct ff_arena arena;
};

enum { FF_DEFAULT_CONTEXT = 2 };

/* Appends the rows of one child of the root of `lines`. False if memory ran out. */
bool ff_listing_add(struct ff_listing *listing, const struct ff_code_item *function);
void ff_listing_free(struct ff_listing *listing);

/* For a style sheet. A line and an instruction are both "line". */
const char *ff_listing_kind_name(enum ff_listing_kind kind);

/* The figures beside a row: self, total and share, or in a diff self and total for both sides. */
enum { FF_MAX_LISTING_CELLS = 4 };
size_t ff_listing_cell_count(const struct ff_listing *listing);
const char *ff_listing_heading(const struct ff_listing *listing, size_t cell);
/* Sets `out`, to nothing where the figure is 0. `unit` is that of the costs. */
void ff_listing_cell(const struct ff_listing *listing, const struct ff_listing_row *row,
                     size_t cell, const char *unit, struct ff_buf *out);

/* What that cell needs, in its heading and in all rows. */
size_t ff_listing_cell_columns(const struct ff_listing *listing, size_t cell, const char *unit);
/* Appends what stands between the figures and the code: the label, and the bars of inlined calls.
 */
void ff_listing_gutter(const struct ff_listing *listing, const struct ff_listing_row *row,
                       struct ff_buf *out);

/* The heat from which a row is set off. */
#define FF_WARM_SHARE 0.05
#define FF_HOT_SHARE 0.2

/* The highest line of a file item that has a cost. */
uint32_t ff_last_line(const ff_line_costs *lines, const struct ff_code_item *file);

/* For listing*.c. The first two add to `text`; the third empties that into a new row. */
void ff_listing_callee(struct ff_listing *listing, struct ff_span name);
void ff_listing_source_text(struct ff_listing *listing, struct ff_span line);
void ff_listing_end_row(struct ff_listing *listing, struct ff_listing_row row);
void ff_listing_add_instructions(struct ff_listing *listing, const struct ff_code_item *function);

/* Whether a cost is at least one in `parts` of its function's total, or of the time in its body. */
static inline bool ff_listing_reaches(const struct ff_listing *listing,
                                      const struct ff_code_cost *cost, int parts)
{
    return listing->full || ff_larger_side(cost->total) >= FF_MAX(listing->whole / parts, 1) ||
           ff_larger_side(cost->self) >= FF_MAX(listing->body / parts, 1);
}

/* A smaller cost gets no context, and a smaller inlined call is not opened. */
static inline bool ff_listing_matters(const struct ff_listing *listing,
                                      const struct ff_code_cost *cost)
{
    return ff_listing_reaches(listing, cost, 100);
}

#endif
