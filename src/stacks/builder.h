/* Turns lists of sites into a profile's stacks, and keeps count of what is wrong with them. */
#ifndef FF_STACKS_BUILDER_H
#define FF_STACKS_BUILDER_H

#include "profile/shared_tree.h"
#include "stacks/names.h"

struct ff_stacks_step {
    uint32_t site;
    ff_node_id node;
    uint32_t tableless; /* the innermost site so far with FF_SITE_NO_TABLE, or FF_NONE */
};

/* What a thread's stacks start from. */
struct ff_stacks_root {
    ff_node_id node;
    ff_labels_id labels;
};

struct ff_stacks_path {
    struct ff_stacks_root root;
    bool truncated; /* the steps start under [truncated] */
    size_t built;   /* how many of them have a node that is up to date */
    FF_ARRAY(struct ff_stacks_step) steps;
};

/* The last stack of each lane, for one thread that builds. It starts zeroed. */
struct ff_stacks_paths {
    struct ff_tree_lane *in_tree;   /* if set, nodes are added through it */
    FF_ARRAY(struct ff_call) calls; /* those of the stack in hand that are new to its lane */
    struct ff_stacks_path lanes[FF_STACKS_LANES];
};

/* Start with only the profile and options of `names` set. */
struct ff_stacks_builder {
    struct ff_stacks_names names;
    FF_ARRAY(struct ff_stacks_root) roots; /* of the batch's threads */
    struct ff_stacks_paths paths;
    ff_frame_id truncated;
    struct ff_stacks_counts counts;
};

/* Readies the builder for a batch, and names the sites that were looked up. False if the profile
 * has failed. */
bool ff_stacks_builder_begin(struct ff_stacks_builder *builder,
                             const struct ff_stacks_batch *batch);
/* Builds the item at the cursor, and moves that on. If all sites are named, it changes only `paths`
 * and the tree, so several threads may call it at once. */
struct ff_stacks_place ff_stacks_build(struct ff_stacks_builder *builder,
                                       struct ff_stacks_paths *paths,
                                       const struct ff_stacks_batch *batch,
                                       struct ff_stacks_cursor *cursor);
void ff_stacks_paths_free(struct ff_stacks_paths *paths);
void ff_stacks_tally(struct ff_stacks_builder *builder, const struct ff_stacks_place *place,
                     uint64_t count);
/* Has the sites of modules that have `grown` named again. */
void ff_stacks_builder_expire(struct ff_stacks_builder *builder);
void ff_stacks_builder_free(struct ff_stacks_builder *builder);

#endif
