/* A feed that follows files and directories. Chunks of an always-on recording are read as requests
 * need them; anything else is held whole, and read again when it changes. */
#ifndef FF_SERVE_FILES_H
#define FF_SERVE_FILES_H

#include "serve/feed.h"

/* Reads what the page first needs. The arguments must outlive the feed. NULL after an error. */
struct ff_feed *ff_files_open(const ff_strings *paths, const struct ff_settings *settings,
                              const struct ff_diag *diag, struct ff_error *err);
/* Adds weights to the cells; false unless the files are chunks. */
bool ff_files_weigh(struct ff_feed *feed, const char *event, const char *label,
                    struct ff_cells *cells);

#endif
