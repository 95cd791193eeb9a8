/* What an output format provides. Text formats in filters/write and pictures in render both do. */
#ifndef FF_PROFILE_WRITER_H
#define FF_PROFILE_WRITER_H

#include "base/io/sink.h"
#include "base/option.h"
#include "profile/stems.h"

/* The options of each family of outputs. The struct is declared by the code that uses it. */
struct ff_write_options {
    const struct ff_export_options *export; /* filters/write/options.h */
    const struct ff_draw_options *draw;     /* render/options.h */
    const struct ff_diff_options *diff;     /* analysis/diff_options.h */
    bool fixed_strings;                     /* patterns are literal */
    bool reversed;                          /* the filters left stacks leaf first */
    bool served;                            /* the explorer can ask a server for more */
    /* The options that chose and shaped the samples, for an output that names them. */
    struct ff_option_binding given[5];
};

struct ff_write {
    const struct ff_profile *profile;
    /* With `uses_stems`: the primary column's if they were found ahead, for the writer to take. */
    struct ff_stems *stems;
    struct ff_sink *sink; /* the caller opens and commits it, and reports its failures */
    const char *format;   /* as --to names it, for a writer that serves several */
    const char *path;     /* "-" for standard output and memory */
    const char *picture;  /* the path of an SVG or PNG written by the same command, or NULL */
    struct ff_write_options options;
    const struct ff_diag *diag;
    struct ff_error *err;
};

/* In the order of the choices of --view. */
enum ff_view_kind {
    FF_VIEW_ANY,
    FF_VIEW_FLAME,
    FF_VIEW_HEATMAP,
    FF_VIEW_CALLGRAPH,
    FF_VIEW_REPORT,
    FF_VIEW_SANDWICH
};
enum ff_shows { FF_SHOWS_EITHER, FF_SHOWS_PROFILE, FF_SHOWS_DIFF };

/* The table in pipeline/formats.c lists each format's writers, which differ in `view` or `shows`.
 * One writer may serve several formats. */
struct ff_writer {
    enum ff_view_kind view;
    enum ff_shows shows;
    /* What it can carry, as ff_want bits. `wants_with`, if set, replaces it. */
    unsigned wants;
    unsigned (*wants_with)(const struct ff_write_options *options);
    /* At most one of these two is set. */
    bool canonical;   /* needs ff_profile_canonicalize() first */
    bool by_function; /* one function must have one name, whatever its kind of frame */
    bool uses_stems;
    /* If set and true, it gets callers first even after --reverse. */
    bool (*needs_call_order)(const struct ff_write_options *options);
    bool (*write)(const struct ff_write *write);
};

static inline bool ff_whatever_the_options(const struct ff_write_options *options)
{
    (void)options;
    return true;
}

#endif
