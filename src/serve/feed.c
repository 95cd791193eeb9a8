#include "serve/feed.h"

#include "base/clock.h"
#include "base/escape.h"

#define DAY (FF_SECOND * 24 * 3600)

int64_t ff_feed_origin(int64_t time)
{
    return time / DAY * DAY;
}

void ff_feed_describe(struct ff_buf *json, uint64_t version, int64_t origin,
                      const struct ff_error *trouble)
{
    ff_buf_text(json, "\"version\":");
    ff_buf_u64(json, version);
    ff_buf_text(json, ",\"origin\":\"");
    if (origin)
        ff_buf_i64(json, origin);
    ff_buf_text(json, "\",\"error\":");
    ff_escape_json(json, trouble->kind ? ff_span_of(ff_error_text(trouble).text) : ff_span_of(""));
}

void ff_feed_finish(struct ff_profile *profile, struct ff_span source)
{
    if (!profile->columns.count)
        ff_add_column(profile, (struct ff_column){.counted = true});
    profile->source = ff_intern(profile, source);
}
