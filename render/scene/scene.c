#include "render/scene/scene.h"
#include "analysis/sample_weight.h"

#include <math.h>

#include "render/scene/backend.h"

bool ff_scene_init(struct ff_scene *scene, const struct ff_write *write, const char *title)
{
    const struct ff_draw_options *options = write->options.draw;
    double font_size = ff_draw_font_size(options);
    *scene = (struct ff_scene){
        .options = options,
        .width = (options->width ? (double)options->width : 1200) - 2 * FF_MARGIN,
        .row_height = options->height ? (double)options->height : ceil(font_size * 1.5),
        .font_size = font_size,
        .title = options->title && *options->title ? options->title : title,
        .subtitle = options->subtitle,
        .plain_unit = ff_plain_unit(write->profile, write->options.diff),
        .err = write->err,
    };
    if (!ff_draw_check(options, write->err) || !ff_theme_init(&scene->theme, options))
        return false;
    if (strcmp(write->format, "png") == 0 || strcmp(write->format, "pdf") == 0)
        ff_cairo_start_loading(scene, write);
    return true;
}

void ff_scene_free(struct ff_scene *scene)
{
    ff_cairo_release(scene);
    for (struct ff_panel *panel = scene->panels; panel; panel = panel->next) {
        free(panel->boxes.items);
        free(panel->bands.items);
    }
    free(scene->marks.items);
    free(scene->legend.items);
    ff_buf_free(&scene->summary);
    ff_arena_free(&scene->arena);
    *scene = (struct ff_scene){0};
}

const char *ff_scene_keep(struct ff_scene *scene, struct ff_span text)
{
    char *copy = ff_arena_copy(&scene->arena, text);
    scene->failed |= !copy;
    for (char *nul = copy; nul && (nul = memchr(nul, 0, text.len - (size_t)(nul - copy)));)
        *nul = ' ';
    return copy ? copy : "";
}

static const char *keep_text(struct ff_scene *scene, const char *text)
{
    return text ? ff_scene_keep(scene, ff_span_of(text)) : NULL;
}

double ff_scene_text_width(const struct ff_scene *scene, const char *text, double size)
{
    struct ff_font font;
    ff_font_estimate(&font, scene->options);
    return ff_text_width(&font, ff_span_of(text)) * (size ? size : scene->font_size);
}

static const char *keep_fitted(struct ff_scene *scene, const struct ff_mark *mark)
{
    struct ff_font font;
    ff_font_estimate(&font, scene->options);
    struct ff_buf fitted = {0};
    double em = mark->size * (mark->style & FF_BOLD ? 1.15 : 1);
    ff_fit_text(&font, ff_span_of(mark->text), mark->width / em, &fitted);
    const char *text = ff_scene_keep(scene, ff_buf_view(&fitted));
    scene->failed |= fitted.failed;
    ff_buf_free(&fitted);
    return text;
}

void ff_scene_mark(struct ff_scene *scene, struct ff_mark mark)
{
    bool is_text = mark.type == FF_MARK_TEXT;
    if (is_text && !mark.text)
        return;
    mark.size = mark.size ? mark.size : scene->font_size;
    mark.text = is_text && mark.width ? keep_fitted(scene, &mark) : keep_text(scene, mark.text);
    scene->failed |= !FF_PUSH(scene->marks, mark);
}

static void add_legend_item(struct ff_scene *scene, struct ff_legend_item item)
{
    size_t size = item.color_count * sizeof *item.colors;
    ff_color *copy = ff_arena_alloc(&scene->arena, size);
    item.colors = copy ? memcpy(copy, item.colors, size) : NULL;
    item.label = keep_text(scene, item.label ? item.label : "");
    item.end_label = keep_text(scene, item.end_label ? item.end_label : "");
    scene->failed |= !copy || !FF_PUSH(scene->legend, item);
}

void ff_scene_swatch(struct ff_scene *scene, ff_color color, unsigned style, const char *label)
{
    add_legend_item(scene, (struct ff_legend_item){&color, 1, style, label, NULL});
}

void ff_scene_ramp(struct ff_scene *scene, const ff_color *colors, size_t count, const char *low,
                   const char *high)
{
    if (count)
        add_legend_item(scene, (struct ff_legend_item){colors, count, 0, low, high});
}

struct ff_panel *ff_scene_panel(struct ff_scene *scene, double x, double y, double width,
                                ff_value span)
{
    struct ff_panel *panel = ff_arena_alloc(&scene->arena, sizeof *panel);
    if (!panel) {
        scene->failed = !ff_fail_memory(scene->err);
        return NULL;
    }
    *panel = (struct ff_panel){x, y, width, span, .inverted = scene->options->inverted};
    *(scene->last_panel ? &scene->last_panel->next : &scene->panels) = panel;
    scene->last_panel = panel;
    return panel;
}

void ff_panel_add(struct ff_scene *scene, struct ff_panel *panel, struct ff_box box)
{
    box.row = box.depth;
    panel->rows = FF_MAX(panel->rows, box.depth + 1);
    scene->failed |= !FF_PUSH(panel->boxes, box);
}

double ff_min_size(const struct ff_scene *scene, ff_value span, double width)
{
    /* A box of exactly the least width stays, however the product was rounded. */
    return ff_value_to_double(span) * ff_draw_min_share(scene->options, width) * (1 - 1e-12);
}

void ff_scene_quantity(const struct ff_scene *scene, struct ff_buf *buf, ff_value weight,
                       const char *unit)
{
    const struct ff_draw_options *options = scene->options;
    if (options->factor.given) {
        ff_value size = ff_value_scale(weight < 0 ? -weight : weight,
                                       ff_value_from_double(options->factor.value), FF_VALUE_ONE);
        weight = weight < 0 ? -size : size;
    }
    if (!options->countname) {
        ff_buf_quantity(buf, weight, *unit ? unit : scene->plain_unit);
        return;
    }
    ff_buf_grouped(buf, weight);
    if (*options->countname)
        ff_buf_byte(buf, ' ');
    ff_buf_text(buf, options->countname);
}
