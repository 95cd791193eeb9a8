/* The call tree with each frame tied to its function, which is all frames of one name. */
#ifndef FF_ANALYSIS_FUNCTION_TREE_H
#define FF_ANALYSIS_FUNCTION_TREE_H

#include "profile/view.h"

struct ff_function_tree {
    struct ff_view view;
    /* By view node. The root belongs to no function and has FF_NONE. */
    uint32_t *function;
    bool *outermost; /* no caller is the same function, so its total is not counted there too */
    /* A frame for each function, in the order in which the view first shows them. */
    FF_ARRAY(ff_frame_id) functions;
};

bool ff_function_tree_build(struct ff_function_tree *tree, const struct ff_profile *profile,
                            struct ff_error *err);
void ff_function_tree_free(struct ff_function_tree *tree);

#endif
