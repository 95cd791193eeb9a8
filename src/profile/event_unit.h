/* The names of perf events: what their periods count, and which are one event. */
#ifndef FF_PROFILE_EVENT_UNIT_H
#define FF_PROFILE_EVENT_UNIT_H

#include "base/buf.h"

/* A column's unit for an event as perf names it, with or without a PMU and modifiers:
 * "nanoseconds" for the clocks, "cycles" for "cpu/cycles/ppp", and "events" for the unknown. */
const char *ff_event_unit(struct ff_span event);
/* A NUL-terminated name without perf's modifiers, as in cycles:ppp, which say how it was counted.
 */
struct ff_span ff_plain_event(struct ff_span event);
/* Whether an amount of `unit` needs "of EVENT" after it. "32 goroutines" and "8 s" need no "of
 * goroutine" or "of time". */
bool ff_event_adds_to_unit(struct ff_span event, const char *unit);

/* The label that says which kind of core took a sample, on a processor that has several. */
#define FF_LABEL_CORE "core"

/* On such a processor perf opens an event once for each kind of core. For "cpu_atom/cycles/P" this
 * appends "cycles:P" to `merged` and returns the label's value, "cpu_atom". It returns nothing for
 * other events, and also when `wanted`, which is --event or NULL, names a kind of core: the events
 * then stay apart, so that one can be picked. */
struct ff_span ff_merge_hybrid_event(struct ff_span event, const char *wanted,
                                     struct ff_buf *merged);

#endif
