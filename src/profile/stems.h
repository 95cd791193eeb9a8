/* The tree seen from the top, with each stretch that does not branch as one item.
 *
 * A *stem* is a run of nodes with consecutive ids, each the parent of the next. Only its last
 * node has other children or ends a row's stack, so all of them weigh the same. A deep tree has
 * several times fewer stems than nodes. */
#ifndef FF_PROFILE_STEMS_H
#define FF_PROFILE_STEMS_H

#include "profile/profile.h"

/* In a smaller tree, starting a thread takes longer than going through it. */
enum { FF_MANY_NODES = 20000 };

/* How many threads are worth starting for one pass over the nodes. */
static inline unsigned ff_threads_for_nodes(const struct ff_profile *profile)
{
    return (unsigned)FF_MAX(1,
                            FF_MIN(profile->threads, profile->nodes.count / (5 * FF_MANY_NODES)));
}

/* Parents precede their children. Branch 0 is the root alone. */
struct ff_stem {
    double size;
    ff_node_id first;
    uint32_t parent;
    uint32_t first_child, next_sibling; /* among those with a size, in no order; 0 ends a list */
};

/* They describe the nodes and rows that the profile had when they were found. */
struct ff_stems {
    struct ff_stem *items; /* and one more, which has only `first` */
    size_t count;
    struct ff_stem_word {
        uint64_t ends;   /* a bit for each of 64 nodes, set if it is the last of its stem */
        uint32_t before; /* how many stems end before those */
    } * words;
};

/* A stem's size is its weight in `column`, its callees' included. With FF_ALL_COLUMNS it is the
 * number of rows instead, so that every stack counts, even one that weighs nothing. False if memory
 * ran out. */
bool ff_stems_of(struct ff_stems *stems, const struct ff_profile *profile, ff_column_id column);
/* The same in steps, for another measure: between them, add to the size of each row's stem. */
bool ff_stems_start(struct ff_stems *stems, const struct ff_profile *profile);
void ff_stems_finish(struct ff_stems *stems);
void ff_stems_free(struct ff_stems *stems);

static inline uint32_t ff_stem_of(const struct ff_stems *stems, ff_node_id node)
{
    struct ff_stem_word word = stems->words[node / 64];
    return word.before + (uint32_t)__builtin_popcountll(word.ends & ((1ULL << node % 64) - 1));
}

static inline ff_node_id ff_stem_last(const struct ff_stems *stems, uint32_t stem)
{
    return stems->items[stem + 1].first - 1;
}

#endif
