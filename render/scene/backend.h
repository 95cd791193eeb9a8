/* What the SVG and cairo writers are given, and the geometry that they share. */
#ifndef FF_RENDER_SCENE_BACKEND_H
#define FF_RENDER_SCENE_BACKEND_H

#include "render/scene/label.h"
#include "render/scene/scene.h"

#define FF_MARGIN 16
#define FF_LABEL_INSET 4
#define FF_HATCH_PERIOD 6
#define FF_HATCH_OPACITY 0.3
#define FF_BAND_OPACITY 0.55 /* of its outline */
/* A narrower box has no rounded corners, no gap after it and no label. */
#define FF_THIN_BOX 3
#define FF_MATCH_COLOR 0xe28af5
#define FF_MATCH_MARK_COLOR 0xc026d3
#define FF_CUT_DASHES 3
#define FF_KEY_HEIGHT 26
#define FF_TITLE_SCALE 1.5
#define FF_FONTS "Inter,Segoe UI,Roboto,Helvetica Neue,DejaVu Sans,sans-serif"

/* A scene with its header. The body starts at (FF_MARGIN, top). */
struct ff_page {
    struct ff_scene *scene;
    double width, height, top;
    /* The scene's marks from this one on are the header's, and count from (FF_MARGIN, 0). */
    size_t header;
    void *fonts; /* for the cairo module, from its load_fonts() */
};

struct ff_rect {
    double x, y, width, height;
};

/* Adds the header's marks to the scene. */
struct ff_page ff_page_compose(struct ff_scene *scene);
/* Where a box is drawn in the body. Wide boxes are aligned to the pixels of a picture that has
 * `density` of them for each of the scene's. */
struct ff_rect ff_box_rect(const struct ff_scene *scene, const struct ff_panel *panel,
                           const struct ff_box *box, double density);
/* One of the dashes that mark a box as cut. */
struct ff_rect ff_cut_dash(const struct ff_panel *panel, struct ff_rect box, int dash);
/* The ems that a label has in a box; 0 if it has none. */
double ff_label_room(struct ff_rect rect, double font_size);
/* Adds the labels of a time axis above `y` or, if `grid`, its lines from the top down to `y`. */
void ff_add_time_axis(struct ff_scene *scene, double y, bool grid);

/* How far below a text's middle its baseline lies. */
static inline double ff_baseline(double size)
{
    return size * 0.36;
}

bool ff_write_svg(const struct ff_page *page, const struct ff_write *write);

/* The table of the cairo module. */
struct ff_cairo_api {
    void *(*load_fonts)(const struct ff_draw_options *options);
    void (*free_fonts)(void *fonts);
    bool (*write_png)(const struct ff_page *page, const struct ff_write *write);
    bool (*write_pdf)(const struct ff_page *page, const struct ff_write *write);
};

/* Gives the scene a loader: that of its options, or a new one. See cairo_loader.h. */
void ff_cairo_start_loading(struct ff_scene *scene, const struct ff_write *write);
bool ff_write_with_cairo(struct ff_page *page, const struct ff_write *write);
void ff_cairo_release(struct ff_scene *scene);

#endif
