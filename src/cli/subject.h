/* What `annotate` and `view` look at: some files added up, or the two sides of a diff. */
#ifndef FF_CLI_SUBJECT_H
#define FF_CLI_SUBJECT_H

#include "cli/command.h"

struct ff_subject_options {
    ff_strings before, after, source_dirs;
    bool diff;
};

/* AT gives the offset of a field of that struct in the command's options. */
#define FF_SUBJECT_OPTION_ROWS(AT)                                                                  \
    {"source-dir",    0,     FF_OPTION_PATHS,                                                       \
     AT(source_dirs), "DIR", "look for source files here; may be repeated"},                        \
        {"diff",   0,    FF_OPTION_FLAG,                                                            \
         AT(diff), NULL, "compare the two files named, the old one first"},                         \
        {"before", 0, FF_OPTION_PATHS, AT(before), "FILE...", "compare: the runs of the old code"}, \
    {                                                                                               \
        "after", 0, FF_OPTION_PATHS, AT(after), "FILE...", "compare: the runs of the new code"      \
    }

/* Checks the options against the invocation's arguments, which are all files, and turns --diff into
 * --before and --after. */
bool ff_subject_check(struct ff_subject_options *options, const struct ff_invocation *invocation);
/* Reads and filters. The caller frees `profile`, even after a failure. */
bool ff_subject_load(struct ff_profile *profile, const struct ff_subject_options *options,
                     struct ff_invocation *invocation, unsigned wants);
/* Whether all inputs are files or directories, unlike a pipe, and so can be read again. */
bool ff_subject_can_be_reread(const struct ff_subject_options *options,
                              const struct ff_invocation *invocation);
/* When the profile was made, for struct ff_sources: by its own clock, or else by its files. */
int64_t ff_subject_time(const struct ff_profile *profile, const struct ff_subject_options *options,
                        const struct ff_invocation *invocation);

#endif
