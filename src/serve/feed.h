/* Where a server's profiles come from. One thread keeps a feed up to date while any number of
 * others ask it for data. */
#ifndef FF_SERVE_FEED_H
#define FF_SERVE_FEED_H

#include "codec/json_writer.h"
#include "filters/transform/time_range.h"
#include "pipeline/settings.h"

/* What a request needs. Only a feed that cannot hold everything looks at it, and even that one may
 * give more. */
struct ff_demand {
    unsigned wants;
    const struct ff_time_range *ranges; /* with none, the times of `filter` say */
    size_t range_count;
    const struct ff_filter_options *filter;
};

/* Equal steps of time, from a time since 1970. */
struct ff_cells {
    int64_t start, step;
    size_t count;
    double *weights;
};

struct ff_feed {
    /* Works until `wake_fd` can be read, and returns at least every second or two. */
    void (*tend)(struct ff_feed *feed, int wake_fd);
    /* Adds the fields of /api/status to an open object. */
    void (*describe)(struct ff_feed *feed, struct ff_json_writer *json);
    /* Gives the caller a profile of its own, after the command line's filters. It initialises
     * `profile`, which the caller frees even after a failure. */
    bool (*load)(struct ff_feed *feed, const struct ff_demand *demand, struct ff_profile *profile,
                 struct ff_error *err);
    void (*free)(struct ff_feed *feed);
    /* The page counts time from this, since its numbers cannot hold nanoseconds since 1970. It is
     * 0 where the profile's start serves, and never changes once it is set. */
    _Atomic int64_t origin;
};

/* The last UTC midnight before `time`, so that links to a range usually survive a restart. */
int64_t ff_feed_origin(int64_t time);
/* The fields that every feed's status has. `origin` is 0 where times count from the profile's
 * start. */
void ff_feed_describe(struct ff_json_writer *json, uint64_t version, int64_t origin,
                      const struct ff_error *trouble);
/* Gives a profile to which nothing was added the column and the name that writers expect. */
void ff_feed_finish(struct ff_profile *profile, struct ff_span source);

#endif
