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
    for (size_t node = profile->nodes.count - 1; node > 0; node--)
        sizes[profile->nodes.items[node].parent] += sizes[node];
    return sizes;
}

bool ff_children_link(struct ff_children *children, const struct ff_profile *profile,
                      const double *sizes)
{
    size_t count = profile->nodes.count;
    children->first = ff_zeroed(count, 2 * sizeof *children->first);
    if (!children->first)
        return false;
    children->next = children->first + count;
    for (ff_node_id node = (ff_node_id)count - 1; node > 0; node--) {
        if (sizes[node] > 0) {
            ff_node_id parent = profile->nodes.items[node].parent;
            children->next[node] = children->first[parent];
            children->first[parent] = node;
        }
    }
    return true;
}

void ff_children_free(struct ff_children *children)
{
    free(children->first);
    *children = (struct ff_children){0};
}
