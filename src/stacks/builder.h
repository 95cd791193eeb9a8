/* Turns lists of sites into a profile's stacks, and keeps count of what is wrong with them. */
#ifndef FF_STACKS_BUILDER_H
#define FF_STACKS_BUILDER_H

#include "stacks/names.h"

struct ff_stacks_step {
    uint32_t site;
    ff_node_id node;
    uint32_t tableless; /* the innermost site so far with FF_SITE_NO_TABLE, or FF_NONE */
};

struct ff_stacks_path {
    ff_node_id root;
    ff_labels_id labels;
    bool truncated; /* the steps start under [truncated] */
    size_t built;   /* how many of them have a node that is up to date */
    FF_ARRAY(struct ff_stacks_step) steps;
};

/* Start with only the profile and options of `names` set. */
struct ff_stacks_builder {
    struct ff_stacks_names names;
    struct ff_stacks_path lanes[FF_STACKS_LANES];
    ff_frame_id truncated;
    struct ff_stacks_counts counts;
};

/* Where the next item's sites and thread are in a batch. */
struct ff_stacks_cursor {
    const struct ff_stacks_batch *batch;
    size_t path, thread;
};

/* The batch's new sites must have been adopted. */
struct ff_stacks_place ff_stacks_build(struct ff_stacks_builder *builder,
                                       const struct ff_stacks_item *item,
                                       struct ff_stacks_cursor *cursor);
void ff_stacks_tally(struct ff_stacks_builder *builder, const struct ff_stacks_place *place,
                     uint64_t count);
/* Has the sites of modules that have `grown` named again. */
void ff_stacks_builder_expire(struct ff_stacks_builder *builder);
void ff_stacks_builder_free(struct ff_stacks_builder *builder);

#endif
