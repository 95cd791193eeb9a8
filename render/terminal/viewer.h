/* The interactive viewer. Its caller waits for the keyboard, for signals and for new data, and
 * calls ff_viewer_update() after each. */
#ifndef FF_RENDER_TERMINAL_VIEWER_H
#define FF_RENDER_TERMINAL_VIEWER_H

#include "analysis/lines/sources.h"
#include "profile/writer.h"
#include "render/terminal/screen.h"
#include "symbols/options.h"

/* What it points to must outlive the viewer. */
struct ff_viewer_options {
    struct ff_write_options write;
    const struct ff_symbol_options *symbols;
    struct ff_sources *sources;
    bool live;
    /* Gives the profile that is shown, but with its lines. It is called when source is first asked
     * for, since lines are slow to read. NULL after a failure; or, with no error set, while they
     * are being read: ff_viewer_take_lines() is then due when that ends. */
    const struct ff_profile *(*with_lines)(void *context, struct ff_error *err);
    void *context;
};

struct ff_viewer;

/* NULL, with a message that names the package, where the module is missing. */
const struct ff_screen *ff_screen_load(struct ff_error *err);
/* Takes over the terminal. `profile` has the names of views. NULL after a failure. */
struct ff_viewer *ff_viewer_open(const struct ff_profile *profile,
                                 const struct ff_viewer_options *options, int keyboard,
                                 struct ff_error *err);
/* Shows a newer profile at the same zoom and selection. Free the old one only afterwards. */
bool ff_viewer_replace(struct ff_viewer *viewer, const struct ff_profile *profile,
                       struct ff_error *err);
/* Acts on the keys that are waiting, and draws. False once the user has quit, or after a failure,
 * which sets `err`. */
bool ff_viewer_update(struct ff_viewer *viewer, struct ff_error *err);
/* Shows a message until the next key. */
void ff_viewer_say(struct ff_viewer *viewer, const char *text);
/* Says how far the reading of lines has got, if the source is what is shown. */
void ff_viewer_show_wait(struct ff_viewer *viewer, const char *text);
void ff_viewer_take_lines(struct ff_viewer *viewer);
/* Whether the user has frozen a live view. */
bool ff_viewer_is_frozen(const struct ff_viewer *viewer);
/* Gives the terminal back. Accepts NULL. */
void ff_viewer_close(struct ff_viewer *viewer);

#endif
