/* Java Flight Recorder files from the JDK, async-profiler and ourselves. Threads read whole JFR
 * chunks into profiles of their own, which are added up at the end. Threads that have no chunk help
 * with the others' (slices.c). */
#include "filters/read/reader.h"
#include "base/parallel.h"
#include "filters/read/jfr/events.h"
#include "filters/read/jfr/file.h"
#include "profile/merge.h"
#include "profile/origin.h"
#include "profile/rekey.h"

/* The first lane fills the caller's profile, and has no other. */
struct lane {
    struct ff_jfr_events events;
    struct ff_profile own;
};

struct reader {
    struct ff_read *read;
    struct ff_jfr_settings settings;
    struct ff_timeline span;
    struct lane *lanes;
    size_t first_columns; /* how many the first JFR chunk gave */
    unsigned threads;
    bool in_turn; /* one JFR chunk at a time */
    bool no_memory;
};

static void survey_jfr_chunk(void *context, unsigned index, struct ff_jfr_chunk *jfr_chunk)
{
    struct reader *r = context;
    struct lane *lane = &r->lanes[index];
    if (!lane->events.profile && ff_profile_init(&lane->own, r->read->profile->wants, r->read->err))
        ff_jfr_events_init(&lane->events, &lane->own, r->read->options);
    r->no_memory |= !lane->events.profile;
    if (lane->events.profile)
        ff_jfr_survey(&lane->events, jfr_chunk, &r->settings);
    ff_timeline_include(&r->span, jfr_chunk->start);
    ff_timeline_include(&r->span, jfr_chunk->end);
}

/* A JFR chunk's share of the threads is its share of the file. */
static unsigned threads_for(const struct reader *r, const struct ff_jfr_chunk *jfr_chunk)
{
    const struct ff_source *source = r->read->source;
    if (r->in_turn || (jfr_chunk->last && !jfr_chunk->offset))
        return r->threads;
    uint64_t size = FF_MAX(source->size, jfr_chunk->size);
    return source->file < 0 ? 1
                            : (unsigned)FF_MAX((r->threads * jfr_chunk->size + size / 2) / size, 1);
}

static bool read_jfr_chunk(void *context, unsigned index, struct ff_jfr_chunk *jfr_chunk)
{
    struct reader *r = context;
    struct ff_jfr_events *events = &r->lanes[index].events;
    if (!events->profile)
        return false;
    ff_jfr_add_events(events, threads_for(r, jfr_chunk));
    if (!jfr_chunk->offset)
        r->first_columns = events->profile->columns.count;
    return !events->profile->failure;
}

static void adopt_column(struct ff_profile *into, const struct lane *lane, ff_column_id id,
                         ff_column_id *adopted)
{
    if (id == FF_NONE || lane->own.failure)
        return;
    struct ff_column column = lane->own.columns.items[id];
    *adopted = ff_column(into, ff_string(&lane->own, column.name), ff_column_unit(&lane->own, id),
                         column.counted);
}

static void gather(struct ff_jfr_events *first, struct lane *lane)
{
    lane->own.timeline.clock = first->profile->timeline.clock;
    ff_profile_merge(first->profile, &lane->own, NULL);
    for (size_t i = 0; i < FF_JFR_COLUMNS; i++)
        adopt_column(first->profile, lane, lane->events.ids[i], &first->ids[i]);
    if (lane->events.own_primary_offset > first->own_primary_offset) {
        adopt_column(first->profile, lane, lane->events.own_primary, &first->own_primary);
        first->own_primary_offset = lane->events.own_primary_offset;
    }
}

/* The first JFR chunk's columns keep their order. Which lane meets a later column first depends on
 * timing, so those all count as arriving together. */
static void order_columns(struct reader *r)
{
    struct ff_profile *profile = r->read->profile;
    if (profile->columns.count <= r->first_columns + 1 || profile->failure)
        return;
    struct ff_column_arrival *arrivals = ff_zeroed(profile->columns.count, sizeof *arrivals);
    for (size_t id = 0; arrivals && id < profile->columns.count; id++)
        arrivals[id].order = FF_MIN(id, r->first_columns);
    if (ff_profile_allocated(profile, arrivals))
        profile->primary = ff_profile_sort_columns(profile, arrivals);
    free(arrivals);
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
    order_columns(r);
    if (r->span.start <= r->span.end) {
        ff_timeline_include(&profile->timeline, r->span.start);
        ff_timeline_include(&profile->timeline, r->span.end);
    }
    ff_set_command(profile, ff_buf_view(&r->settings.command), ' ');
    profile->host = ff_intern(profile, ff_buf_view(&r->settings.host));
    profile->one_event = r->settings.one_event;
    profile->timeline.clock = r->settings.relative ? FF_CLOCK_RELATIVE : FF_CLOCK_WALL;
    profile->timeline.timed = !r->settings.untimed;
    if (r->settings.untimed)
        profile->log.count = 0;
    if (r->settings.clockless)
        profile->timeline = (struct ff_timeline){.start = INT64_MAX, .end = INT64_MIN};
    ff_jfr_report_unread(&r->settings.unread, !profile->rows.count, r->read->source->name,
                         r->read->diag);
    if (first->period_unknown)
        ff_warn(r->read->diag, "%s: counted samples, since the file does not give their period",
                r->read->source->name);
}

static bool read_jfr(struct ff_read *read)
{
    /* A column's first sample settles whether it can be weighed by period, and adding up logs of
     * samples would need half as much memory again. */
    bool in_turn =
        read->options->weight == FF_WEIGHT_PERIOD || (read->profile->wants & FF_WANT_TIME);
    unsigned threads = ff_thread_count(read->options->threads), lanes = in_turn ? 1 : threads;
    struct reader r = {.read = read,
                       .threads = threads,
                       .in_turn = in_turn,
                       .span = {.start = INT64_MAX, .end = INT64_MIN},
                       .lanes = ff_zeroed(lanes, sizeof *r.lanes)};
    if (!r.lanes)
        return ff_fail_memory(read->err);
    ff_jfr_events_init(&r.lanes[0].events, read->profile, read->options);
    read->profile->timeline.clock = FF_CLOCK_WALL;
    bool ok = ff_jfr_read_file(read->source, lanes, threads,
                               &(struct ff_jfr_visitor){survey_jfr_chunk, read_jfr_chunk, &r},
                               read->diag, read->err) &&
              !r.no_memory;
    for (unsigned i = 1; i < lanes; i++) {
        if (ok && r.lanes[i].events.profile)
            gather(&r.lanes[0].events, &r.lanes[i]);
        ff_profile_free(&r.lanes[i].own);
    }
    if (ok)
        finish(&r);
    ff_buf_free(&r.settings.command);
    ff_buf_free(&r.settings.host);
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
    .summary = "Java Flight Recorder, from the JDK, async-profiler or Datadog",
    .probe = looks_like_jfr,
    .read = read_jfr,
};
