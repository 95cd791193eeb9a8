#include "render/color/theme.h"

static bool set_gradient(struct ff_theme *theme, const char *name)
{
    static const struct {
        const char *name;
        double chroma, hue;
    } tints[] = {{"yellow", 0.06, 100},
                 {"blue", 0.035, 270},
                 {"green", 0.045, 150},
                 {"grey", 0, 0},
                 {"gray", 0, 0}};
    for (size_t i = 0; i < FF_COUNT(tints); i++) {
        if (strcmp(name, tints[i].name) != 0)
            continue;
        theme->background = ff_oklch(theme->dark ? 0.2 : 0.985, tints[i].chroma / 5, tints[i].hue);
        theme->background_bottom =
            ff_oklch(theme->dark ? 0.28 : 0.94, tints[i].chroma, tints[i].hue);
        return true;
    }
    return false;
}

bool ff_theme_init(struct ff_theme *theme, const struct ff_draw_options *options)
{
    static const struct ff_theme light = {false,    0xffffff, 0xffffff, 0x1c1f26,
                                          0x626976, 0xdfe2e8, 0xdcdfe5};
    static const struct ff_theme dark = {true,     0x14161b, 0x14161b, 0xeceef2,
                                         0x9aa2b1, 0x2f343e, 0x3d434f};
    const char *name = options->bgcolors ? options->bgcolors : "";
    ff_color flat = 0;
    bool is_flat = ff_color_parse(ff_span_of(name), &flat);
    bool is_dark =
        options->theme ? options->theme == FF_THEME_DARK : is_flat && ff_ink_on(flat) == 0xffffff;
    *theme = is_dark ? dark : light;
    if (!is_flat)
        return !*name || set_gradient(theme, name);
    theme->background = theme->background_bottom = flat;
    if (ff_contrast(theme->muted, flat) < 4.5)
        theme->text = theme->muted = ff_ink_on(flat);
    theme->rule = ff_color_mix(flat, theme->text, 0.15);
    return true;
}
