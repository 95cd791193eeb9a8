#include "cli/console.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/escape.h"
#include "base/io/sink.h"
#include "base/value.h"
#include "cli/command.h"

#define FIRST_DRAW (400 * FF_MILLISECOND)
#define REDRAW (100 * FF_MILLISECOND)
#define CLEAR_LINE "\r\033[K"
enum { BAR_CELLS = 24 };

static void put(struct ff_buf *line)
{
    if (line->len)
        fwrite(line->data, 1, line->len, stderr);
    ff_buf_free(line);
}

static void say(struct ff_console *console, const char *label, const char *color, const char *text)
{
    struct ff_buf line = {0};
    pthread_mutex_lock(&console->lock);
    ff_buf_text(&line, console->bar_shown ? CLEAR_LINE "flamefold: " : "flamefold: ");
    console->bar_shown = false;
    if (label && console->color)
        ff_buf_printf(&line, "\033[1;%sm%s:\033[0m ", color, label);
    else if (label)
        ff_buf_printf(&line, "%s: ", label);
    ff_escape_plain(&line, ff_span_of(text));
    ff_buf_byte(&line, '\n');
    put(&line);
    pthread_mutex_unlock(&console->lock);
}

static void on_message(void *context, enum ff_level level, const char *text)
{
    struct ff_console *console = context;
    if (level == FF_WARNING || !console->quiet)
        say(console, level == FF_WARNING ? "warning" : NULL, "33", text);
}

static void draw_bar(struct ff_buf *line, const char *unit, uint64_t done, uint64_t total)
{
    ff_buf_text(line, CLEAR_LINE);
    if (total) {
        double share = FF_MIN((double)done / (double)total, 1);
        for (int cell = 0; cell < BAR_CELLS; cell++)
            ff_buf_text(line, cell < share * BAR_CELLS ? "\u2588" : "\u2591");
        ff_buf_printf(line, " %3d%%  ", (int)(share * 100));
    }
    ff_buf_quantity(line, ff_value_of(done), unit);
}

/* A total that has been reached takes the bar away, before results reach the same terminal. */
static void on_progress(void *context, const char *unit, uint64_t done, uint64_t total)
{
    struct ff_console *console = context;
    if (console->quiet)
        return;
    struct ff_buf line = {0};
    int64_t now = ff_now(CLOCK_MONOTONIC);
    pthread_mutex_lock(&console->lock);
    if (total && done >= total) {
        ff_buf_text(&line, console->bar_shown ? CLEAR_LINE : "");
        console->bar_shown = false;
    } else if (now >= console->next_draw) {
        draw_bar(&line, unit, done, total);
        console->bar_shown = true;
        console->next_draw = now + REDRAW;
    }
    put(&line);
    pthread_mutex_unlock(&console->lock);
}

void ff_console_open(struct ff_console *console)
{
    *console = (struct ff_console){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .terminal = ff_is_capable_terminal(STDERR_FILENO),
        .color = ff_wants_color(STDERR_FILENO),
        .next_draw = ff_now(CLOCK_MONOTONIC) + FIRST_DRAW,
    };
    console->diag = (struct ff_diag){on_message, console->terminal ? on_progress : NULL, console};
}

void ff_console_close(struct ff_console *console)
{
    ff_progress(&console->diag, "", 1, 1);
}

int ff_console_fail(struct ff_console *console, const struct ff_error *err)
{
    if (err->kind == FF_ERROR_CLOSED_PIPE)
        return FF_EXIT_DONE;
    say(console, "error", "31", ff_error_text(err).text);
    return err->kind == FF_ERROR_USAGE ? FF_EXIT_USAGE : FF_EXIT_FAILED;
}

int ff_print(struct ff_buf *text, struct ff_error *err)
{
    struct ff_sink sink;
    bool ok = text->failed ? ff_fail_memory(err) : ff_sink_open(&sink, "-", FF_COMPRESS_NONE, err);
    if (ok) {
        ff_buf_span(&sink.buf, ff_buf_view(text));
        ok = ff_sink_commit(&sink, err);
    }
    ff_buf_free(text);
    return ok ? FF_EXIT_DONE : FF_EXIT_FAILED;
}
