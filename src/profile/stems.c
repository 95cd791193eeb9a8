#include "profile/stems.h"

#include "base/parallel.h"

struct search {
    struct ff_stems *stems;
    const struct ff_profile *profile;
};

static void mark_ends(struct ff_stems *stems, size_t word, uint64_t ends)
{
    if (~__atomic_load_n(&stems->words[word].ends, __ATOMIC_RELAXED) & ends)
        __atomic_fetch_or(&stems->words[word].ends, ends, __ATOMIC_RELAXED);
}

static void mark_end(struct ff_stems *stems, ff_node_id node)
{
    mark_ends(stems, node / 64, 1ULL << node % 64);
}

/* Where a node does not follow its parent, both that and the node before it end a stem. */
static void find_breaks(void *context, struct ff_share words)
{
    const struct search *search = context;
    const struct ff_node *nodes = search->profile->nodes.items;
    size_t last = search->profile->nodes.count - 1;
    for (size_t start = 64 * words.start; start < 64 * words.end; start += 64) {
        /* Gathered without a branch, which would often be mispredicted. */
        uint64_t breaks = 0;
        for (size_t id = start; id < FF_MIN(start + 64, last); id++)
            breaks |= (uint64_t)(nodes[id + 1].parent != id) << id % 64;
        mark_ends(search->stems, start / 64, breaks);
        for (; breaks; breaks &= breaks - 1)
            mark_end(search->stems, nodes[start + (size_t)__builtin_ctzll(breaks) + 1].parent);
    }
}

/* Describes the stem that follows each end. */
static void list_stems(void *context, struct ff_share words)
{
    const struct search *search = context;
    const struct ff_stems *stems = search->stems;
    const struct ff_profile *profile = search->profile;
    for (size_t word = words.start; word < words.end; word++) {
        struct ff_stem *stem = &stems->items[stems->words[word].before + 1];
        for (uint64_t ends = stems->words[word].ends; ends; ends &= ends - 1, stem++) {
            ff_node_id first = (ff_node_id)(64 * word) + (ff_node_id)__builtin_ctzll(ends) + 1;
            ff_node_id parent =
                first < profile->nodes.count ? profile->nodes.items[first].parent : 0;
            *stem = (struct ff_stem){.first = first, .parent = ff_stem_of(stems, parent)};
        }
    }
}

bool ff_stems_start(struct ff_stems *stems, const struct ff_profile *profile)
{
    size_t words = profile->nodes.count / 64 + 1, count = 0;
    *stems = (struct ff_stems){.words = ff_zeroed(words, sizeof *stems->words)};
    if (!stems->words)
        return false;
    for (size_t i = 0; i < profile->rows.count; i++) {
        ff_node_id node = profile->rows.items[i].node;
        stems->words[node / 64].ends |= 1ULL << node % 64;
    }
    mark_end(stems, FF_ROOT);
    mark_end(stems, (ff_node_id)profile->nodes.count - 1);
    unsigned threads = ff_threads_for_nodes(profile);
    ff_parallel_shares(threads, words, find_breaks, &(struct search){stems, profile});
    for (size_t i = 0; i < words; i++) {
        stems->words[i].before = (uint32_t)count;
        count += (size_t)__builtin_popcountll(stems->words[i].ends);
    }
    if (!(stems->items = ff_zeroed(count + 1, sizeof *stems->items))) {
        ff_stems_free(stems);
        return false;
    }
    stems->count = count;
    ff_parallel_shares(threads, words, list_stems, &(struct search){stems, profile});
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
