/* The screen of screen.h, through ncursesw. */
#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <signal.h>
#include <termios.h>
#include <unistd.h>

#include "base/module.h"
#include "render/terminal/screen.h"

enum { ESCAPE_MILLISECONDS = 25, BASIC_COLORS = 8, XTERM_COLORS = 256 };

static const int crashes[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL};

/* Global, since a signal handler needs it. */
static struct {
    SCREEN *screen;
    FILE *keyboard;
    struct termios modes;
    char farewell[256]; /* what undoes our changes, without a call to curses */
    bool handled[FF_COUNT(crashes)];
} terminal;

static void give_back(int number)
{
    (void)!write(STDOUT_FILENO, terminal.farewell, strlen(terminal.farewell));
    tcsetattr(STDOUT_FILENO, TCSANOW, &terminal.modes);
    raise(number);
}

static const char *capability(const char *name)
{
    const char *text = tigetstr(name);
    return text && text != (char *)-1 ? text : "";
}

static void handle_crashes(void)
{
    snprintf(terminal.farewell, sizeof terminal.farewell, "%s%s%s%s%s",
             has_mouse() ? "\033[?1006;1000l" : "", capability("sgr0"), capability("cnorm"),
             capability("rmkx"), capability("rmcup"));
    for (size_t i = 0; i < FF_COUNT(crashes); i++) {
        struct sigaction old;
        terminal.handled[i] = sigaction(crashes[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL;
        if (terminal.handled[i])
            sigaction(crashes[i],
                      &(struct sigaction){.sa_handler = give_back, .sa_flags = (int)SA_RESETHAND},
                      NULL);
    }
}

static bool open_screen(int keyboard, bool *color, struct ff_error *err)
{
    /* All our output is UTF-8, and ssh often leaves the locale unset. */
    if (!setlocale(LC_CTYPE, "") || strcmp(nl_langinfo(CODESET), "UTF-8") != 0)
        setlocale(LC_CTYPE, "C.UTF-8");
    tcgetattr(STDOUT_FILENO, &terminal.modes);
    terminal.keyboard = fdopen(dup(keyboard), "r");
    if (!terminal.keyboard)
        return ff_fail_errno(err, "cannot read the keyboard");
    terminal.screen = newterm(NULL, stdout, terminal.keyboard);
    if (!terminal.screen) {
        fclose(terminal.keyboard);
        return ff_fail(err, "this machine does not know the terminal '%s'",
                       getenv("TERM") ? getenv("TERM") : "") ||
               ff_way_out(err, "try TERM=xterm-256color");
    }
    cbreak();
    noecho();
    nonl();
    keypad(stdscr, true);
    nodelay(stdscr, true);
    set_escdelay(ESCAPE_MILLISECONDS);
    curs_set(0);
    mouseinterval(0);
    mousemask(BUTTON1_PRESSED | BUTTON1_RELEASED | BUTTON3_PRESSED | BUTTON3_RELEASED |
                  BUTTON4_PRESSED | BUTTON5_PRESSED,
              NULL);
    *color = *color && has_colors() && start_color() == OK && use_default_colors() == OK;
    handle_crashes();
    return true;
}

/* A terminal with fewer colours gets the basic one of the nearest hue. */
static int color_number(uint8_t number)
{
    if (!number)
        return -1;
    if (number < BASIC_COLORS)
        return number;
    ff_color color = ff_color_of_terminal(number);
    if (COLORS > XTERM_COLORS)
        return (int)FF_MAX(color, BASIC_COLORS); /* direct colour, but for the first eight */
    if (COLORS == XTERM_COLORS)
        return number;
    unsigned red = color >> 16, green = color >> 8 & 0xff, blue = color & 0xff;
    unsigned high = FF_MAX(red, FF_MAX(green, blue)), low = FF_MIN(red, FF_MIN(green, blue));
    if (high == low)
        return high > 127 ? COLOR_WHITE : COLOR_BLACK;
    return (2 * red >= high + low ? COLOR_RED : 0) | (2 * green >= high + low ? COLOR_GREEN : 0) |
           (2 * blue >= high + low ? COLOR_BLUE : 0);
}

static void show_cell(int row, int column, const struct ff_cell *cell)
{
    struct ff_pen pen = cell->pen;
    attr_t attributes = (pen.flags & FF_BOLD ? A_BOLD : 0) | (pen.flags & FF_DIM ? A_DIM : 0) |
                        (pen.flags & FF_REVERSE ? A_REVERSE : 0) |
                        (pen.flags & FF_UNDERLINE ? A_UNDERLINE : 0);
    int pair = pen.ink || pen.fill ? alloc_pair(color_number(pen.ink), color_number(pen.fill)) : 0;
    pair = FF_MAX(pair, 0);
    cchar_t shown;
    if (setcchar(&shown, (wchar_t[]){(wchar_t)cell->character, (wchar_t)cell->mark, 0}, attributes,
                 0, &pair) == OK)
        mvadd_wch(row, column, &shown);
}

static void show(const struct ff_grid *grid)
{
    if (is_term_resized(grid->rows, grid->columns)) {
        resize_term(grid->rows, grid->columns);
        clearok(curscr, true);
    }
    erase();
    const struct ff_cell *cell = grid->cells.items;
    for (int row = 0; row < grid->rows; row++)
        for (int column = 0; column < grid->columns; column++, cell++)
            if (cell->character)
                show_cell(row, column, cell);
    refresh();
}

/* A press and its release can arrive together, as over ssh, and curses then reports them as one
 * key. */
static struct ff_key_press read_mouse(void)
{
    enum { MAX_QUEUED = 16 };
    struct ff_key_press press = {.key = FF_KEY_OTHER};
    MEVENT mouse;
    for (int i = 0; i < MAX_QUEUED && getmouse(&mouse) == OK; i++) {
        uint32_t key = mouse.bstate & (BUTTON1_PRESSED | BUTTON1_CLICKED)   ? FF_KEY_CLICK
                       : mouse.bstate & (BUTTON3_PRESSED | BUTTON3_CLICKED) ? FF_KEY_RIGHT_CLICK
                       : mouse.bstate & BUTTON4_PRESSED                     ? FF_KEY_WHEEL_UP
                       : mouse.bstate & BUTTON5_PRESSED                     ? FF_KEY_WHEEL_DOWN
                                                                            : FF_KEY_OTHER;
        if (key != FF_KEY_OTHER)
            press = (struct ff_key_press){key, mouse.y, mouse.x};
    }
    return press;
}

static bool read_key(struct ff_key_press *press)
{
    static const struct {
        wint_t code;
        enum ff_key key;
    } keys[] = {{KEY_UP, FF_KEY_UP},         {KEY_DOWN, FF_KEY_DOWN},
                {KEY_LEFT, FF_KEY_LEFT},     {KEY_RIGHT, FF_KEY_RIGHT},
                {KEY_PPAGE, FF_KEY_PAGE_UP}, {KEY_NPAGE, FF_KEY_PAGE_DOWN},
                {KEY_HOME, FF_KEY_HOME},     {KEY_END, FF_KEY_END},
                {KEY_ENTER, FF_KEY_ENTER},   {KEY_BACKSPACE, FF_KEY_BACKSPACE},
                {KEY_BTAB, FF_KEY_BACK_TAB}};
    wint_t code;
    int kind = get_wch(&code);
    if (kind == ERR)
        return false;
    *press = (struct ff_key_press){.key = FF_KEY_OTHER};
    if (kind == OK && code == '\f')
        clearok(curscr, true);
    else if (kind == OK)
        press->key = code == '\r' || code == '\n'   ? FF_KEY_ENTER
                     : code == '\b' || code == 0x7f ? FF_KEY_BACKSPACE
                                                    : code;
    else if (code == KEY_MOUSE)
        *press = read_mouse();
    for (size_t i = 0; kind != OK && i < FF_COUNT(keys); i++)
        if (keys[i].code == code)
            press->key = keys[i].key;
    return true;
}

static void close_screen(void)
{
    endwin();
    for (size_t i = 0; i < FF_COUNT(crashes); i++)
        if (terminal.handled[i])
            signal(crashes[i], SIG_DFL);
    delscreen(terminal.screen);
    fclose(terminal.keyboard);
}

FF_EXPORT const struct ff_screen ff_module = {open_screen, show, read_key, close_screen};
