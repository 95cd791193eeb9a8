/* A screen of character cells in memory. Everything for a terminal is drawn into one, which is then
 * printed or handed to curses. */
#ifndef FF_RENDER_TERMINAL_GRID_H
#define FF_RENDER_TERMINAL_GRID_H

#include "base/array.h"
#include "base/terminal.h"
#include "render/color/color.h"

enum { FF_BOLD = 1, FF_DIM = 2, FF_REVERSE = 4, FF_UNDERLINE = 8 };
/* The terminal's own colours, which suit its background. */
enum { FF_INK_RED = 1, FF_INK_YELLOW = 3, FF_INK_BLUE = 4, FF_INK_MAGENTA = 5, FF_INK_CYAN = 6 };

/* Colours are xterm's numbers, with 0 for the terminal's default. */
struct ff_pen {
    uint8_t ink, fill, flags;
};

struct ff_cell {
    uint32_t character; /* 0 for the right half of a wide one */
    uint32_t mark;      /* a combining character, or 0 */
    struct ff_pen pen;
};

/* Empty when zeroed. What is drawn outside it is dropped. */
struct ff_grid {
    int columns, rows;
    bool color; /* without it, pens keep only their flags */
    FF_ARRAY(struct ff_cell) cells;
    struct ff_buf scratch;
};

/* Sets the size and blanks every cell. False if memory ran out. */
bool ff_grid_reset(struct ff_grid *grid, int columns, int rows);
void ff_grid_free(struct ff_grid *grid);

/* The columns from `left` up to `right` of one row. */
struct ff_strip {
    int row, left, right;
};

static inline struct ff_strip ff_whole_row(const struct ff_grid *grid, int row)
{
    return (struct ff_strip){row, 0, grid->columns};
}

void ff_grid_fill(struct ff_grid *grid, struct ff_strip strip, uint32_t character,
                  struct ff_pen pen);
/* Writes any bytes, made harmless, and moves the strip's left end past them. What does not fit ends
 * in an ellipsis. */
void ff_grid_write(struct ff_grid *grid, struct ff_strip *strip, struct ff_span text,
                   struct ff_pen pen);
/* The same, flush right in the next `width` columns. */
void ff_grid_write_right(struct ff_grid *grid, struct ff_strip *strip, int width,
                         struct ff_span text, struct ff_pen pen);
/* Appends the rows as lines, with escape sequences if the grid has colour. */
void ff_grid_print(const struct ff_grid *grid, struct ff_buf *out);

/* The nearest of the 240 colours that all 256-colour terminals agree on. */
uint8_t ff_terminal_color(ff_color color);
ff_color ff_color_of_terminal(uint8_t number);
/* Readable text on that colour. */
struct ff_pen ff_pen_on(ff_color fill);

#endif
