/* What the period of a perf event counts. */
#ifndef FF_PROFILE_EVENT_UNIT_H
#define FF_PROFILE_EVENT_UNIT_H

#include "base/span.h"

/* A column's unit for an event as perf names it, with or without a PMU and modifiers:
 * "nanoseconds" for the clocks, "cycles" for "cpu/cycles/ppp", and "events" for the unknown. */
const char *ff_event_unit(struct ff_span event);
/* A NUL-terminated name without perf's modifiers, as in cycles:ppp, which say how it was counted.
 */
struct ff_span ff_plain_event(struct ff_span event);

#endif
