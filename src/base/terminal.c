#include "base/terminal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/unicode.h"

bool ff_is_capable_terminal(int fd)
{
    const char *term = getenv("TERM");
    return isatty(fd) && !(term && strcmp(term, "dumb") == 0);
}

bool ff_wants_color(int fd)
{
    const char *no_color = getenv("NO_COLOR");
    return ff_is_capable_terminal(fd) && !(no_color && *no_color);
}

struct ff_terminal_size ff_terminal_size(int fd)
{
    struct winsize size = {0};
    if (!isatty(fd))
        return (struct ff_terminal_size){0};
    ioctl(fd, TIOCGWINSZ, &size);
    return (struct ff_terminal_size){size.ws_col ? size.ws_col : 80,
                                     size.ws_row ? size.ws_row : 24};
}

int ff_text_columns(struct ff_span text)
{
    int columns = 0;
    while (text.len && columns < INT16_MAX)
        columns += (int)ff_character_columns(ff_utf8_next(&text));
    return columns;
}
