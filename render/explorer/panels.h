/* The data of the explorer's Source and Hosts panels, as JSON. A page in a file carries it for the
 * whole profile, and a server makes it on request, for the page's filters. web/panels describes
 * each field. The profile must have the names of views. */
#ifndef FF_RENDER_EXPLORER_PANELS_H
#define FF_RENDER_EXPLORER_PANELS_H

#include "codec/json_writer.h"
#include "profile/writer.h"

/* Adds an object: the annotated source of one function. Read with FF_WANTS_OF_LINES. */
bool ff_panel_source(struct ff_json_writer *json, const struct ff_profile *profile,
                     struct ff_span function, const struct ff_write_options *options,
                     struct ff_error *err);
/* Adds the member "listings": for each event, the same for its costliest functions. */
bool ff_panel_sources(struct ff_json_writer *json, const struct ff_profile *profile,
                      const struct ff_write_options *options, struct ff_error *err);

/* False for the labels of threads and processes, which are not expected to be alike. */
bool ff_label_names_peers(struct ff_span key);
/* Adds an object: the values of the label `key`, those that stand out first. */
bool ff_panel_ranking(struct ff_json_writer *json, const struct ff_profile *profile,
                      const char *key, const struct ff_write_options *options,
                      struct ff_error *err);
/* Adds the member "peerLabels", the labels that have enough values to be ranked. Unless the page
 * is served, also "rankings": for each event, one for each of those labels. */
bool ff_panel_rankings(struct ff_json_writer *json, const struct ff_profile *profile,
                       const struct ff_write_options *options, struct ff_error *err);

#endif
