#include "render/scene/fit.h"

#include <math.h>

#include "profile/kind.h"
#include "render/scene/backend.h"

/* Up to MIN_ROWS, boxes stay if they can be seen at all. A graph of SMALL_ROWS is never cut, nor is
 * any to save only a few rows. */
enum { MIN_ROWS = 24, SMALL_ROWS = 16, MIN_SAVING = 4, MIN_FITTED_ROWS = 5, FIRST_BAND_DEPTH = 2 };
/* Shares of the rows. Beyond the first, start-up and recursion are gathered although the graph
 * would just fit. Bands aim at the second, which is easier to read. */
#define CROWDED_SHARE 0.85
#define COMFORTABLE_SHARE 0.62
/* Start-up frames hold at least this share of the weight; other threads may have the rest. */
#define START_UP_SHARE 0.3

/* Which frames a band may take. Each rule takes more than the one before. */
static const struct rule {
    double min_share;  /* of the root's weight */
    double min_passed; /* the share of its weight that a frame hands to its heaviest callee */
    uint32_t min_length;
    bool takes_notable;
} rules[] = {
    {START_UP_SHARE, 0.95, 5, false},
    {0, 0.98, 4, false},
    {0, 0.9, 3, false},
    {0, 0.7, 3, false},
    {0, 0.5, 2, false},
    {0, 0, 2, true},
};

/* What is known of the box at the same index. */
struct place {
    uint32_t caller, heaviest; /* or FF_NONE; `heaviest` is a labelled callee */
    uint32_t reach;            /* how many labelled rows lie above it */
    bool labelled;
    bool recursive; /* one of its callers has its name */
};

struct fit {
    struct ff_scene *scene;
    struct ff_panel *panel;
    struct ff_box *boxes;
    struct place *places;
    uint32_t count;
    ff_value root;
};

uint32_t ff_rows_in(const struct ff_scene *scene, double height)
{
    return (uint32_t)fmin(fmax(height / scene->row_height, MIN_FITTED_ROWS), INT32_MAX);
}

static double width_of(const struct fit *fit, const struct ff_box *box)
{
    return (double)box->weight / (double)fit->panel->span * fit->panel->width;
}

static void find_callers(struct fit *fit)
{
    double least = FF_LABELLED_WIDTH * fit->scene->font_size / 12;
    for (uint32_t i = 0; i < fit->count; i++) {
        uint32_t caller = i - 1;
        while (caller != FF_NONE && fit->boxes[caller].depth >= fit->boxes[i].depth)
            caller = fit->places[caller].caller;
        fit->places[i] =
            (struct place){caller, FF_NONE, .labelled = width_of(fit, &fit->boxes[i]) >= least};
        fit->root += caller == FF_NONE ? fit->boxes[i].weight : 0;
    }
    for (uint32_t i = fit->count; i-- > 0;) {
        const struct place *place = &fit->places[i];
        if (!place->labelled || place->caller == FF_NONE)
            continue;
        struct place *caller = &fit->places[place->caller];
        caller->reach = FF_MAX(caller->reach, place->reach + 1);
        if (caller->heaviest == FF_NONE ||
            fit->boxes[i].weight >= fit->boxes[caller->heaviest].weight)
            caller->heaviest = i;
    }
}

static bool find_recursion(struct fit *fit)
{
    struct ff_strtab names = {0};
    FF_ARRAY(uint32_t) path = {0}; /* the name at each depth */
    uint32_t *uses = ff_zeroed(fit->count, sizeof *uses);
    bool ok = uses != NULL;
    for (uint32_t i = 0; ok && i < fit->count; i++) {
        if (!fit->places[i].labelled)
            continue;
        while (path.count > fit->boxes[i].depth)
            uses[path.items[--path.count]]--;
        uint32_t name = ff_strtab_intern(&names, fit->boxes[i].name);
        ok = name != FF_NONE && FF_PUSH(path, name);
        fit->places[i].recursive = ok && uses[name]++;
    }
    free(uses);
    free(path.items);
    ff_strtab_free(&names);
    return ok;
}

static bool may_gather(const struct fit *fit, const struct rule *rule, uint32_t i)
{
    const struct place *place = &fit->places[i];
    const struct ff_box *box = &fit->boxes[i];
    if (place->heaviest == FF_NONE || (box->style & FF_NOTABLE && !rule->takes_notable))
        return false;
    return place->recursive ||
           ((double)box->weight >= rule->min_share * (double)fit->root &&
            (double)fit->boxes[place->heaviest].weight >= rule->min_passed * (double)box->weight);
}

/* How many frames a band from `first` on should take, for the labels above it to end by `target`.
 * It stops once that is reached, except in the middle of a recursion. */
static uint32_t run_length(const struct fit *fit, const struct rule *rule, uint32_t first,
                           uint32_t target)
{
    uint32_t length = 0, row = fit->boxes[first].row;
    for (uint32_t i = first; may_gather(fit, rule, i); i = fit->places[i].heaviest) {
        bool needed = row + !!length + fit->places[i].reach >= target;
        if (!needed && (!length || (length >= rule->min_length && !fit->places[i].recursive)))
            break;
        length++;
    }
    return length >= rule->min_length ? length : 0;
}

/* Gives each box its row and band under `rule`, or under none. Returns the labelled rows. */
static uint32_t arrange(struct fit *fit, const struct rule *rule, uint32_t target)
{
    uint32_t rows = 0, bands = 0;
    for (uint32_t i = 0; i < fit->count; i++)
        fit->boxes[i].band = 0;
    for (uint32_t i = 0; i < fit->count; i++) {
        struct ff_box *box = &fit->boxes[i];
        uint32_t caller = fit->places[i].caller;
        box->row = caller == FF_NONE ? 0 : fit->boxes[caller].row + !box->band;
        if (!fit->places[i].labelled)
            continue;
        rows = FF_MAX(rows, box->row + 1);
        uint32_t length = rule && !box->band && box->depth >= FIRST_BAND_DEPTH
                              ? run_length(fit, rule, i, target)
                              : 0;
        bands += length != 0;
        for (uint32_t member = i; length--; member = fit->places[member].heaviest)
            fit->boxes[member].band = bands;
    }
    return rows;
}

/* What a band stands for. */
struct run {
    const struct ff_box *first, *last;
    uint32_t length;
    const char *kind;
};

static struct run run_from(const struct fit *fit, uint32_t first)
{
    struct run run = {&fit->boxes[first], &fit->boxes[first], 0, ""};
    uint32_t recursive = 0;
    for (uint32_t i = first; fit->boxes[i].band == run.first->band; i = fit->places[i].heaviest) {
        run.last = &fit->boxes[i];
        run.length++;
        recursive += fit->places[i].recursive;
    }
    if (run.first->depth == FIRST_BAND_DEPTH &&
        (double)run.last->weight >= START_UP_SHARE * (double)fit->root &&
        recursive * 4 < run.length * 3)
        run.kind = "start-up ";
    else if (recursive * 4 >= run.length * 3)
        run.kind = "recursive ";
    return run;
}

static void add_count(struct ff_buf *text, uint32_t count, const char *kind)
{
    ff_buf_grouped(text, ff_value_of(count));
    ff_buf_printf(text, " %sframes", kind);
}

/* "14 start-up frames: _start → main", or as much of that as fits in `room` ems. */
static void word_band(const struct fit *fit, struct run run, double room, struct ff_buf *text)
{
    enum { MIN_NAME_ROOM = 6 };
    struct ff_font font;
    struct ff_buf name = {0};
    struct ff_neighbours ends = {0};
    ff_neighbours_add(&ends, ff_without_suffix(run.first->name));
    ff_neighbours_add(&ends, ff_without_suffix(run.last->name));
    ff_font_estimate(&font, fit->scene->options);
    text->len = 0;
    add_count(text, run.length, run.kind);
    double left = room - ff_text_width(&font, ff_buf_view(text));
    int names = ff_span_equal(run.first->name, run.last->name) ? 1 : 2;
    left -= ff_text_width(&font, names == 1 ? FF_SPAN(": ") : FF_SPAN(":  \u2192 "));
    for (int i = 0; i < names && left >= MIN_NAME_ROOM * (names - i); i++) {
        ff_fit_label(&font, &ends, (i ? run.last : run.first)->name, left / (names - i), &name);
        ff_buf_text(text, i ? " \u2192 " : ": ");
        ff_buf_span(text, ff_buf_view(&name));
        left -= ff_text_width(&font, ff_buf_view(&name));
    }
    if (ff_text_width(&font, ff_buf_view(text)) > room) {
        text->len = 0;
        add_count(text, run.length, "");
    }
    if (ff_text_width(&font, ff_buf_view(text)) > room) {
        text->len = 0;
        ff_buf_printf(text, "+%u", run.length);
    }
    text->failed |= name.failed;
    ff_neighbours_free(&ends);
    ff_buf_free(&name);
}

static void add_band(struct fit *fit, uint32_t first, struct ff_buf *text)
{
    enum { HOVER_ROOM = 80 };
    struct ff_scene *scene = fit->scene;
    struct run run = run_from(fit, first);
    struct ff_box band = *run.first;
    band.style = FF_BAND;
    band.state = band.state == FF_BOX_DRAWN ? FF_BOX_DRAWN : FF_BOX_HIDDEN;
    band.fill = ff_color_mix(band.fill, scene->theme.background, 0.6);
    word_band(fit, run, (width_of(fit, &band) - 2 * FF_LABEL_INSET - 1) / scene->font_size, text);
    band.name = ff_span_of(ff_scene_keep(scene, ff_buf_view(text)));
    word_band(fit, run, HOVER_ROOM, text);
    ff_buf_text(text, "\nClick to open");
    band.hover = ff_scene_keep(scene, ff_buf_view(text));
    scene->failed |= text->failed || !FF_PUSH(fit->panel->bands, band);
}

static uint32_t rows_to_keep(const struct fit *fit, uint32_t labelled, uint32_t max_rows)
{
    uint32_t all = 0, kept = labelled + FF_SPARE_ROWS;
    for (uint32_t i = 0; i < fit->count; i++) {
        const struct ff_box *box = &fit->boxes[i];
        all = FF_MAX(all, box->row + 1);
        if (box->row + FF_SPARE_ROWS < MIN_ROWS && width_of(fit, box) >= FF_THIN_BOX)
            kept = FF_MAX(kept, box->row + 1 + FF_SPARE_ROWS);
        kept = box->style & FF_NOTABLE ? FF_MAX(kept, box->row + 1) : kept;
    }
    /* The marks take a row. */
    return all <= max_rows && all <= FF_MAX(kept + MIN_SAVING, SMALL_ROWS)
               ? all
               : FF_MIN(kept, max_rows - 1);
}

static void cut(struct fit *fit, uint32_t kept)
{
    struct ff_panel *panel = fit->panel;
    struct ff_buf text = {0};
    panel->rows = panel->kept_rows = kept;
    panel->bands.count = 0;
    for (uint32_t i = 0; i < fit->count; i++) {
        struct ff_box *box = &fit->boxes[i];
        uint32_t caller = fit->places[i].caller;
        bool follows = box->band && fit->boxes[caller].band == box->band;
        box->state = box->row < kept ? FF_BOX_DRAWN : FF_BOX_HIDDEN;
        if (box->row == kept && !follows) {
            box->state = FF_BOX_CUT;
            panel->rows = kept + 1;
        }
        box->row = FF_MIN(box->row, kept);
        if (box->band && !follows)
            add_band(fit, i, &text);
        if (box->band && box->state == FF_BOX_DRAWN)
            box->state = FF_BOX_GATHERED;
    }
    panel->fitted = panel->bands.count || panel->rows > kept;
    ff_buf_free(&text);
}

void ff_panel_fit(struct ff_scene *scene, struct ff_panel *panel, uint32_t max_rows)
{
    if (scene->options->full_height || !panel->boxes.count ||
        (!panel->fitted && panel->rows <= FF_MIN(max_rows, SMALL_ROWS)))
        return;
    struct fit fit = {scene, panel, panel->boxes.items,
                      ff_zeroed(panel->boxes.count, sizeof *fit.places),
                      .count = (uint32_t)panel->boxes.count};
    if (!fit.places) {
        scene->failed = true;
        return;
    }
    find_callers(&fit);
    uint32_t labelled = arrange(&fit, NULL, 0);
    uint32_t crowded = FF_MAX((uint32_t)(max_rows * CROWDED_SHARE), FF_MIN(max_rows, MIN_ROWS));
    scene->failed |= labelled >= crowded && !find_recursion(&fit);
    /* Few rows leave none to give up for comfort. */
    uint32_t target =
        FF_MAX((uint32_t)(max_rows * COMFORTABLE_SHARE), FF_MIN(max_rows - 1, MIN_ROWS));
    for (size_t i = 0; labelled >= (i ? max_rows : crowded) && i < FF_COUNT(rules); i++)
        labelled = arrange(&fit, &rules[i], target);
    cut(&fit, rows_to_keep(&fit, labelled, max_rows));
    free(fit.places);
}

void ff_panel_collapse(struct ff_panel *panel, uint32_t rows)
{
    panel->rows = panel->kept_rows = rows;
    panel->bands.count = 0;
    panel->fitted = true;
    for (size_t i = 0; i < panel->boxes.count; i++) {
        struct ff_box *box = &panel->boxes.items[i];
        box->state = box->depth < rows ? FF_BOX_DRAWN : FF_BOX_HIDDEN;
        box->row = box->band = 0;
    }
}

/* Returns where the next one may start. */
static double add_key(struct ff_scene *scene, double x, double middle, unsigned style,
                      const char *text)
{
    double size = fmax(scene->font_size - 1, 10), swatch = style == FF_BAND ? 18 : 4;
    struct ff_mark patch = {FF_MARK_RECT, x,           round(middle - 5),
                            swatch,       10,          scene->theme.background,
                            style,        .radius = 2, .pin = FF_PIN_LEFT};
    for (int dash = 0; !style && dash < FF_CUT_DASHES; dash++)
        ff_scene_mark(scene, (struct ff_mark){FF_MARK_RECT, x, patch.y + dash * 4, swatch, 2,
                                              scene->theme.muted, .pin = FF_PIN_LEFT});
    if (style)
        ff_scene_mark(scene, patch);
    x += swatch + 6;
    if (x < scene->width)
        ff_scene_mark(scene, (struct ff_mark){FF_MARK_TEXT, x, middle, scene->width - x, 0,
                                              scene->theme.muted, .text = text, .size = size,
                                              .pin = FF_PIN_LEFT});
    return ceil(x + ff_scene_text_width(scene, text, size) + 18);
}

void ff_add_fit_key(struct ff_scene *scene, double y)
{
    uint32_t deepest = 0;
    bool has_cuts = false, has_bands = false;
    for (const struct ff_panel *panel = scene->panels; panel; panel = panel->next) {
        bool is_cut = panel->fitted && panel->rows > panel->kept_rows;
        has_cuts |= is_cut;
        has_bands |= panel->bands.count != 0;
        for (size_t i = 0; is_cut && i < panel->boxes.count; i++)
            deepest = FF_MAX(deepest, panel->boxes.items[i].depth + scene->timed);
    }
    double x = 0, middle = y + FF_KEY_HEIGHT - 8;
    if (has_cuts) {
        struct ff_buf text = {0};
        ff_buf_text(&text, "cut: the stacks go on, up to ");
        add_count(&text, deepest, "");
        ff_buf_text(&text, " deep");
        x = add_key(scene, x, middle, 0, ff_buf_string(&text));
        scene->failed |= text.failed;
        ff_buf_free(&text);
    }
    if (has_bands)
        add_key(scene, x, middle, FF_BAND, "a run of frames, gathered into one row");
}
