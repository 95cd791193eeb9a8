/* The Firefox Profiler's processed format: the chosen event, with a track for each thread. */
#include "base/clock.h"
#include "base/version.h"
#include "codec/firefox_format.h"
#include "filters/write/entries.h"
#include "filters/write/firefox/tables.h"

enum { MAX_SHOWN_THREADS = 16 };

struct sample {
    ff_value weight; /* in the file's unit */
    int64_t time;    /* from the start */
    ff_node_id node; /* FF_ROOT with no weight marks the start of a pause */
};

struct thread {
    struct ff_thread id;
    ff_value total;
    size_t arrival;
    int64_t busy_until;
    FF_ARRAY(struct sample) samples;
};

struct writer {
    const struct ff_profile *profile;
    const struct ff_column *column;
    struct ff_json_writer json;
    bool timed, is_time;
    uint64_t period; /* the nanoseconds that every sample stands for, or 0 if they differ */
    int64_t start, end, interval;
    FF_ARRAY(struct thread) threads;
    struct ff_map places; /* of threads */
};

/* The profiler knows three weights: samples, milliseconds and bytes. */
static const char *weight_type(const struct writer *w)
{
    if (w->is_time && !w->period)
        return "tracing-ms";
    return strcmp(ff_string(w->profile, w->column->unit).ptr, "bytes") == 0 ? "bytes" : "samples";
}

static bool counts_samples(const struct writer *w)
{
    return w->period || (w->column->counted && w->column->total == ff_value_of(w->column->count));
}

static uint64_t common_period(const struct writer *w)
{
    const struct ff_profile *profile = w->profile;
    if (!w->is_time || !w->column->counted || !w->column->count)
        return 0;
    uint64_t period = (uint64_t)ff_value_round(w->column->total) / w->column->count;
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct ff_row *row = &profile->rows.items[i];
        if (row->column == profile->primary && row->weight != ff_value_of(row->count * period))
            return 0;
    }
    return period;
}

/* NULL if memory ran out. */
static struct thread *thread_for(struct writer *w, struct ff_thread id)
{
    uint64_t key = ff_hash_pair((uint64_t)id.pid, ff_hash(id.name.ptr, id.name.len));
    uint32_t place = ff_map_get(&w->places, key, (uint64_t)id.tid);
    if (place != FF_NONE)
        return &w->threads.items[place];
    place = (uint32_t)w->threads.count;
    return FF_PUSH(w->threads, (struct thread){.id = id, .arrival = place}) &&
                   ff_map_put(&w->places, key, (uint64_t)id.tid, place)
               ? &w->threads.items[place]
               : NULL;
}

/* The profiler draws a sample as lasting until the next, so a pause needs an empty one. Samples
 * without times are laid end to end. */
static bool add_sample(struct writer *w, struct thread *thread, const struct ff_entry *entry)
{
    const int64_t max_time = INT64_MAX / 4;
    int64_t length = w->is_time ? FF_MIN(ff_value_round(entry->weight), max_time) : w->interval;
    int64_t time =
        w->timed ? FF_MIN(entry->time - w->start, max_time) : FF_MIN(thread->busy_until, max_time);
    bool pause =
        w->is_time && thread->samples.count && time - thread->busy_until > (int64_t)w->period;
    if (pause && !FF_PUSH(thread->samples, (struct sample){.time = thread->busy_until}))
        return false;
    thread->busy_until = time + length;
    thread->total += entry->weight;
    w->end = FF_MAX(w->end, thread->busy_until);
    ff_value weight =
        w->period ? ff_value_of(entry->count) : entry->weight / (w->is_time ? FF_MILLISECOND : 1);
    return FF_PUSH(thread->samples, (struct sample){weight, time, entry->row->node});
}

static int compare_threads(const void *a, const void *b, void *context)
{
    (void)context;
    const struct thread *x = a, *y = b;
    return x->total != y->total ? FF_ORDER(y->total, x->total) : FF_ORDER(x->arrival, y->arrival);
}

/* The profiler needs at least one thread. */
static bool gather_threads(struct writer *w, const struct ff_write *write)
{
    const struct ff_profile *profile = w->profile;
    struct ff_entries entries;
    uint32_t *places = ff_unset_ids(profile->label_sets.texts.count);
    bool ok = ff_entries_open(&entries, write) && places;
    for (struct ff_entry entry; ok && ff_entries_next(&entries, &entry);) {
        if (entry.row->column != profile->primary)
            continue;
        uint32_t *place = &places[entry.row->labels];
        struct thread *thread = *place == FF_NONE
                                    ? thread_for(w, ff_thread_of(profile, entry.row->labels))
                                    : &w->threads.items[*place];
        ok = thread && add_sample(w, thread, &entry);
        *place = ok ? (uint32_t)thread->arrival : FF_NONE;
    }
    ff_entries_close(&entries);
    free(places);
    ok = ok && (w->threads.count || thread_for(w, ff_thread_of(profile, 0)));
    ff_sort(w->threads.items, w->threads.count, sizeof(struct thread), compare_threads, NULL);
    return ok;
}

static void put_milliseconds(struct writer *w, const char *key, int64_t time)
{
    ff_json_put_value(&w->json, key, (ff_value)time * (FF_VALUE_ONE / FF_MILLISECOND));
}

static void put_first_threads(struct writer *w, const char *key, size_t count)
{
    ff_json_begin(&w->json, key, '[');
    for (size_t i = 0; i < FF_MIN(count, w->threads.count); i++)
        ff_json_put_int(&w->json, NULL, (int64_t)i);
    ff_json_end(&w->json, ']');
}

static void put_meta(struct writer *w)
{
    const struct ff_profile *profile = w->profile;
    struct ff_json_writer *json = &w->json;
    ff_json_begin(json, "meta", '{');
    ff_json_put_int(json, "version", FF_FIREFOX_GECKO_VERSION);
    ff_json_put_int(json, "preprocessedProfileVersion", FF_FIREFOX_PROCESSED_VERSION);
    put_milliseconds(w, "interval", w->interval);
    put_milliseconds(w, "startTime", w->start);
    put_milliseconds(w, "profilingStartTime", 0);
    put_milliseconds(w, "profilingEndTime", w->end);
    ff_json_put_string(json, "product",
                       profile->command ? ff_string(profile, profile->command)
                                        : FF_SPAN("flamefold"));
    ff_json_put_text(json, "importedFrom", "flamefold " FF_VERSION);
    ff_json_put_int(json, "processType", 0);
    ff_json_put_int(json, "stackwalk", 0);
    ff_json_put_bool(json, "symbolicated", true);
    ff_json_put_bool(json, "symbolicationNotSupported", true);
    ff_json_put_bool(json, "sourceCodeIsNotOnSearchfox", true);
    ff_json_put_bool(json, "keepProfileThreadOrder", true);
    put_first_threads(w, "initialVisibleThreads", MAX_SHOWN_THREADS);
    put_first_threads(w, "initialSelectedThreads", 1);
    ff_firefox_put_repeated(json, "markerSchema", "", 0);
    ff_firefox_put_categories(json);
    /* The profiler ignores this member; our reader takes the column from it. */
    ff_json_begin(json, "flamefold", '{');
    ff_json_put_string(json, "event", ff_string(profile, w->column->name));
    ff_json_put_string(json, "unit", ff_string(profile, w->column->unit));
    ff_json_put_bool(json, "counted", counts_samples(w));
    ff_json_put_bool(json, "timed", w->timed);
    ff_json_end(json, '}');
    ff_json_end(json, '}');
}

static void put_samples(struct writer *w, const struct thread *thread)
{
    struct ff_json_writer *json = &w->json;
    const struct sample *samples = thread->samples.items;
    size_t count = thread->samples.count;
    ff_json_break(json, "\n");
    ff_json_begin(json, "samples", '{');
    ff_json_put_int(json, "length", (int64_t)count);
    ff_json_put_text(json, "weightType", weight_type(w));
    ff_json_begin(json, "stack", '[');
    for (size_t i = 0; i < count; i++) {
        if (samples[i].node)
            ff_json_put_int(json, NULL, samples[i].node - 1);
        else
            ff_json_put_null(json, NULL);
    }
    ff_json_end(json, ']');
    ff_json_begin(json, "timeDeltas", '[');
    for (size_t i = 0; i < count; i++)
        put_milliseconds(w, NULL, samples[i].time - (i ? samples[i - 1].time : 0));
    ff_json_end(json, ']');
    ff_json_begin(json, "weight", '[');
    for (size_t i = 0; i < count; i++)
        ff_json_put_value(json, NULL, samples[i].weight);
    ff_json_end(json, ']');
    ff_json_end(json, '}');
}

/* The profiler tells tracks apart by tid, so one that is unknown or taken gets a number after it.
 */
static bool put_ids(struct writer *w, const struct thread *thread, struct ff_map *taken)
{
    struct ff_thread id = thread->id;
    if (id.pid == FF_NO_ID)
        ff_json_put_text(&w->json, "pid", "?");
    else
        ff_json_put_quoted_int(&w->json, "pid", id.pid);
    bool is_new = id.tid != FF_NO_ID && ff_map_get(taken, (uint64_t)id.tid, 0) == FF_NONE;
    struct ff_buf *out = ff_json_put(&w->json, "tid");
    if (is_new)
        ff_buf_i64(out, id.tid);
    else if (id.tid == FF_NO_ID)
        ff_buf_printf(out, "\"?.%zu\"", thread->arrival);
    else
        ff_buf_printf(out, "\"%jd.%zu\"", (intmax_t)id.tid, thread->arrival);
    return ff_map_put(taken, (uint64_t)id.tid, 0, 0);
}

static bool put_thread(struct writer *w, const struct thread *thread, struct ff_map *taken)
{
    struct ff_json_writer *json = &w->json;
    struct ff_thread id = thread->id;
    ff_json_break(json, "\n");
    ff_json_begin(json, NULL, '{');
    ff_json_put_string(json, "name", id.name.len ? id.name : FF_SPAN(FF_FIREFOX_UNNAMED_THREAD));
    bool ok = put_ids(w, thread, taken);
    /* A main thread is drawn as its process. */
    bool is_main = w->threads.count == 1 || (id.tid != FF_NO_ID && id.tid == id.pid);
    is_main = is_main && ff_map_get(taken, (uint64_t)id.pid, 1) == FF_NONE;
    ok = ok && (!is_main || ff_map_put(taken, (uint64_t)id.pid, 1, 0));
    ff_json_put_bool(json, "isMainThread", is_main);
    ff_json_put_text(json, "processType", "default");
    ff_json_put_int(json, "processStartupTime", 0);
    ff_json_put_null(json, "processShutdownTime");
    ff_json_put_int(json, "registerTime", 0);
    ff_json_put_null(json, "unregisterTime");
    ff_firefox_put_repeated(json, "pausedRanges", "", 0);
    ff_firefox_put_empty(
        json, "markers",
        (const char *[]){"data", "name", "startTime", "endTime", "phase", "category", NULL});
    put_samples(w, thread);
    ff_json_end(json, '}');
    return ok;
}

static bool write_firefox(const struct ff_write *write)
{
    const struct ff_profile *profile = write->profile;
    struct writer w = {.profile = profile,
                       .column = profile->columns.count ? &profile->columns.items[profile->primary]
                                                        : &(struct ff_column){0},
                       .json = {.out = &write->sink->buf},
                       .timed = ff_writes_time(write)};
    w.is_time = strcmp(ff_string(profile, w.column->unit).ptr, "nanoseconds") == 0;
    w.period = common_period(&w);
    w.interval = w.period ? (int64_t)w.period : FF_MILLISECOND;
    w.start = w.timed && profile->log.count
                  ? FF_MIN(profile->timeline.start, profile->log.items[0].time)
                  : 0;
    ff_note_labels_lost(write);
    struct ff_map taken = {0};
    bool ok = gather_threads(&w, write);
    ff_json_begin(&w.json, NULL, '{');
    put_meta(&w);
    ff_firefox_put_repeated(&w.json, "libs", "", 0);
    ok = ok && ff_firefox_put_shared(&w.json, profile);
    ff_json_begin(&w.json, "threads", '[');
    for (size_t i = 0; i < w.threads.count; i++) {
        ok = ok && put_thread(&w, &w.threads.items[i], &taken);
        free(w.threads.items[i].samples.items);
    }
    ff_json_end(&w.json, ']');
    ff_json_end(&w.json, '}');
    ff_buf_byte(w.json.out, '\n');
    free(w.threads.items);
    ff_map_free(&w.places);
    ff_map_free(&taken);
    return ok || ff_fail_memory(write->err);
}

static unsigned wants_one_event(const struct ff_write_options *options)
{
    return ff_wants_everything(options) & ~(unsigned)FF_WANT_COLUMNS;
}

const struct ff_writer ff_firefox_writer = {.shows = FF_SHOWS_PROFILE,
                                            .wants_with = wants_one_event,
                                            .canonical = true,
                                            .write = write_firefox};
