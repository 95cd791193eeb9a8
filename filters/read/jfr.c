/* Java Flight Recorder files from the JDK, async-profiler and ourselves. Several chunks are read at
 * once, each into a profile of its own, and added up in the order of the file. */
#include "base/parallel.h"
#include "filters/read/jfr_events.h"
#include "filters/read/reader.h"
#include "profile/merge.h"

/* The first lane fills the caller's profile, and has no other. */
struct lane {
    struct ff_jfr_events events;
    struct ff_profile own;
    struct ff_merger merger;
};

struct reader {
    struct ff_read *read;
    struct ff_jfr_settings settings;
    struct lane *lanes;
};

static bool prepare(struct reader *r, struct lane *lane)
{
    struct ff_profile *profile = r->read->profile;
    if (!lane->merger.into && !ff_profile_init(&lane->own, profile->wants, r->read->err))
        return false;
    lane->merger.into = profile;
    lane->merger.from = &lane->own;
    ff_profile_clear_samples(&lane->own);
    lane->own.timeline.clock = profile->timeline.clock;
    ff_jfr_events_init(&lane->events, &lane->own, r->read->options);
    return true;
}

static void add_events(void *context, unsigned index)
{
    ff_jfr_add_events(&((struct lane *)context)[index].events);
}

static void adopt_column(struct lane *lane, ff_column_id id, ff_column_id *into)
{
    if (id == FF_NONE || lane->own.failure)
        return;
    struct ff_column column = lane->own.columns.items[id];
    *into = ff_column(lane->merger.into, ff_string(&lane->own, column.name),
                      ff_column_unit(&lane->own, id), column.counted);
}

static void gather(struct lane *lane, struct ff_jfr_events *first)
{
    ff_merger_add(&lane->merger, NULL);
    for (size_t i = 0; i < FF_JFR_COLUMNS; i++)
        adopt_column(lane, lane->events.ids[i], &first->ids[i]);
    adopt_column(lane, lane->events.own_primary, &first->own_primary);
}

static bool read_chunks(void *context, struct ff_jfr_chunk *chunks, unsigned count)
{
    struct reader *r = context;
    struct ff_profile *profile = r->read->profile;
    for (unsigned i = 1; i < count; i++)
        if (!prepare(r, &r->lanes[i]))
            return false;
    for (unsigned i = 0; i < count; i++)
        ff_jfr_survey(&r->lanes[i].events, &chunks[i], &r->settings);
    ff_parallel(count, add_events, r->lanes);
    for (unsigned i = 0; i < count; i++) {
        if (i)
            gather(&r->lanes[i], &r->lanes[0].events);
        ff_timeline_include(&profile->timeline, chunks[i].start);
        ff_timeline_include(&profile->timeline, chunks[i].end);
    }
    return ff_profile_ok(profile, r->read->err);
}

static void finish(struct reader *r)
{
    struct ff_profile *profile = r->read->profile;
    const struct ff_jfr_events *first = &r->lanes[0].events;
    for (size_t i = FF_JFR_COLUMNS; i-- > 0;)
        if (first->ids[i] != FF_NONE)
            profile->primary = first->ids[i];
    if (first->own_primary != FF_NONE)
        profile->primary = first->own_primary;
    profile->one_event = r->settings.one_event;
    profile->timeline.clock = r->settings.relative ? FF_CLOCK_RELATIVE : FF_CLOCK_WALL;
    profile->timeline.timed = !r->settings.untimed;
    if (r->settings.untimed)
        profile->log.count = 0;
    if (r->settings.clockless)
        profile->timeline = (struct ff_timeline){.start = INT64_MAX, .end = INT64_MIN};
    if (first->period_unknown)
        ff_warn(r->read->diag, "%s: counted samples, since the file does not give their period",
                r->read->source->name);
}

static bool read_jfr(struct ff_read *read)
{
    /* A column's first sample settles whether it can be weighed by period. */
    unsigned threads =
        read->options->weight == FF_WEIGHT_PERIOD ? 1 : ff_thread_count(read->options->threads);
    struct reader r = {.read = read, .lanes = ff_zeroed(threads, sizeof *r.lanes)};
    if (!r.lanes)
        return ff_fail_memory(read->err);
    ff_jfr_events_init(&r.lanes[0].events, read->profile, read->options);
    read->profile->timeline.clock = FF_CLOCK_WALL;
    bool ok = ff_jfr_parse(read->source, threads, read_chunks, &r, read->diag, read->err);
    if (ok)
        finish(&r);
    for (unsigned i = 1; i < threads; i++) {
        ff_merger_free(&r.lanes[i].merger);
        ff_profile_free(&r.lanes[i].own);
    }
    free(r.lanes);
    return ok;
}

static enum ff_match looks_like_jfr(struct ff_span head, bool whole)
{
    (void)whole;
    return ff_span_equal(ff_span_head(head, 4), FF_SPAN(FF_JFR_MAGIC)) ? FF_MATCH_CERTAIN
                                                                       : FF_MATCH_NO;
}

const struct ff_reader ff_jfr_reader = {
    .name = "jfr",
    .summary = "Java Flight Recorder, from the JDK or async-profiler",
    .probe = looks_like_jfr,
    .read = read_jfr,
};
