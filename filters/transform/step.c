#include "filters/transform/step.h"

#include "profile/rekey.h"

uint32_t *ff_walk_stacks(struct ff_profile *profile, uint32_t root, ff_visitor *visit,
                         void *context)
{
    size_t count = profile->nodes.count;
    uint32_t *results = ff_zeroed(count, sizeof *results);
    if (!ff_profile_allocated(profile, results))
        return NULL;
    /* Before a node is visited, its entry only says whether the node is in use. */
    for (size_t i = 0; i < profile->rows.count; i++)
        for (ff_node_id node = profile->rows.items[i].node; node && !results[node];
             node = profile->nodes.items[node].parent)
            results[node] = true;
    results[FF_ROOT] = root;
    for (ff_node_id node = 1; node < count; node++) {
        struct ff_node own = profile->nodes.items[node];
        if (results[node])
            results[node] = visit(context, results[own.parent], node, own.frame);
    }
    return results;
}

void ff_move_stacks(struct ff_profile *profile, ff_node_id root, ff_visitor *visit, void *context)
{
    ff_node_id *moved = ff_walk_stacks(profile, root, visit, context);
    if (moved)
        ff_profile_move_nodes(profile, moved);
    free(moved);
}

struct renaming {
    struct ff_profile *profile;
    bool (*rename)(void *context, struct ff_frame frame, struct ff_buf *name);
    void *context;
    ff_frame_id *renamed;
    struct ff_buf name;
};

static uint32_t rename_node(void *context, uint32_t above, ff_node_id node, ff_frame_id id)
{
    struct renaming *r = context;
    if (r->renamed[id] == FF_NONE) {
        struct ff_frame frame = r->profile->frames.items[id];
        r->name.len = 0;
        if (r->rename(r->context, frame, &r->name))
            frame.name = ff_intern(r->profile, ff_buf_view(&r->name));
        /* Frames that are given one name must not be told apart again. */
        if (frame.name != r->profile->frames.items[id].name)
            frame.symbol = 0;
        r->renamed[id] = ff_intern_frame(r->profile, frame);
    }
    bool same = r->renamed[id] == id && r->profile->nodes.items[node].parent == above;
    return same ? node : ff_child(r->profile, above, r->renamed[id]);
}

void ff_rename_frames(struct ff_profile *profile,
                      bool (*rename)(void *context, struct ff_frame frame, struct ff_buf *name),
                      void *context)
{
    struct renaming renaming = {profile, rename, context, ff_unset_ids(profile->frames.count), {0}};
    if (renaming.renamed)
        ff_move_stacks(profile, FF_ROOT, rename_node, &renaming);
    ff_profile_allocated(profile, renaming.renamed && !renaming.name.failed);
    ff_buf_free(&renaming.name);
    free(renaming.renamed);
}
