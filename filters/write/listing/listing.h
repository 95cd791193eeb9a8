/* Annotated source as text, HTML or JSON. */
#ifndef FF_WRITE_LISTING_H
#define FF_WRITE_LISTING_H

#include "analysis/lines/listing.h"

struct ff_listing_output {
    struct ff_buf *out;
    const struct ff_listing *listing;
    const char *pattern;
    size_t shown, left_out; /* functions */
    size_t columns;         /* of a terminal, or 0 */
    bool color;
};

/* Running out of memory is remembered in out->failed. */
void ff_write_listing_text(const struct ff_listing_output *output);
void ff_write_listing_html(const struct ff_listing_output *output);
void ff_write_listing_json(const struct ff_listing_output *output);

static inline const char *ff_listing_unit(const struct ff_listing *listing)
{
    return ff_column_unit(listing->stacks->profile, listing->stacks->profile->primary);
}

/* "Total: 1.2 s (cpu)", and what is left out. Neither is escaped. */
void ff_word_listing_total(struct ff_buf *out, const struct ff_listing_output *output);
void ff_word_listing_rest(struct ff_buf *out, const struct ff_listing_output *output);

#endif
