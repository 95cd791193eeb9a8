#include "profile/children.h"

double *ff_node_sizes(const struct ff_profile *profile, ff_column_id column)
{
    double *sizes = ff_zeroed(profile->nodes.count, sizeof *sizes);
    if (!sizes)
        return NULL;
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct ff_row *row = &profile->rows.items[i];
        if (column == FF_ALL_COLUMNS)
            sizes[row->node]++;
        else if (row->column == column)
            sizes[row->node] += ff_value_to_double(row->weight);
    }
    /* Most nodes follow their parent. Their size is then carried, not stored and loaded again. */
    const struct ff_node *nodes = profile->nodes.items;
    double carried = 0;
    for (size_t node = profile->nodes.count - 1; node > 0; node--) {
        sizes[node] = carried += sizes[node];
        if (nodes[node].parent != node - 1) {
            sizes[nodes[node].parent] += carried;
            carried = 0;
        }
    }
    sizes[FF_ROOT] += carried;
    return sizes;
}

/* The children that are not first are exactly those in the index. */
ff_node_id *ff_next_siblings(const struct ff_profile *profile)
{
    enum { BATCH = 64 };
    const struct ff_index *index = &profile->node_index;
    const struct ff_node *nodes = profile->nodes.items;
    ff_node_id *next = ff_zeroed(profile->nodes.count, sizeof *next);
    for (size_t at = 0; next && index->slots && at <= index->mask; at += BATCH) {
        /* Gathered without a branch, so that the cache misses below can overlap. */
        ff_node_id ids[BATCH];
        size_t count = 0;
        for (size_t i = at; i < at + BATCH; i++) {
            ids[count] = index->slots[i].id_plus_one - 1;
            count += ids[count] != FF_NONE;
        }
        for (size_t i = 0; i < count; i++) {
            ff_node_id first = nodes[nodes[ids[i]].parent].first_child;
            next[ids[i]] = next[first];
            next[first] = ids[i];
        }
    }
    return next;
}
