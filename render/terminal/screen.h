/* What the terminal module provides: a whole screen, keys and the mouse. */
#ifndef FF_RENDER_TERMINAL_SCREEN_H
#define FF_RENDER_TERMINAL_SCREEN_H

#include "render/terminal/grid.h"

/* Any other key is its character. */
enum ff_key {
    FF_KEY_ESCAPE = 27,
    FF_KEY_UP = 0x110000,
    FF_KEY_DOWN,
    FF_KEY_LEFT,
    FF_KEY_RIGHT,
    FF_KEY_PAGE_UP,
    FF_KEY_PAGE_DOWN,
    FF_KEY_HOME,
    FF_KEY_END,
    FF_KEY_ENTER,
    FF_KEY_BACKSPACE,
    FF_KEY_BACK_TAB,
    FF_KEY_CLICK,
    FF_KEY_RIGHT_CLICK,
    FF_KEY_WHEEL_UP,
    FF_KEY_WHEEL_DOWN,
    FF_KEY_OTHER,
};

struct ff_key_press {
    uint32_t key;
    int row, column; /* of the mouse */
};

/* There is one screen in a process. It changes the locale's character type, and until it is closed
 * gives the terminal back if the process crashes or is suspended. */
struct ff_screen {
    /* Draws on standard output and reads `keyboard`. Clears `*color` if the terminal has none. */
    bool (*open)(int keyboard, bool *color, struct ff_error *err);
    /* Follows the size of the grid. */
    void (*show)(const struct ff_grid *grid);
    /* False if no key is waiting. */
    bool (*read)(struct ff_key_press *press);
    void (*close)(void);
};

#endif
