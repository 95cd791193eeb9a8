/* Java Flight Recorder files, in the event types that JDK Mission Control has pages for. */
#include "filters/write/jfr/writer.h"

#include "base/clock.h"
#include "profile/expansion.h"

/* A JFR chunk's header gives its size, so it is built in memory. Each JFR chunk repeats the
 * constants that it uses. */
enum { JFR_CHUNK_EVENTS_SIZE = 16 << 20, EVENTS_TO_CONSTANTS = 16, MAX_JFR_CHUNK_SIZE = 256 << 20 };
enum { VERSION = 2 << 16, COMPRESSED_INTEGERS = 1 };

static enum ff_jfr_id suitable_event(const struct ff_profile *profile, ff_column_id id)
{
    struct ff_span name = ff_string(profile, profile->columns.items[id].name);
    bool time = strcmp(ff_column_unit(profile, id), "nanoseconds") == 0;
    if (strcmp(ff_column_unit(profile, id), "bytes") == 0)
        return FF_JFR_ID_ALLOCATION;
    if (time && (ff_span_is(name, "lock") || ff_span_is(name, "delay")))
        return FF_JFR_ID_MONITOR;
    if (time && (ff_span_starts(name, "offcpu") || ff_span_starts(name, "off-cpu")))
        return FF_JFR_ID_PARK;
    return id == profile->primary || ff_span_is(name, "cpu") ? FF_JFR_ID_EXECUTION
                                                             : FF_JFR_ID_OTHER;
}

/* Each event type holds one column, and the primary one chooses first. */
static void choose_events(struct ff_jfr_out *w)
{
    const struct ff_profile *profile = w->profile;
    bool taken[FF_JFR_ID_OTHER + 1] = {[FF_JFR_ID_OTHER] = true};
    for (size_t i = 0; i < profile->columns.count; i++) {
        ff_column_id id = (ff_column_id)((profile->primary + i) % profile->columns.count);
        /* Skip a column that only counts the primary column's events. */
        if (i && profile->one_event && profile->columns.items[profile->primary].counted &&
            profile->columns.items[id].total ==
                ff_value_of(profile->columns.items[profile->primary].count) &&
            strcmp(ff_column_unit(profile, id), "samples") == 0)
            continue;
        enum ff_jfr_id event = suitable_event(profile, id);
        w->event_ids[id] = taken[event] ? FF_JFR_ID_OTHER + id : event;
        taken[event] = true;
        bool execution = w->event_ids[id] == FF_JFR_ID_EXECUTION;
        w->ticks.columns[id] =
            (struct ff_tick_column){.wanted = true,
                                    .by_number = execution,
                                    .fractions = execution || w->event_ids[id] >= FF_JFR_ID_OTHER};
    }
}

static void put_description(struct ff_jfr_out *w, struct ff_buf *out, ff_column_id id)
{
    const struct ff_profile *profile = w->profile;
    const struct ff_tick_column *column = &w->ticks.columns[id];
    enum ff_clock clock =
        profile->timeline.start <= profile->timeline.end ? profile->timeline.clock : FF_CLOCK_NONE;
    ff_jfr_put(&w->body, FF_JFR_ID_COLUMN);
    ff_jfr_put(&w->body, 0);
    ff_jfr_put(&w->body, w->event_ids[id]);
    ff_jfr_put_string(&w->body, ff_string(profile, profile->columns.items[id].name));
    ff_jfr_put_string(&w->body, ff_string(profile, profile->columns.items[id].unit));
    ff_jfr_put_string(&w->body, ff_span_of(clock == FF_CLOCK_WALL       ? "wall"
                                           : clock == FF_CLOCK_RELATIVE ? "relative"
                                                                        : ""));
    ff_jfr_put(&w->body, column->uniform ? column->period : 0);
    const bool flags[] = {column->billionths, column->counted, w->ticks.entries.timed,
                          id == profile->primary, profile->one_event};
    for (size_t i = 0; i < FF_COUNT(flags); i++)
        ff_jfr_put(&w->body, flags[i]);
    ff_jfr_put_string(&w->body, ff_string(profile, profile->command));
    ff_jfr_put_string(&w->body, ff_string(profile, profile->host));
    ff_jfr_put_event(out, &w->body);
}

static void put_event(struct ff_jfr_out *w, struct ff_buf *out, const struct ff_tick *tick,
                      int64_t start)
{
    uint32_t id = w->event_ids[tick->row->column];
    bool waits = id == FF_JFR_ID_MONITOR || id == FF_JFR_ID_PARK;
    ff_node_id node = tick->row->node;
    uint32_t leaf_class = waits || id == FF_JFR_ID_ALLOCATION ? ff_jfr_take_class(w, &node) : 0;
    struct ff_buf *body = &w->body;
    ff_jfr_put(body, id);
    ff_jfr_put(body, (uint64_t)(tick->time - start));
    if (waits)
        ff_jfr_put(body, tick->weight);
    ff_jfr_put(body, ff_jfr_thread_key(w, tick->row->labels));
    ff_jfr_put(body, ff_jfr_stack_key(w, node));
    if (waits || id == FF_JFR_ID_ALLOCATION)
        ff_jfr_put(body, leaf_class);
    if (waits) {
        /* The owner and address of a monitor; the timeout, deadline and address of a park. */
        for (int unknown = id == FF_JFR_ID_PARK ? 3 : 2; unknown; unknown--)
            ff_jfr_put(body, 0);
    } else {
        bool uniform = id == FF_JFR_ID_EXECUTION && w->ticks.columns[tick->row->column].uniform;
        ff_jfr_put(body, uniform ? ff_jfr_state_key(w) : tick->weight);
    }
    ff_jfr_put_event(out, body);
}

static void put_big_endian(struct ff_buf *out, uint64_t number, unsigned size)
{
    while (size--)
        ff_buf_byte(out, (char)(number >> 8 * size));
}

/* A tick is a nanosecond, counted from the start of the JFR chunk. */
static void put_jfr_chunk(struct ff_jfr_out *w, struct ff_sink *sink, struct ff_buf *events,
                          int64_t start, int64_t end)
{
    size_t checkpoint = FF_JFR_HEADER_SIZE + events->len;
    ff_jfr_put_pools(w, events);
    size_t metadata = FF_JFR_HEADER_SIZE + events->len;
    ff_jfr_put_metadata(w, events);
    const uint64_t header[] = {
        FF_JFR_HEADER_SIZE + events->len, checkpoint, metadata, (uint64_t)start,
        (uint64_t)(end - start),          0,          FF_SECOND};
    ff_buf_span(&sink->buf, FF_SPAN(FF_JFR_MAGIC));
    put_big_endian(&sink->buf, VERSION, 4);
    for (size_t i = 0; i < FF_COUNT(header); i++)
        put_big_endian(&sink->buf, header[i], 8);
    put_big_endian(&sink->buf, COMPRESSED_INTEGERS, 4);
    w->failed |= events->failed || w->body.failed;
    if (!w->failed)
        ff_sink_write(sink, events->data, events->len);
    events->len = 0;
}

static bool is_full(const struct ff_jfr_out *w, const struct ff_buf *events)
{
    size_t constants = ff_jfr_pools_size(w);
    return events->len + constants > MAX_JFR_CHUNK_SIZE ||
           (events->len > JFR_CHUNK_EVENTS_SIZE && events->len / EVENTS_TO_CONSTANTS > constants);
}

static void put_jfr_chunks(struct ff_jfr_out *w, struct ff_sink *sink)
{
    struct ff_buf events = {0};
    struct ff_tick tick;
    bool more = ff_ticks_next(&w->ticks, &tick);
    int64_t start = w->ticks.start;
    do {
        w->jfr_chunk++;
        for (ff_column_id id = 0; id < w->profile->columns.count; id++)
            if (w->event_ids[id])
                put_description(w, &events, id);
        for (; more && !w->failed && !is_full(w, &events); more = ff_ticks_next(&w->ticks, &tick))
            put_event(w, &events, &tick, start);
        int64_t end = more ? tick.time : w->ticks.end;
        put_jfr_chunk(w, sink, &events, start, end);
        start = end;
    } while (more && !w->failed && !sink->buf.failed);
    ff_buf_free(&events);
}

static bool write_jfr(const struct ff_write *write)
{
    if (!ff_check_expansion(write->profile, (struct ff_expansion){0}, "jfr output", write->err))
        return false;
    struct ff_jfr_out w = {
        .profile = write->profile,
        .event_ids = ff_zeroed(write->profile->columns.count, sizeof *w.event_ids),
    };
    bool ok = (w.event_ids && ff_ticks_open(&w.ticks, write)) || ff_fail_memory(write->err);
    if (ok)
        choose_events(&w);
    ok = ok && ff_ticks_start(&w.ticks);
    if (ok)
        put_jfr_chunks(&w, write->sink);
    ff_ticks_close(&w.ticks);
    ff_jfr_free_pools(&w);
    ff_buf_free(&w.body);
    free(w.event_ids);
    return ok && (!w.failed || ff_fail_memory(write->err));
}

const struct ff_writer ff_jfr_writer = {.shows = FF_SHOWS_PROFILE,
                                        .wants_with = ff_wants_everything,
                                        .canonical = true,
                                        .write = write_jfr};
