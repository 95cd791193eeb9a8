#include "record/side_by_side.h"

#include "profile/rekey.h"

struct move {
    ff_column_id from;
    const ff_node_id *nodes;
};

static bool move_row(void *context, struct ff_row *row)
{
    const struct move *move = context;
    if (row->column == move->from) {
        row->node = move->nodes[row->node];
        row->column = 0;
    }
    return true;
}

void ff_put_side_by_side(struct ff_profile *profile)
{
    size_t columns = profile->columns.count, count = profile->nodes.count;
    for (size_t i = 1; i < columns; i++)
        if (profile->columns.items[i].unit != profile->columns.items[0].unit)
            return;
    if (columns < 2)
        return;
    ff_node_id *nodes = ff_zeroed(count, sizeof *nodes);
    struct ff_buf names = {0}, root = {0};
    ff_value unfiltered = 0;
    for (ff_column_id column = 0; nodes && column < columns; column++) {
        const char *name = ff_string(profile, profile->columns.items[column].name).ptr;
        unfiltered += profile->columns.items[column].unfiltered;
        ff_buf_printf(&names, "%s%s", column ? "+" : "", name);
        root.len = 0;
        ff_buf_printf(&root, "[%s]", name);
        nodes[FF_ROOT] = ff_child(profile, FF_ROOT,
                                  ff_named_frame(profile, ff_buf_view(&root), FF_KIND_PROCESS));
        for (size_t id = 1; id < count; id++) {
            struct ff_node node = profile->nodes.items[id];
            nodes[id] = ff_child(profile, nodes[node.parent], node.frame);
        }
        ff_profile_edit_rows(profile, move_row, &(struct move){column, nodes});
    }
    if (ff_profile_allocated(profile, nodes && !names.failed && !root.failed)) {
        profile->primary = 0;
        ff_profile_keep_column(profile, 0);
        profile->columns.items[0].name = ff_intern(profile, ff_buf_view(&names));
        profile->columns.items[0].unfiltered = unfiltered;
    }
    ff_buf_free(&names);
    ff_buf_free(&root);
    free(nodes);
}
