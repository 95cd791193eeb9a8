/* What an output's terminal can do. */
#ifndef FF_BASE_TERMINAL_H
#define FF_BASE_TERMINAL_H

#include "base/span.h"

/* Whether `fd` is a terminal that can move its cursor. */
bool ff_is_capable_terminal(int fd);
/* Whether `fd` is a terminal on which colour is welcome. */
bool ff_wants_color(int fd);

struct ff_terminal_size {
    int columns, rows;
};

/* Zeros if `fd` is no terminal, and 80 by 24 if it does not tell. */
struct ff_terminal_size ff_terminal_size(int fd);

/* The columns that a text takes, up to INT16_MAX. */
int ff_text_columns(struct ff_span text);

#endif
