/* The time axis of a flame chart. svg/viewer/draw.js redraws it after a zoom. */
#include <math.h>

#include "render/scene/backend.h"

/* The least of 1, 2, 5, 10, 20 and so on that reaches `least`. */
static double round_step(double least)
{
    double power = pow(10, floor(log10(fmax(least, 1))));
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

void ff_add_time_axis(struct ff_scene *scene, double y, bool grid)
{
    static const char *const units[] = {" ns", " \u00b5s", " ms", " s"};
    double span = scene->panels ? ff_value_to_double(scene->panels->span) : 0;
    double size = fmax(scene->font_size, 11), step = round_step(span * 7 * size / scene->width);
    double from = ff_value_to_double(scene->origin), to = from + span;
    int unit = to >= 1e9 ? 3 : to >= 1e6 ? 2 : to >= 1e3;
    struct ff_buf label = {0};
    for (uint64_t tick = (uint64_t)ceil(from / step); (double)tick * step < to; tick++) {
        double time = (double)tick * step;
        double x = floor((time - from) / span * scene->width) + 0.5, reach = grid ? y : size + 2;
        ff_scene_mark(scene, (struct ff_mark){FF_MARK_LINE, x, y - reach, 0, reach,
                                              scene->theme.rule, .pin = FF_PIN_TIME});
        label.len = 0;
        ff_buf_value(&label, ff_value_from_double(time / pow(1000, unit)));
        ff_buf_text(&label, units[unit]);
        const char *text = ff_buf_string(&label);
        if (!grid && x + 4 + ff_scene_text_width(scene, text, size - 1) <= scene->width)
            ff_scene_mark(scene, (struct ff_mark){FF_MARK_TEXT, x + 4, y - size * 0.75,
                                                  .color = scene->theme.muted, .text = text,
                                                  .size = size - 1, .pin = FF_PIN_TIME});
    }
    scene->failed |= label.failed;
    ff_buf_free(&label);
}
