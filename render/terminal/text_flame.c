/* A flame graph as lines of text, which `render` prints on a terminal. */
#include "base/terminal.h"
#include "render/terminal/flame_tree.h"

enum {
    DEFAULT_COLUMNS = 100,
    MAX_COLUMNS = 2000,
    MIN_ROWS = 18,
    DEFAULT_ROWS = 60,
    OTHER_ROWS = 6
};
enum { HEADER_ROWS = 2, LABELLED_COLUMNS = 4, MIN_FOLDED_ROWS = 2 };

struct level {
    size_t first, count; /* of its boxes */
    int change;          /* the columns in which it differs from the level after it */
    int row;             /* counted from the root, or -1 if it is left out */
};

struct picture {
    struct ff_flame_tree tree;
    ff_text_boxes boxes;
    FF_ARRAY(struct level) levels;
    int rows;
    size_t folded, cut;
    struct ff_grid grid;
    struct ff_buf text;
};

/* The width that a level's boxes lose to self cost, or to all but their widest callee. */
static void measure_changes(struct picture *p)
{
    const struct ff_text_box *boxes = p->boxes.items;
    for (size_t depth = 0, callee = 1; depth < p->levels.count; depth++) {
        struct level *level = &p->levels.items[depth];
        for (size_t i = level->first; i < level->first + level->count; i++) {
            int widest = 0, width = boxes[i].strip.right - boxes[i].strip.left;
            for (; callee < p->boxes.count &&
                   ff_flame_node(&p->tree, boxes[callee].node)->parent == boxes[i].node;
                 callee++)
                widest = FF_MAX(widest, boxes[callee].strip.right - boxes[callee].strip.left);
            level->change += width >= LABELLED_COLUMNS ? width - widest : 0;
        }
    }
}

static bool find_levels(struct picture *p)
{
    for (size_t i = 0; i < p->boxes.count; i++) {
        if ((size_t)p->boxes.items[i].strip.row == p->levels.count &&
            !FF_PUSH(p->levels, (struct level){.first = i}))
            return false;
        p->levels.items[p->levels.count - 1].count++;
    }
    measure_changes(p);
    return true;
}

/* Folds each run of levels that change by less than `least` into one row, and returns the rows. */
static int assign_rows(struct picture *p, int least)
{
    struct level *levels = p->levels.items;
    int rows = 0;
    p->folded = 0;
    for (size_t depth = 0, end; depth < p->levels.count; depth = end) {
        for (end = depth; end && end < p->levels.count && levels[end].change < least;)
            levels[end++].row = -1;
        if (end - depth >= MIN_FOLDED_ROWS) {
            p->folded += end - depth;
        } else {
            levels[depth].row = rows;
            end = depth + 1;
        }
        rows++;
    }
    return rows;
}

/* Drops the tips that are too narrow to label, then the levels at which least happens. */
static void fit(struct picture *p, int room)
{
    size_t all = p->levels.count;
    while (p->levels.count > (size_t)room && !p->levels.items[p->levels.count - 1].change)
        p->levels.count--;
    p->rows = assign_rows(p, 0);
    int least = 0;
    while (p->rows > room)
        p->rows = assign_rows(p, ++least);
    /* Rows that are left over go to the folded levels that change most. */
    for (int change = least - 1; change > 0; change--) {
        for (size_t depth = 0; p->rows < room && depth < p->levels.count; depth++) {
            if (p->levels.items[depth].change != change)
                continue;
            p->levels.items[depth].change = least;
            if (assign_rows(p, least) > room)
                p->levels.items[depth].change = change;
            p->rows = assign_rows(p, least);
        }
    }
    p->cut = all - p->levels.count;
}

static void write_line(struct picture *p, int row, uint8_t flags)
{
    struct ff_strip strip = ff_whole_row(&p->grid, row);
    ff_grid_write(&p->grid, &strip, ff_buf_view(&p->text), (struct ff_pen){.flags = flags});
    p->text.len = 0;
}

static int place_of(const struct picture *p, int row)
{
    return HEADER_ROWS + (p->tree.options.draw->inverted ? row : p->rows - 1 - row);
}

static void draw_levels(struct picture *p)
{
    size_t kept = 0, run = 0;
    for (size_t depth = 0, row = 0; depth < p->levels.count; depth++) {
        const struct level *level = &p->levels.items[depth];
        run = level->row < 0 ? run + 1 : 0;
        row += run <= 1;
        if (run && (depth + 1 == p->levels.count || level[1].row >= 0)) {
            ff_buf_printf(&p->text, " \u22ee %zu levels", run);
            write_line(p, place_of(p, (int)row - 1), FF_DIM);
        }
        for (size_t i = level->first; !run && i < level->first + level->count; i++) {
            p->boxes.items[kept] = p->boxes.items[i];
            p->boxes.items[kept++].strip.row = place_of(p, level->row);
        }
    }
    p->boxes.count = kept;
    ff_flame_draw(&p->grid, &p->tree, &p->boxes, 0, 0, p->grid.rows, FF_NONE);
}

static void draw(struct picture *p)
{
    const struct ff_draw_options *options = p->tree.options.draw;
    ff_word_flame_title(&p->text, &p->tree);
    write_line(p, 0, FF_BOLD);
    ff_word_flame_total(&p->text, &p->tree);
    if (options->subtitle)
        ff_buf_printf(&p->text, " \u00b7 %s", options->subtitle);
    if (options->highlight) {
        ff_buf_printf(&p->text, " \u00b7 %s ", options->highlight);
        ff_word_flame_matches(&p->text, &p->tree);
    }
    write_line(p, 1, 0);
    draw_levels(p);
    int row = HEADER_ROWS + p->rows;
    if (p->tree.is_diff || (p->grid.color && p->tree.palette.key_count))
        ff_flame_draw_legend(&p->grid, &p->tree, ff_whole_row(&p->grid, row++));
    if (p->folded + p->cut)
        ff_buf_printf(&p->text, "--full-height adds %zu level%s. ", p->folded + p->cut,
                      ff_plural(p->folded + p->cut));
    ff_buf_text(&p->text, "`flamefold view` zooms; -o FILE.svg draws.");
    write_line(p, row++, FF_DIM);
    p->grid.rows = row;
}

static bool highlight(struct picture *p, const struct ff_write *write)
{
    const char *text = write->options.draw->highlight;
    if (!text)
        return true;
    struct ff_regex *pattern =
        ff_regex_new(ff_span_of(text), write->options.fixed_strings, write->err);
    bool ok = pattern && ff_flame_tree_search(&p->tree, pattern, write->err);
    ff_regex_free(pattern);
    return ok;
}

static bool write_text_flame(const struct ff_write *write)
{
    enum { MAX_FULL_ROWS = 10000 };
    const struct ff_draw_options *options = write->options.draw;
    struct ff_terminal_size size = ff_terminal_size(write->sink->fd);
    int columns = size.columns     ? size.columns
                  : options->width ? (int)options->width
                                   : DEFAULT_COLUMNS;
    columns = FF_MIN(columns, MAX_COLUMNS);
    struct picture p = {.grid.color = ff_wants_color(write->sink->fd)};
    bool ok = ff_flame_tree_init(&p.tree, write->profile, write->options, write->err) &&
              highlight(&p, write) &&
              ((ff_flame_lay_out(&p.boxes, &p.tree, 0, columns) && find_levels(&p)) ||
               ff_fail_memory(write->err));
    if (ok)
        fit(&p, options->full_height ? MAX_FULL_ROWS
                : size.rows          ? FF_MAX(size.rows - OTHER_ROWS, MIN_ROWS)
                                     : DEFAULT_ROWS);
    ok = ok && (ff_grid_reset(&p.grid, columns, p.rows + OTHER_ROWS) || ff_fail_memory(write->err));
    if (ok) {
        draw(&p);
        ff_grid_print(&p.grid, &write->sink->buf);
    }
    ff_flame_tree_free(&p.tree);
    ff_grid_free(&p.grid);
    ff_buf_free(&p.text);
    free(p.boxes.items);
    free(p.levels.items);
    return ok;
}

const struct ff_writer ff_text_flame_writer = {
    .view = FF_VIEW_FLAME, .by_function = true, .write = write_text_flame};
