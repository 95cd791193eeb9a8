/* Finds and reads the source files that a profile names.
 *
 * The profile may be someone else's, so its paths are not trusted: only a regular text file with
 * the name of a source file is read, and that name must hold once links are followed. */
#ifndef FF_ANALYSIS_LINES_SOURCES_H
#define FF_ANALYSIS_LINES_SOURCES_H

#include <sys/stat.h>

#include "base/clock.h"
#include "base/option.h"
#include "profile/profile.h"

enum ff_source_state {
    FF_SOURCE_FOUND,
    FF_SOURCE_UNNAMED, /* the profile does not say which file it is */
    FF_SOURCE_MISSING,
    FF_SOURCE_REFUSED, /* it does not look like source */
    FF_SOURCE_UNREADABLE,
};

struct ff_source_file {
    enum ff_source_state state;
    const char *path; /* where it was found, or else what was sought */
    int64_t modified; /* nanoseconds since 1970 */
    struct ff_buf text;
    FF_ARRAY(struct ff_span) lines; /* from the first, without their endings */
};

/* Set the first two fields and zero the rest. For one thread at a time. */
struct ff_sources {
    const ff_strings *directories; /* of --source-dir */
    int64_t recorded;              /* when the profile was made, or 0 if that is not known */

    struct ff_strtab sought;
    FF_ARRAY(struct ff_source_file *) files; /* by id in `sought` */
    bool listed;
    ff_strings listing; /* the source files under `directories` */
    struct ff_arena arena;
};

/* The file of a frame; for Java, which records none, that of its class. It lasts as long as
 * `sources`. NULL if memory ran out. */
const struct ff_source_file *ff_source_of(struct ff_sources *sources,
                                          const struct ff_profile *profile, ff_frame_id frame);
/* The same for a path from debug information. */
const struct ff_source_file *ff_source_at(struct ff_sources *sources, struct ff_span path);
void ff_sources_free(struct ff_sources *sources);

/* Appends what a reader must know about the file, if anything: why there is no text, or why the
 * text may not be what ran. `last_line` is the highest that has a cost. Not escaped. */
void ff_word_source_doubt(struct ff_buf *out, const struct ff_sources *sources,
                          const struct ff_profile *profile, ff_frame_id frame,
                          const struct ff_source_file *file, uint32_t last_line);

/* In nanoseconds since 1970. */
static inline int64_t ff_modified_at(const struct stat *status)
{
    int64_t seconds = FF_MIN(FF_MAX(status->st_mtim.tv_sec, 0), INT64_MAX / FF_SECOND - 1);
    return seconds * FF_SECOND + status->st_mtim.tv_nsec;
}

/* Counts from 1. Empty outside the file. */
static inline struct ff_span ff_text_of_line(const struct ff_source_file *file, uint32_t number)
{
    return number && number <= file->lines.count ? file->lines.items[number - 1] : FF_SPAN("");
}

#endif
