#include "analysis/function_changes.h"

static void tally_run(struct ff_function_changes *functions, const struct ff_comparison *c,
                      ff_column_id run, struct ff_tally *nodes)
{
    const struct ff_profile *profile = c->profile;
    const struct ff_function_tree *tree = &functions->tree;
    size_t runs = profile->columns.count;
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct ff_row *row = &profile->rows.items[i];
        if (row->column != run || row->node == FF_ROOT)
            continue;
        uint32_t node = tree->view.index[row->node];
        ff_tally_add(&nodes[node], c->rows[i]);
        ff_tally_add(&functions->tallies[FF_SELF_OF(tree->function[node]) * runs + run],
                     c->rows[i]);
    }
    for (size_t node = tree->view.nodes.count; node-- > 1;) {
        ff_tally_add(&nodes[tree->view.nodes.items[node].parent], nodes[node]);
        if (tree->outermost[node])
            ff_tally_add(&functions->tallies[FF_TOTAL_OF(tree->function[node]) * runs + run],
                         nodes[node]);
        nodes[node] = (struct ff_tally){0};
    }
}

bool ff_judge_functions(struct ff_function_changes *functions, const struct ff_comparison *c)
{
    free(functions->tallies);
    free(functions->changes);
    functions->changes = NULL;
    size_t runs = c->profile->columns.count;
    functions->costs = 2 * functions->tree.functions.count;
    functions->tallies = ff_zeroed(functions->costs * runs, sizeof *functions->tallies);
    struct ff_tally *nodes = ff_zeroed(functions->tree.view.nodes.count, sizeof *nodes);
    if (functions->tallies && nodes) {
        for (ff_column_id run = 0; run < runs; run++)
            tally_run(functions, c, run, nodes);
        functions->changes =
            ff_judge_all(c, functions->tallies, functions->costs, &functions->tests);
    }
    free(nodes);
    for (size_t id = 0; functions->changes && id < functions->tree.functions.count; id++)
        functions->changes[FF_SELF_OF(id)].partial =
            ff_change_has_both(&functions->changes[FF_TOTAL_OF(id)]);
    return functions->changes != NULL;
}

bool ff_compare_functions(struct ff_function_changes *functions, const struct ff_comparison *c,
                          struct ff_error *err)
{
    *functions = (struct ff_function_changes){0};
    if (!ff_function_tree_build(&functions->tree, c->profile, err))
        return false;
    if (ff_judge_functions(functions, c))
        return true;
    ff_function_changes_free(functions);
    return ff_fail_memory(err);
}

void ff_function_changes_free(struct ff_function_changes *functions)
{
    ff_function_tree_free(&functions->tree);
    free(functions->tallies);
    free(functions->changes);
    *functions = (struct ff_function_changes){0};
}
