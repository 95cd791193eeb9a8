/* Adding one profile's samples to another. */
#ifndef FF_PROFILE_MERGE_H
#define FF_PROFILE_MERGE_H

#include "profile/profile.h"

typedef FF_ARRAY(uint32_t) ff_id_list;

/* Translates ids from one profile to another, each once. Start with only `into` and `from` set.
 * It stays valid while `from` grows and across ff_profile_clear_samples(). */
struct ff_merger {
    struct ff_profile *into;
    const struct ff_profile *from;
    bool same_nodes; /* the rows of both name the nodes of one tree (shared_tree.h) */
    ff_id_list strings, frames, nodes, labels, path;
};

ff_str ff_merger_string(struct ff_merger *merger, ff_str id);
ff_frame_id ff_merger_frame(struct ff_merger *merger, ff_frame_id id);
ff_node_id ff_merger_node(struct ff_merger *merger, ff_node_id id);
ff_labels_id ff_merger_labels(struct ff_merger *merger, ff_labels_id id);

/* Adds a column like `column` of `from`, with no samples yet. */
ff_column_id ff_merger_column(struct ff_merger *merger, ff_column_id column);
/* Gives `into` what `from` knows of its input: times, source, primary column and the like. */
void ff_merger_copy_facts(struct ff_merger *merger);

/* Adds all samples. `columns[i]` is the column of `into` that takes column i, or FF_NONE to leave
 * it out; with NULL, columns are matched by name, unit and side, and added as needed. Times are
 * kept only if both profiles have them on the same kind of clock. */
void ff_merger_add(struct ff_merger *merger, const ff_column_id *columns);
void ff_merger_free(struct ff_merger *merger);

/* The same in one call. */
void ff_profile_merge(struct ff_profile *into, const struct ff_profile *from,
                      const ff_column_id *columns);

/* Adds the samples of `from`, whose rows name the nodes of `into` (shared_tree.h). Where it can, it
 * moves them and leaves `from` with none. */
void ff_profile_take_samples(struct ff_profile *into, struct ff_profile *from);

/* Initialises `copy` with all that `profile` has. The caller frees it even after a failure. */
bool ff_profile_copy(struct ff_profile *copy, const struct ff_profile *profile,
                     struct ff_error *err);

#endif
