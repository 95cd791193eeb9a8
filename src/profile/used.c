#include "profile/used.h"

bool *ff_used_frames(const struct ff_profile *profile, ff_column_id column)
{
    const struct ff_node *nodes = profile->nodes.items;
    bool *used_nodes = ff_zeroed(profile->nodes.count, sizeof *used_nodes);
    bool *used = used_nodes ? ff_zeroed(profile->frames.count, sizeof *used) : NULL;
    for (size_t i = 0; used && i < profile->rows.count; i++)
        if (column == FF_ALL_COLUMNS || profile->rows.items[i].column == column)
            used_nodes[profile->rows.items[i].node] = true;
    for (size_t id = profile->nodes.count; used && id-- > 1;)
        if (used_nodes[id])
            used_nodes[nodes[id].parent] = used[nodes[id].frame] = true;
    free(used_nodes);
    return used;
}
