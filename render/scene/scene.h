/* A picture as a list of things to draw, which SVG, PNG and PDF all show alike:
 *
 *     struct ff_scene scene;
 *     bool ok = ff_scene_init(&scene, write, "Flame Graph");
 *     struct ff_panel *panel = ok ? ff_scene_panel(&scene, 0, 0, scene.width, total) : NULL;
 *     ok = panel && ff_layout(&scene, panel, profile, &view, costs, paint, context) &&
 *          ff_scene_write(&scene, write);
 *     ff_scene_free(&scene);
 *
 * Lengths are in pixels, from the top left of the body: `width` wide, and as tall as what is put in
 * it. Margins, the header and the legend are added around it. In a browser, a scene that has panels
 * is stretched sideways to fill the window.
 *
 * Texts may hold any bytes and are copied. The functions that add do not fail one by one: running
 * out of memory is remembered, and ff_scene_write() reports it. */
#ifndef FF_RENDER_SCENE_SCENE_H
#define FF_RENDER_SCENE_SCENE_H

#include "profile/view.h"
#include "profile/writer.h"
#include "render/color/theme.h"

/* Bits of a style. Hatching and outlines are drawn in the ink of the fill. */
enum {
    FF_HATCHED = 1,
    FF_OUTLINED = 2,
    FF_BOLD = 4,
    FF_BAND = 8,        /* it stands for several frames: a dashed outline, and a label in prose */
    FF_UNLABELLED = 16, /* its panel's tag names it */
    FF_NOTABLE = 32,    /* ff_panel_fit() keeps it in sight if it can */
    FF_MATCHED = 64,    /* by --highlight */
};

enum ff_align { FF_ALIGN_LEFT, FF_ALIGN_CENTER, FF_ALIGN_RIGHT };
enum ff_mark_type { FF_MARK_RECT, FF_MARK_LINE, FF_MARK_TEXT };

/* Marks are drawn in order, under the panels. */
struct ff_mark {
    enum ff_mark_type type;
    /* A line runs from (x, y) to (x + width, y + height). A text has its vertical middle at y, and
     * is shortened to `width` unless that is 0. */
    double x, y, width, height;
    ff_color color;
    unsigned style;
    const char *text; /* what a text says; a rectangle's hover text, or NULL */
    enum ff_align align;
    double size; /* of a text; 0 is the scene's font_size */
    /* The rest is for the header and the time axis. */
    double radius;
    enum { FF_PIN_NONE, FF_PIN_LEFT, FF_PIN_RIGHT, FF_PIN_TIME } pin;
};

enum ff_box_state {
    FF_BOX_DRAWN,
    FF_BOX_GATHERED, /* its band is drawn instead */
    FF_BOX_CUT,      /* the mark of a cut is drawn instead */
    FF_BOX_HIDDEN,
};

struct ff_box {
    /* Not copied: it must outlive the scene. A kind suffix such as `_[k]` is not shown. */
    struct ff_span name;
    ff_value offset, weight, self; /* in the units of the panel's span */
    uint32_t depth;                /* 0 is the root's row */
    ff_color fill;
    unsigned style;
    /* Shown after the name. The first line sums up, as in "1.2 s, 12.5%"; each further line is
     * "Key: value". From ff_scene_keep(), or NULL. */
    const char *hover;
    uint32_t node; /* of the view, if ff_layout() made the box */

    /* Where it is drawn. ff_panel_add() sets these, and fit.h changes them. */
    uint32_t row;
    uint32_t band; /* 1 + its band's place in the panel, or 0 */
    enum ff_box_state state;
};

/* One flame graph. Zooming into a box also zooms each other panel that has the same stack, so that
 * their scales keep their ratio, and dims the rest. */
struct ff_panel {
    double x, y, width;
    ff_value span; /* the weight that `width` stands for */
    bool inverted; /* the root's row is at the top; starts as --inverted says */
    uint32_t rows;
    FF_ARRAY(struct ff_box) boxes; /* callers before callees, and left before right in a row */

    /* If set, appends the hover text of a box that has none. Only SVG asks, on several threads. */
    void (*describe)(const void *context, const struct ff_box *box, struct ff_buf *hover);
    const void *context;

    bool fitted;        /* some boxes are not drawn */
    uint32_t kept_rows; /* then, the rows that hold boxes; one more may hold the marks of cuts */
    FF_ARRAY(struct ff_box) bands;
    struct ff_mark tag; /* a text that follows the root's row in a zoom, if its `text` is set */
    struct ff_panel *next;
};

struct ff_legend_item {
    /* One colour is a swatch with `label` after it. More are a ramp from `label` to `end_label`. */
    const ff_color *colors;
    size_t color_count;
    unsigned style;
    const char *label, *end_label;
};

struct ff_scene {
    const struct ff_draw_options *options;
    struct ff_theme theme;
    double width, row_height, font_size;
    const char *title, *subtitle; /* from the options; they may be replaced */
    /* Lines of small print under the title, for totals and units. Separate them with '\n'. */
    struct ff_buf summary;
    const char *highlight;    /* a line that says what is highlighted, or NULL */
    const char *legend_title; /* or NULL; not copied */
    /* For programs that read an SVG back: what the boxes are ("flame", "chart", "diff"), and the
     * column's event and unit. Each may be NULL. They are not copied. */
    const char *content, *event, *unit;
    const char *plain_unit; /* what to call weights that have no unit; may be empty */
    /* Offsets are nanoseconds on an axis that all panels share, and zoom along together. */
    bool timed;
    ff_value origin; /* the time that the axis gives to offset 0 */

    FF_ARRAY(struct ff_mark) marks;
    FF_ARRAY(struct ff_legend_item) legend;
    struct ff_panel *panels, *last_panel;
    struct ff_arena arena;
    struct ff_cairo_loader *loader;
    struct ff_error *err;
    bool failed;
};

/* `title` serves unless --title is given. Call ff_scene_free() even after a failure. */
bool ff_scene_init(struct ff_scene *scene, const struct ff_write *write, const char *title);
void ff_scene_free(struct ff_scene *scene);
/* As svg, png or pdf, by write->format. */
bool ff_scene_write(struct ff_scene *scene, const struct ff_write *write);

/* A copy that lives as long as the scene, with any NUL replaced. Never NULL. */
const char *ff_scene_keep(struct ff_scene *scene, struct ff_span text);
void ff_scene_mark(struct ff_scene *scene, struct ff_mark mark);
void ff_scene_swatch(struct ff_scene *scene, ff_color color, unsigned style, const char *label);
/* `colors` are drawn as steps, from left to right, between the two labels. */
void ff_scene_ramp(struct ff_scene *scene, const ff_color *colors, size_t count, const char *low,
                   const char *high);
/* An upper estimate, whatever the font. */
double ff_scene_text_width(const struct ff_scene *scene, const char *text, double size);

/* An empty panel, which never moves; NULL if memory ran out. Its place may be changed later. */
struct ff_panel *ff_scene_panel(struct ff_scene *scene, double x, double y, double width,
                                ff_value span);
void ff_panel_add(struct ff_scene *scene, struct ff_panel *panel, struct ff_box box);
/* The weight under which --minwidth leaves a box out of a panel of that span and width: the
 * `min_size` for ff_view_build(). */
double ff_min_size(const struct ff_scene *scene, ff_value span, double width);

static inline double ff_panel_height(const struct ff_scene *scene, const struct ff_panel *panel)
{
    return panel->rows * scene->row_height;
}

/* Sets the fill and style of the box for view node `node`, and writes its hover text into the empty
 * buffer `hover`. The other fields are set already, and may be changed. */
typedef void ff_paint(void *context, uint32_t node, struct ff_box *box, struct ff_buf *hover);

/* Fills a panel with a box for each node of `view`, as wide as the `total` of its entry in `costs`,
 * in the order that --sort asks for. Nodes of no width or under --minwidth are left out, with their
 * callees. The root is named "all". False if memory ran out, with the scene's error set. */
bool ff_layout(struct ff_scene *scene, struct ff_panel *panel, const struct ff_profile *profile,
               const struct ff_view *view, const struct ff_cost *costs, ff_paint *paint,
               void *context);

/* A weight for people, following --countname and --factor: "1.25 s", "1,234 samples". `unit` is
 * the column's; an unknown one is `plain_unit`. */
void ff_scene_quantity(const struct ff_scene *scene, struct ff_buf *buf, ff_value weight,
                       const char *unit);

#endif
