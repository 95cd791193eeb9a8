#include "render/terminal/grid.h"

#include "base/escape.h"

enum { FIRST_OF_CUBE = 16, FIRST_GREY = 232, BLACK = 16, WHITE = 231, ELLIPSIS = 0x2026 };

bool ff_grid_reset(struct ff_grid *grid, int columns, int rows)
{
    size_t count = (size_t)columns * (size_t)rows;
    grid->columns = grid->rows = 0;
    if (!FF_RESERVE(grid->cells, count))
        return false;
    grid->columns = columns;
    grid->rows = rows;
    for (size_t i = 0; i < count; i++)
        grid->cells.items[i] = (struct ff_cell){.character = ' '};
    return true;
}

void ff_grid_free(struct ff_grid *grid)
{
    free(grid->cells.items);
    ff_buf_free(&grid->scratch);
    *grid = (struct ff_grid){0};
}

static struct ff_cell *put(struct ff_grid *grid, int row, int column, uint32_t character,
                           struct ff_pen pen)
{
    if (row < 0 || row >= grid->rows || column < 0 || column >= grid->columns)
        return NULL;
    struct ff_cell *cell = &grid->cells.items[(size_t)row * (size_t)grid->columns + (size_t)column];
    *cell = (struct ff_cell){character, 0, grid->color ? pen : (struct ff_pen){.flags = pen.flags}};
    return cell;
}

void ff_grid_fill(struct ff_grid *grid, struct ff_strip strip, uint32_t character,
                  struct ff_pen pen)
{
    for (int column = strip.left; column < strip.right; column++)
        put(grid, strip.row, column, character, pen);
}

void ff_grid_write(struct ff_grid *grid, struct ff_strip *strip, struct ff_span text,
                   struct ff_pen pen)
{
    grid->scratch.len = 0;
    ff_escape_plain(&grid->scratch, ff_span_head(text, INT16_MAX));
    text = ff_buf_view(&grid->scratch);
    int right = FF_MIN(strip->right, grid->columns);
    bool cut = strip->left + ff_text_columns(text) > right;
    for (struct ff_cell *last = NULL; text.len;) {
        uint32_t character = ff_utf8_next(&text);
        int width = (int)ff_character_columns(character);
        if (strip->left + width > right - cut)
            break;
        if (width)
            last = put(grid, strip->row, strip->left++, character, pen);
        else if (last && !last->mark)
            last->mark = character;
        if (width == 2)
            put(grid, strip->row, strip->left++, 0, pen);
    }
    if (cut && strip->left < right)
        put(grid, strip->row, strip->left++, ELLIPSIS, pen);
}

void ff_grid_write_right(struct ff_grid *grid, struct ff_strip *strip, int width,
                         struct ff_span text, struct ff_pen pen)
{
    int end = FF_MIN(strip->left + width, strip->right);
    struct ff_strip cell = {strip->row, FF_MAX(strip->left, end - ff_text_columns(text)), end};
    ff_grid_write(grid, &cell, text, pen);
    strip->left = end;
}

static void print_pen(struct ff_buf *out, struct ff_pen pen)
{
    ff_buf_printf(out, "\033[0%s%s%s%s", pen.flags & FF_BOLD ? ";1" : "",
                  pen.flags & FF_DIM ? ";2" : "", pen.flags & FF_UNDERLINE ? ";4" : "",
                  pen.flags & FF_REVERSE ? ";7" : "");
    if (pen.ink)
        ff_buf_printf(out, ";38;5;%u", pen.ink);
    if (pen.fill)
        ff_buf_printf(out, ";48;5;%u", pen.fill);
    ff_buf_byte(out, 'm');
}

void ff_grid_print(const struct ff_grid *grid, struct ff_buf *out)
{
    for (int row = 0; row < grid->rows; row++) {
        const struct ff_cell *cell = &grid->cells.items[(size_t)row * (size_t)grid->columns],
                             *end = cell + grid->columns;
        while (end > cell && end[-1].character == ' ' && !end[-1].pen.fill)
            end--;
        for (struct ff_pen pen = {0}; cell < end; pen = cell++->pen) {
            if (grid->color && memcmp(&pen, &cell->pen, sizeof pen) != 0)
                print_pen(out, cell->pen);
            if (cell->character)
                ff_buf_utf8(out, cell->character);
            if (cell->mark)
                ff_buf_utf8(out, cell->mark);
        }
        ff_buf_text(out, grid->color ? "\033[m\n" : "\n");
    }
}

ff_color ff_color_of_terminal(uint8_t number)
{
    static const ff_color levels[] = {0, 95, 135, 175, 215, 255};
    if (number >= FIRST_GREY)
        return (8U + 10U * (number - FIRST_GREY)) * 0x010101U;
    unsigned at = FF_MAX(number, FIRST_OF_CUBE) - FIRST_OF_CUBE;
    return levels[at / 36] << 16 | levels[at / 6 % 6] << 8 | levels[at % 6];
}

uint8_t ff_terminal_color(ff_color color)
{
    int best = BLACK, least = INT32_MAX;
    for (int number = FIRST_OF_CUBE; number <= UINT8_MAX; number++) {
        ff_color other = ff_color_of_terminal((uint8_t)number);
        int distance = 0;
        for (int shift = 0; shift < 24; shift += 8) {
            int step = (int)(color >> shift & 0xff) - (int)(other >> shift & 0xff);
            distance += step * step;
        }
        if (distance < least) {
            least = distance;
            best = number;
        }
    }
    return (uint8_t)best;
}

struct ff_pen ff_pen_on(ff_color fill)
{
    uint8_t number = ff_terminal_color(fill);
    return (struct ff_pen){
        .ink = ff_contrast(ff_color_of_terminal(number), 0) >= 4.5 ? BLACK : WHITE, .fill = number};
}
