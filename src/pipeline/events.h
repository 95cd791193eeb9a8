/* Choosing among a profile's events and value types. */
#ifndef FF_PIPELINE_EVENTS_H
#define FF_PIPELINE_EVENTS_H

#include "filters/read/options.h"
#include "profile/profile.h"

/* Applies --event, which drops the other columns, and --weight. Gives an empty profile a column,
 * so that `primary` is always valid afterwards. */
bool ff_choose_event(struct ff_profile *profile, const struct ff_read_options *options,
                     struct ff_error *err);
/* Fails if the default event weighs nothing while another has data, as the bytes in use of a Go
 * heap profile may. With --allow-empty, or an output that holds every event, it only warns. */
bool ff_check_default_event(const struct ff_profile *profile, const struct ff_read_options *options,
                            const struct ff_diag *diag, struct ff_error *err);
/* Names the events that an output of the primary column leaves out. Other measures of the same
 * samples are named only with `value_types_too`. */
void ff_warn_of_other_events(const struct ff_profile *profile, bool value_types_too,
                             const struct ff_diag *diag);

#endif
