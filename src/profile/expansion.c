#include "profile/expansion.h"

/* Each limit is a fixed allowance, and more for each row or sample that the profile really holds.
 */
#define FREE_FRAMES 16e6
#define FRAMES_PER_ENTRY 2048.0
#define FREE_BYTES 1e9
#define BYTES_PER_ENTRY 256e3

struct size {
    double frames, bytes;
};

static struct size *stack_sizes(const struct ff_profile *profile, struct ff_expansion how)
{
    struct size *sizes = ff_zeroed(profile->nodes.count, sizeof *sizes);
    for (size_t id = 1; sizes && id < profile->nodes.count; id++) {
        const struct ff_node *node = &profile->nodes.items[id];
        const struct ff_frame *frame = &profile->frames.items[node->frame];
        size_t bytes = how.frame_bytes + (how.names ? ff_string(profile, frame->name).len : 0) +
                       (how.modules ? ff_string(profile, frame->module).len : 0);
        sizes[id] = (struct size){sizes[node->parent].frames + 1,
                                  sizes[node->parent].bytes + (double)bytes};
    }
    return sizes;
}

bool ff_check_expansion(const struct ff_profile *profile, struct ff_expansion how, const char *what,
                        struct ff_error *err)
{
    struct size *sizes = stack_sizes(profile, how), all = {0, 0};
    if (!sizes)
        return ff_fail_memory(err);
    const struct ff_row *rows = profile->rows.items;
    size_t entries = how.each_sample ? profile->log.count : profile->rows.count;
    for (size_t i = 0; i < entries; i++) {
        struct size size = sizes[rows[how.each_sample ? profile->log.items[i].row : i].node];
        all.frames += size.frames;
        all.bytes += how.repeats ? 0 : size.bytes;
    }
    for (size_t i = 0; how.repeats && i < profile->rows.count; i++)
        all.bytes += sizes[rows[i].node].bytes * (double)how.repeats[i];
    free(sizes);
    return ff_check_spelled(profile, (struct ff_spelled){all.frames, all.bytes, entries}, what,
                            err);
}

bool ff_check_spelled(const struct ff_profile *profile, struct ff_spelled all, const char *what,
                      struct ff_error *err)
{
    double max_frames =
        FREE_FRAMES + FRAMES_PER_ENTRY * (double)all.entries + (double)profile->nodes.count;
    double max_bytes = FREE_BYTES + BYTES_PER_ENTRY * (double)all.entries;
    if (all.frames > max_frames)
        ff_fail(err, "%s would spell out %.0f million frames; the limit for this profile is %.0f",
                what, all.frames / 1e6, max_frames / 1e6);
    else if (all.bytes > max_bytes)
        ff_fail(err, "%s would take %.0f MB; the limit for this profile is %.0f MB", what,
                all.bytes / 1e6, max_bytes / 1e6);
    else
        return true;
    return ff_way_out(err, "shorten the stacks first with --fold-recursion or --max-depth, or draw "
                           "them as they are");
}
