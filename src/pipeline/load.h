/* The first step of most commands: from paths to one profile. */
#ifndef FF_PIPELINE_LOAD_H
#define FF_PIPELINE_LOAD_H

#include "base/io/source.h"
#include "pipeline/inputs.h"

/* Reads files and directories, and those of --files-from, and adds them up; with none, reads
 * standard input. Initialises `profile`, which the caller frees even after a failure. The event is
 * chosen, but no filter has run. */
bool ff_load(struct ff_profile *profile, const char *const *paths, size_t count,
             const struct ff_settings *settings, unsigned wants, const struct ff_diag *diag,
             struct ff_error *err);

/* The same for files that are listed already, into an initialised profile without samples. */
bool ff_load_inputs(struct ff_profile *profile, const struct ff_inputs *inputs,
                    const struct ff_settings *settings, const struct ff_diag *diag,
                    struct ff_error *err);

/* Reads one open source into an initialised profile without samples, and chooses its event. */
bool ff_load_source(struct ff_profile *profile, struct ff_source *source,
                    const struct ff_read_options *options, const struct ff_diag *diag,
                    struct ff_error *err);

#endif
