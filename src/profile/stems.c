#include "profile/stems.h"

static void mark_end(struct ff_stems *stems, ff_node_id node)
{
    stems->words[node / 64].ends |= 1ULL << node % 64;
}

/* Returns how many ends there are. */
static size_t find_ends(struct ff_stems *stems, const struct ff_profile *profile)
{
    const struct ff_node *nodes = profile->nodes.items;
    ff_node_id count = (ff_node_id)profile->nodes.count;
    mark_end(stems, FF_ROOT);
    mark_end(stems, count - 1);
    for (size_t i = 0; i < profile->rows.count; i++)
        mark_end(stems, profile->rows.items[i].node);
    for (ff_node_id start = 0; start < count - 1; start += 64) {
        /* Gathered without a branch, which would often be mispredicted. */
        uint64_t breaks = 0;
        for (ff_node_id id = start; id < FF_MIN(start + 64, count - 1); id++)
            breaks |= (uint64_t)(nodes[id + 1].parent != id) << id % 64;
        stems->words[start / 64].ends |= breaks;
        for (; breaks; breaks &= breaks - 1)
            mark_end(stems, nodes[start + (ff_node_id)__builtin_ctzll(breaks) + 1].parent);
    }
    size_t ends = 0;
    for (size_t i = 0; i <= count / 64; i++) {
        stems->words[i].before = (uint32_t)ends;
        ends += (size_t)__builtin_popcountll(stems->words[i].ends);
    }
    return ends;
}

bool ff_stems_start(struct ff_stems *stems, const struct ff_profile *profile)
{
    size_t words = profile->nodes.count / 64 + 1;
    *stems = (struct ff_stems){.words = ff_zeroed(words, sizeof *stems->words)};
    if (!stems->words)
        return false;
    size_t count = find_ends(stems, profile);
    struct ff_stem *stem = stems->items = ff_zeroed(count + 1, sizeof *stem);
    if (!stem) {
        ff_stems_free(stems);
        return false;
    }
    stems->count = count;
    for (size_t i = 0; i < words; i++)
        for (uint64_t ends = stems->words[i].ends; ends; ends &= ends - 1)
            (++stem)->first = (ff_node_id)(64 * i) + (ff_node_id)__builtin_ctzll(ends) + 1;
    for (stem = stems->items + 1; stem < stems->items + count; stem++)
        stem->parent = ff_stem_of(stems, profile->nodes.items[stem->first].parent);
    return true;
}

void ff_stems_finish(struct ff_stems *stems)
{
    for (uint32_t id = (uint32_t)stems->count - 1; id > 0; id--) {
        struct ff_stem *stem = &stems->items[id], *parent = &stems->items[stem->parent];
        if (stem->size > 0) {
            parent->size += stem->size;
            stem->next_sibling = parent->first_child;
            parent->first_child = id;
        }
    }
}

bool ff_stems_of(struct ff_stems *stems, const struct ff_profile *profile, ff_column_id column)
{
    if (!ff_stems_start(stems, profile))
        return false;
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct ff_row *row = &profile->rows.items[i];
        if (column == FF_ALL_COLUMNS || row->column == column)
            stems->items[ff_stem_of(stems, row->node)].size +=
                column == FF_ALL_COLUMNS ? 1 : ff_value_to_double(row->weight);
    }
    ff_stems_finish(stems);
    return true;
}

void ff_stems_free(struct ff_stems *stems)
{
    free(stems->items);
    free(stems->words);
    *stems = (struct ff_stems){0};
}
