/* The comparison of each frame of a flame graph. */
#include <math.h>

#include "analysis/comparison.h"

/* Sizes nodes in samples, so that one threshold keeps every node that is drawn or tested. */
static bool build_view(struct ff_view *view, const struct ff_comparison *c, double least_share,
                       struct ff_error *err)
{
    const struct ff_profile *profile = c->profile;
    struct ff_stems stems;
    if (!ff_stems_start(&stems, profile))
        return ff_fail_memory(err);
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct ff_row *row = &profile->rows.items[i];
        int side = profile->columns.items[row->column].side == FF_SIDE_AFTER;
        double samples = c->rows[i].weight * c->scales[row->column] / c->side[side].sample_weight;
        /* Round to a multiple of 1/1024, so that sums are exact and do not depend on their order.
         */
        stems.items[ff_stem_of(&stems, row->node)].size += ceil(samples * 1024);
    }
    ff_stems_finish(&stems);
    double least = c->least_size, weight = least_share * fmax(c->side[0].total, c->side[1].total);
    for (int side = 0; side < 2; side++)
        least = fmin(least, weight * c->side[side].runs / c->side[side].sample_weight);
    bool ok = ff_view_build(view, profile, &stems, floor(least * 1024), err);
    ff_stems_free(&stems);
    return ok;
}

static void tally_frames(const struct ff_view *view, const struct ff_comparison *c,
                         struct ff_tally *total, struct ff_tally *self)
{
    const struct ff_profile *profile = c->profile;
    size_t runs = profile->columns.count;
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct ff_row *row = &profile->rows.items[i];
        size_t at = view->rows[i].node * runs + row->column;
        ff_tally_add(&total[at], c->rows[i]);
        if (view->rows[i].whole)
            ff_tally_add(&self[at], c->rows[i]);
    }
    for (size_t i = view->nodes.count; i-- > 1;)
        for (size_t run = 0; run < runs; run++)
            ff_tally_add(&total[view->nodes.items[i].parent * runs + run], total[i * runs + run]);
}

bool ff_compare_frames(struct ff_frame_changes *frames, const struct ff_comparison *c,
                       double least_share, struct ff_error *err)
{
    *frames = (struct ff_frame_changes){0};
    if (!build_view(&frames->view, c, least_share, err))
        return false;
    size_t count = frames->view.nodes.count, cells = count * c->profile->columns.count;
    struct ff_tally *tallies = ff_zeroed(2 * cells, sizeof *tallies);
    if (tallies) {
        tally_frames(&frames->view, c, tallies, tallies + cells);
        frames->total = ff_judge_all(c, tallies, count, NULL);
        frames->self = ff_judge_all(c, tallies + cells, count, NULL);
    }
    free(tallies);
    for (size_t i = 0; frames->total && frames->self && i < count; i++)
        frames->self[i].partial = ff_change_has_both(&frames->total[i]);
    if (frames->total && frames->self)
        return true;
    ff_frame_changes_free(frames);
    return ff_fail_memory(err);
}

void ff_frame_changes_free(struct ff_frame_changes *frames)
{
    ff_view_free(&frames->view);
    free(frames->total);
    free(frames->self);
    *frames = (struct ff_frame_changes){0};
}
