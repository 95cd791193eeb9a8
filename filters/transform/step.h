/* What each filter is given, and the walks that they share. */
#ifndef FF_TRANSFORM_STEP_H
#define FF_TRANSFORM_STEP_H

#include "filters/transform/options.h"
#include "profile/profile.h"

struct ff_step {
    struct ff_profile *profile;
    const struct ff_filter_options *options;
    const struct ff_diag *diag;
    struct ff_error *err;
};

/* Each does nothing unless its option is given. */
bool ff_filter_time(const struct ff_step *step);
bool ff_set_labels(const struct ff_step *step);
bool ff_filter_labels(const struct ff_step *step);
bool ff_drop_idle(const struct ff_step *step);
bool ff_annotate(const struct ff_step *step);
bool ff_include(const struct ff_step *step);
bool ff_exclude(const struct ff_step *step);
bool ff_focus(const struct ff_step *step);
bool ff_hide(const struct ff_step *step);
bool ff_replace(const struct ff_step *step);
bool ff_fold_recursion(const struct ff_step *step);
bool ff_reverse(const struct ff_step *step);
bool ff_group_by(const struct ff_step *step);
bool ff_limit_depth(const struct ff_step *step);
bool ff_prune(const struct ff_step *step);
bool ff_then(const struct ff_step *step);
unsigned ff_then_wants(const struct ff_filter_options *options);

/* Calls `visit` for each node that a row leads through, callers first, with the result for its
 * caller; the root's result is `root`. Returns the results by node, which the caller frees, or NULL
 * after setting the profile's failure. */
typedef uint32_t ff_visitor(void *context, uint32_t above, ff_node_id node, ff_frame_id frame);
uint32_t *ff_walk_stacks(struct ff_profile *profile, uint32_t root, ff_visitor *visit,
                         void *context);
/* A walk whose results are where each node's samples move; FF_NONE drops them. */
void ff_move_stacks(struct ff_profile *profile, ff_node_id root, ff_visitor *visit, void *context);
/* Gives each frame in use the name that `rename` leaves in `name`, if it returns true. */
void ff_rename_frames(struct ff_profile *profile,
                      bool (*rename)(void *context, struct ff_frame frame, struct ff_buf *name),
                      void *context);

#endif
