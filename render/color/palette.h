/* The colour of each frame, and the legend that says what colours mean. */
#ifndef FF_RENDER_COLOR_PALETTE_H
#define FF_RENDER_COLOR_PALETTE_H

#include "profile/profile.h"
#include "render/color/theme.h"

#define FF_PALETTE_KEYS 10
/* A box has the colours of waiting if more than this much of its time is off the CPU. */
#define FF_MIN_WAITING_SHARE 0.9

struct ff_palette_key {
    struct ff_span label; /* lives as long as the profile */
    ff_color color;
    double share; /* of the primary column's weight, by leaf frame, from 0 to 1 */
};

struct ff_palette {
    enum ff_color_by by; /* never FF_COLOR_BY_DEFAULT */
    /* The legend; empty where colours only tell names apart. */
    struct ff_palette_key keys[FF_PALETTE_KEYS];
    size_t key_count;

    const struct ff_profile *profile;
    struct ff_theme theme;
    enum ff_colors colors;
    uint64_t seed;
    bool has_native, by_package;
    bool greys_unnamed, may_tell_waiting; /* unless the options choose other colours */
    bool tells_waiting;                   /* the legend is of time on and off the CPU */
    bool off_cpu;                         /* it colours time off the CPU */
};

/* Follows --color-by, --colors, --hash, --random and the theme. For another theme or meaning, pass
 * a changed copy of the options. A palette holds no memory. */
bool ff_palette_init(struct ff_palette *palette, const struct ff_profile *profile,
                     const struct ff_draw_options *options, struct ff_error *err);
/* Rewrites the legend for a profile in which the stacks marked in `waiting_stacks` are off the CPU;
 * all are if it is NULL. */
void ff_palette_explain_waiting(struct ff_palette *palette, const bool *waiting_stacks);
/* Depends on the frame's content, not its id. Write on it in ff_ink_on(). */
ff_color ff_palette_color(const struct ff_palette *palette, ff_frame_id frame);

/* The frame's kind, or the one that a suffix of its name such as `_[k]` gives. */
enum ff_kind ff_frame_kind(const struct ff_profile *profile, ff_frame_id frame);
/* The file name of the frame's module; failing that, the module, package or namespace that its
 * name starts with; or nothing. */
struct ff_span ff_frame_module(const struct ff_profile *profile, ff_frame_id frame);

#endif
