/* The frames that stand for each site, in one profile. */
#ifndef FF_STACKS_NAMES_H
#define FF_STACKS_NAMES_H

#include "stacks/batch.h"

enum {
    FF_SITE_UNNAMED = 1,
    FF_SITE_NO_TABLE = 2, /* its module has no names at all, or its runtime could not read it */
    FF_SITE_UNMAPPED = 4,
    FF_SITE_ENTRY = 8, /* in a function with which threads start */
};

struct ff_stacks_site_frames {
    uint32_t first; /* the frame if there is one, otherwise where they start in `pool` */
    uint16_t count; /* 0 until the site is named */
    uint16_t flags;
};

/* Start with only `profile` and `options` set. */
struct ff_stacks_names {
    struct ff_profile *profile;
    const struct ff_stacks_options *options;
    FF_ARRAY(struct ff_stacks_site) sites;
    FF_ARRAY(struct ff_stacks_site_frames) frames; /* by site */
    FF_ARRAY(ff_frame_id) pool;
    struct ff_buf text;
};

/* Takes over a batch's new sites, as yet without frames. False if memory ran out. */
bool ff_stacks_names_adopt(struct ff_stacks_names *names, const struct ff_stacks_batch *batch);
void ff_stacks_name_site(struct ff_stacks_names *names, uint32_t site);
/* Names the sites that were looked up, counted from `first`. Any others are named when needed. */
void ff_stacks_name_sites(struct ff_stacks_names *names, size_t first,
                          const ff_stacks_lookups *lookups);
/* The sites of modules that have `grown` will be named again. */
void ff_stacks_names_expire(struct ff_stacks_names *names);
void ff_stacks_names_free(struct ff_stacks_names *names);

#endif
