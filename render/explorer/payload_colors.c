/* The colour of each frame in the explorer's data, for every event that the page may turn to. */
#include "analysis/waiting.h"
#include "render/explorer/payload.h"

/* The palette that a picture of this column would have. */
static bool palette_of_column(struct ff_palette *palette, const struct ff_payload *p,
                              ff_column_id column, enum ff_theme_name theme, struct ff_error *err)
{
    struct ff_draw_options options = *p->options->draw;
    struct ff_profile turned = *p->profile;
    options.theme = theme;
    turned.primary = column;
    bool ok = ff_palette_init(palette, &turned, &options, err);
    if (ok && palette->may_tell_waiting && ff_column_waits(&turned, column) == FF_WAITS_SOMETIMES &&
        !ff_profile_is_diff(&turned)) {
        bool *waiting = ff_waiting_nodes(&turned, column);
        ok = waiting || ff_fail_memory(err);
        if (ok)
            ff_palette_explain_waiting(palette, waiting);
        free(waiting);
    }
    palette->profile = p->profile;
    return ok;
}

/* The fills, and then the inks on them. */
static bool put_fills(struct ff_buf *out, const struct ff_payload *p,
                      const struct ff_palette *palette)
{
    ff_color *fills = ff_zeroed(p->frames.count, sizeof *fills);
    if (!fills)
        return false;
    for (size_t i = 0; i < p->frames.count; i++) {
        ff_frame_id id = p->frames.items[i].id;
        ff_payload_put(out, fills[i] = ff_palette_color(palette, id == FF_NONE ? 0 : id));
    }
    for (size_t i = 0; i < p->frames.count; i++)
        ff_payload_put(out, ff_ink_on(fills[i]));
    free(fills);
    return true;
}

/* The primary column, unless it waits and another does not. */
static ff_column_id plain_column(const struct ff_profile *profile)
{
    ff_column_id column = profile->primary;
    for (ff_column_id id = 0; id < profile->columns.count; id++)
        if (ff_column_waits(profile, column) && !ff_column_waits(profile, id))
            column = id;
    return column;
}

bool ff_payload_colors(struct ff_buf *out, struct ff_payload *p, bool dark, struct ff_error *err)
{
    enum ff_theme_name theme = dark ? FF_THEME_DARK : FF_THEME_LIGHT;
    const struct ff_profile *profile = p->profile;
    struct ff_palette *plain = &p->palettes[dark], telling = {0};
    struct ff_palette *by_column = ff_zeroed(profile->columns.count, sizeof *by_column);
    p->waiting_palettes[dark] = by_column;
    if (!by_column)
        return ff_fail_memory(err);
    for (ff_column_id id = 0; id < profile->columns.count; id++) {
        if (ff_column_waits(profile, id) && !palette_of_column(&by_column[id], p, id, theme, err))
            return false;
        if (by_column[id].tells_waiting)
            telling = by_column[id];
    }
    if (!palette_of_column(plain, p, plain_column(profile), theme, err))
        return false;
    bool ok = put_fills(out, p, plain);
    ff_payload_put(out, telling.tells_waiting);
    for (int waits = 0; ok && telling.tells_waiting && waits <= 1; waits++) {
        telling.off_cpu = waits;
        ok = put_fills(out, p, &telling);
    }
    return ok || ff_fail_memory(err);
}
