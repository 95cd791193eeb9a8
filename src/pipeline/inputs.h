/* From what the user named to a list of files. */
#ifndef FF_PIPELINE_INPUTS_H
#define FF_PIPELINE_INPUTS_H

#include "base/arena.h"
#include "pipeline/settings.h"

struct ff_input {
    const char *path;
    struct ff_span name; /* the shortest end of the path that tells all inputs apart */
    bool may_be_empty;   /* a chunk of an always-on recording, whose target may have been idle */
};

struct ff_inputs {
    FF_ARRAY(struct ff_input) files;
    /* The span of all chunks, those left out too; its clock is FF_CLOCK_NONE if there are others.
     */
    struct ff_timeline span;
    bool excerpt; /* --since or --until left chunks out */
    /* The files beside chunks that are not read, pictures aside, and the first of them. */
    size_t passed_over;
    const char *first_passed_over;
    struct ff_arena arena;
};

/* Lists `paths` and the files of --files-from, or standard input if there are none. Directories are
 * searched to any depth, leaving out hidden files, READMEs and the command's own outputs. Of a
 * directory with chunks, only those are listed. Where all files are chunks, those outside --since
 * and --until are left out. Free the list even after a failure.
 */
bool ff_inputs_list(struct ff_inputs *inputs, const char *const *paths, size_t count,
                    const struct ff_settings *settings, struct ff_error *err);
/* Says which files were passed over, if any. */
void ff_inputs_warn(const struct ff_inputs *inputs, const struct ff_diag *diag);
void ff_inputs_free(struct ff_inputs *inputs);

#endif
