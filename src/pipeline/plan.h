/* Decides, before any work is done, what will be written where. */
#ifndef FF_PIPELINE_PLAN_H
#define FF_PIPELINE_PLAN_H

#include "pipeline/formats.h"
#include "pipeline/settings.h"

struct ff_target {
    const struct ff_format *format;
    enum ff_compression compression;
    const char *path;      /* "-" is standard output */
    struct ff_buf *memory; /* if set, the output is appended here instead */
    size_t max_bytes;      /* of `memory`; 0 for no limit */
};

struct ff_plan {
    FF_ARRAY(struct ff_target) targets;
    unsigned wants;     /* of the outputs and the filters together */
    bool is_conversion; /* set it to have everything that an output cannot carry named */
};

/* Plans the outputs of -o and --to, and checks the paths and the filters. With no -o the output is
 * `fallback_path`. `fallback_format` serves a path whose name does not tell; it may be NULL. */
bool ff_plan_outputs(struct ff_plan *plan, const struct ff_settings *settings,
                     const char *fallback_format, const char *fallback_path, struct ff_error *err);
/* Plans one output in `format`, into `memory`. */
bool ff_plan_memory(struct ff_plan *plan, const struct ff_settings *settings, const char *format,
                    struct ff_buf *memory, struct ff_error *err);
void ff_plan_free(struct ff_plan *plan);

/* NULL if the format cannot show that view of such a profile. */
const struct ff_writer *ff_writer_for(const struct ff_format *format, enum ff_view_kind view,
                                      bool diff);
unsigned ff_writer_wants(const struct ff_writer *writer, const struct ff_settings *settings);

#endif
