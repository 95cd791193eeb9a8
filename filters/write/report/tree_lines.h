/* The lines that show the shape of a call tree in a table. */
#ifndef FF_WRITE_REPORT_TREE_LINES_H
#define FF_WRITE_REPORT_TREE_LINES_H

#include "analysis/function_table.h"

/* An only callee stands straight under its caller, so the tree widens only where it branches. */
struct ff_tree_lines {
    const ff_function_table *table;
    uint8_t *places;             /* by row: where it stands among the callees of its caller */
    FF_ARRAY(uint32_t) branches; /* the rows, down to the latest, that have siblings */
};

/* False if memory ran out. */
bool ff_tree_lines_init(struct ff_tree_lines *lines, const ff_function_table *table);
void ff_tree_lines_free(struct ff_tree_lines *lines);
/* Appends what goes before the name of `row`, and returns its width, at most `max_columns` (10 or
 * more). Call it for each row in order. */
size_t ff_tree_lines_add(struct ff_tree_lines *lines, size_t row, size_t max_columns,
                         struct ff_buf *out);

#endif
