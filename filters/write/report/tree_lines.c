#include "filters/write/report/tree_lines.h"

enum { HAS_EARLIER = 1, HAS_LATER = 2 };
enum { LEVEL_COLUMNS = 2, COUNT_COLUMNS = 6 };

bool ff_tree_lines_init(struct ff_tree_lines *lines, const ff_function_table *table)
{
    *lines = (struct ff_tree_lines){table, ff_zeroed(table->count, 1), {0}};
    FF_ARRAY(uint32_t) path = {0};
    bool ok = lines->places;
    for (uint32_t row = 0; ok && row < table->count; row++) {
        uint32_t depth = table->items[row].depth;
        if (depth < path.count) {
            lines->places[path.items[depth]] |= HAS_LATER;
            lines->places[row] = HAS_EARLIER;
            path.count = depth;
        }
        ok = FF_PUSH(path, row) && FF_RESERVE(lines->branches, path.count);
    }
    free(path.items);
    return ok;
}

void ff_tree_lines_free(struct ff_tree_lines *lines)
{
    free(lines->places);
    free(lines->branches.items);
}

size_t ff_tree_lines_add(struct ff_tree_lines *lines, size_t row, size_t max_columns,
                         struct ff_buf *out)
{
    const struct ff_function_cost *rows = lines->table->items;
    uint32_t *branches = lines->branches.items;
    size_t count = lines->branches.count;
    while (count && rows[branches[count - 1]].depth >= rows[row].depth)
        count--;
    if (lines->places[row])
        branches[count++] = (uint32_t)row;
    lines->branches.count = count;
    /* The outer levels give way to their number, half of the room at a time. */
    size_t first = 0, columns = 0;
    if (count * LEVEL_COLUMNS > max_columns) {
        size_t levels = (max_columns - COUNT_COLUMNS) / LEVEL_COLUMNS, step = levels / 2;
        first = (count - levels + step - 1) / step * step;
        ff_buf_printf(out, "+%-4zu ", first);
        columns = COUNT_COLUMNS;
    }
    for (size_t i = first; i < count; i++) {
        bool goes_on = lines->places[branches[i]] & HAS_LATER;
        ff_buf_text(out, branches[i] == row ? (goes_on ? "\u251c " : "\u2514 ")
                         : goes_on          ? "\u2502 "
                                            : "  ");
    }
    return columns + (count - first) * LEVEL_COLUMNS;
}
