#include "serve/feed.h"

#include "base/clock.h"

#define DAY (FF_SECOND * 24 * 3600)

int64_t ff_feed_origin(int64_t time)
{
    return time / DAY * DAY;
}

void ff_feed_describe(struct ff_json_writer *json, uint64_t version, int64_t origin,
                      const struct ff_error *trouble)
{
    ff_json_put_int(json, "version", (int64_t)version);
    if (origin)
        ff_json_put_quoted_int(json, "origin", origin);
    else
        ff_json_put_text(json, "origin", "");
    ff_json_put_text(json, "error", trouble->kind ? ff_error_text(trouble).text : "");
}

void ff_feed_finish(struct ff_profile *profile, struct ff_span source)
{
    if (!profile->columns.count)
        ff_add_column(profile, (struct ff_column){.counted = true});
    profile->source = ff_intern(profile, source);
}
