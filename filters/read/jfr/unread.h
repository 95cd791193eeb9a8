/* The event types that have stacks but count in no column, so that they can be named. */
#ifndef FF_READ_JFR_UNREAD_H
#define FF_READ_JFR_UNREAD_H

#include "base/error.h"
#include "base/span.h"

/* Ready when zeroed, and may be copied. */
struct ff_jfr_unread {
    struct ff_jfr_unread_type {
        char name[80];
        uint64_t events;
    } types[48];
    size_t count;
    uint64_t other_events; /* of the types that found no room */
};

void ff_jfr_count_unread(struct ff_jfr_unread *unread, struct ff_span type, uint64_t events);
/* A note if they are all the JDK's own, as most recordings have some; otherwise a warning. */
void ff_jfr_report_unread(struct ff_jfr_unread *unread, bool nothing_else, const char *source,
                          const struct ff_diag *diag);

#endif
