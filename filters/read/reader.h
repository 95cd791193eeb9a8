/* What an input format provides, and what it is given. */
#ifndef FF_READ_READER_H
#define FF_READ_READER_H

#include "base/io/source.h"
#include "filters/read/options.h"
#include "profile/profile.h"

/* The source drops a byte order mark at its start, but concatenated files have more of them. */
#define FF_BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Unreadable lines, counted for one warning that shows the first. */
struct ff_skips {
    uint64_t count, line;
    const char *reason;
    char text[100];
};

struct ff_read {
    struct ff_source *source;
    /* It has no columns or samples, but may hold the frames and nodes of earlier inputs. The reader
     * adds a column for each event, and sets `primary` if the default is not the first. */
    struct ff_profile *profile;
    const struct ff_read_options *options;
    const struct ff_diag *diag; /* warnings should start with source->name */
    struct ff_error *err;       /* errors should not: the caller adds it */
    struct ff_skips skips;
    /* An option that the reader takes, but for which this input has nothing, such as "srcline". */
    const char *idle_option;
    bool named_by_pid, named_by_tid; /* see thread_roots.h */
};

/* How sure a probe is. The surest reader wins; among equals, the first in the table. */
enum ff_match { FF_MATCH_NO, FF_MATCH_WEAK, FF_MATCH_LIKELY, FF_MATCH_CERTAIN };

struct ff_reader {
    const char *name;
    const char *summary;
    bool binary; /* a probe that is less than certain may still claim binary data */
    /* `head` is the start of the input: all of it if `whole`, otherwise at least 4 KiB and possibly
     * cut within a line. If no reader finds it likely, all are asked again with more. */
    enum ff_match (*probe)(struct ff_span head, bool whole);
    /* The caller checks for failures of the source and the profile, and for empty input. */
    bool (*read)(struct ff_read *read);
};

/* For probes: removes and returns the next line of `head`, without trailing blanks. A last line
 * that may be cut is not returned. */
bool ff_probe_line(struct ff_span *head, bool whole, struct ff_span *line);

/* The next line; false at the end, and once the source, the profile or --strict has failed. */
bool ff_read_line(struct ff_read *read, struct ff_span *line);
/* Counts the line that ff_read_line() gave last as unreadable. `reason` is a constant phrase such
 * as "no count at the end". */
void ff_read_skip(struct ff_read *read, struct ff_span line, const char *reason);
void ff_skips_add(struct ff_skips *skips, uint64_t number, struct ff_span line, const char *reason);

#endif
