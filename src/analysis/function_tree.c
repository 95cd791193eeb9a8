#include "analysis/function_tree.h"

bool ff_function_tree_build(struct ff_function_tree *tree, const struct ff_profile *profile,
                            struct ff_error *err)
{
    *tree = (struct ff_function_tree){0};
    if (!ff_view_build_all(&tree->view, profile, err))
        return false;
    size_t count = tree->view.nodes.count;
    tree->function = ff_unset_ids(count);
    tree->outermost = ff_zeroed(count, sizeof *tree->outermost);
    /* `open_until` is where the latest outermost call ends; it is 0 for a name not yet met. */
    struct {
        uint32_t function, open_until;
    } *names = ff_zeroed(profile->strings.texts.count, sizeof *names);
    bool ok = tree->function && tree->outermost && names;
    for (uint32_t i = 1; ok && i < count; i++) {
        const struct ff_view_node *node = &tree->view.nodes.items[i];
        ff_str name = profile->frames.items[node->frame].name;
        if (!names[name].open_until) {
            names[name].function = (uint32_t)tree->functions.count;
            ok = FF_PUSH(tree->functions, node->frame);
        }
        tree->function[i] = names[name].function;
        tree->outermost[i] = i >= names[name].open_until;
        if (tree->outermost[i])
            names[name].open_until = node->end;
    }
    free(names);
    if (!ok)
        ff_function_tree_free(tree);
    return ok || ff_fail_memory(err);
}

void ff_function_tree_free(struct ff_function_tree *tree)
{
    ff_view_free(&tree->view);
    free(tree->function);
    free(tree->outermost);
    free(tree->functions.items);
    *tree = (struct ff_function_tree){0};
}
