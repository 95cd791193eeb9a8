#include "serve/live.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "filters/transform/transform.h"
#include "os/process.h"
#include "pipeline/events.h"
#include "pipeline/sum.h"
#include "profile/rekey.h"
#include "record/jvm/attach.h"

#define SLICE FF_SECOND
enum { WANTS = FF_WANT_TIME | FF_WANT_LABELS | FF_WANT_COLUMNS | FF_WANT_BOUNDS, MAX_SCRAPES = 8 };

enum { DEFAULT_EVENTS = 5 };
static const char *const native_events[DEFAULT_EVENTS] = {"cpu", "wall", "offcpu", "page-faults",
                                                          "context-switches"};
static const char *const jvm_events[DEFAULT_EVENTS] = {"cpu", "wall", "offcpu", "alloc", "lock"};

struct live {
    struct ff_feed feed;
    struct ff_live_options options;
    const struct ff_settings *settings;
    const struct ff_diag *diag;
    int wake_fd;
    int process; /* its directory in /proc, which a later process of the same id does not share */
    bool is_jvm;
    struct ff_recorder *recorder;
    int64_t next_take;
    const char *events[DEFAULT_EVENTS + 1];
    size_t event_count;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    /* What requests have asked for. Each counts up `asked`, and waits for `done` to follow. */
    bool wanted, closed;
    const char *wanted_event;
    unsigned scrapes;
    uint64_t asked, done;
    /* The recorder's actual state, set by the thread that runs tend(). */
    bool running;
    const char *event;
    uint64_t version;
    struct ff_error trouble;
    FF_ARRAY(struct ff_profile) slices; /* oldest first */
};

static void forget_before(struct live *live, int64_t time)
{
    size_t old = 0;
    for (; old < live->slices.count && live->slices.items[old].timeline.end < time; old++)
        ff_profile_free(&live->slices.items[old]);
    live->slices.count -= old;
    if (old)
        memmove(live->slices.items, live->slices.items + old,
                live->slices.count * sizeof *live->slices.items);
}

static bool take_slice(struct live *live, struct ff_error *err)
{
    struct ff_profile slice;
    bool ok = ff_recorder_take(live->recorder, &slice, err);
    live->next_take = ff_now(CLOCK_MONOTONIC) + SLICE;
    pthread_mutex_lock(&live->lock);
    if (ok && !live->scrapes)
        forget_before(live, slice.timeline.end - live->options.history);
    ok = ok && (FF_PUSH(live->slices, slice) || ff_fail_memory(err));
    live->version += ok;
    pthread_mutex_unlock(&live->lock);
    if (!ok)
        ff_profile_free(&slice);
    return ok;
}

static bool stop_recorder(struct live *live, struct ff_error *err)
{
    bool ok = !live->recorder || (ff_recorder_stop(live->recorder, err) && take_slice(live, err));
    ff_recorder_free(live->recorder);
    live->recorder = NULL;
    return ok;
}

static bool start_recorder(struct live *live, const char *event, struct ff_error *err)
{
    if (faccessat(live->process, "stat", F_OK, 0) != 0)
        return ff_fail(err, "process %ld has exited", live->options.record.pid);
    live->options.record.events = event;
    live->recorder = ff_recorder_start(
        &live->options.record,
        WANTS | live->options.wants | ff_transform_wants(&live->settings->filter), live->diag, err);
    live->next_take = ff_now(CLOCK_MONOTONIC) + SLICE;
    if (!live->recorder)
        return false;
    pthread_mutex_lock(&live->lock);
    if (event != live->event)
        forget_before(live, INT64_MAX);
    live->event = event;
    live->trouble.kind = FF_ERROR_NONE;
    live->version++;
    pthread_mutex_unlock(&live->lock);
    return true;
}

/* Starts or stops the recorder as requested, and collects its latest samples. */
static bool obey(struct live *live, bool ok, struct ff_error *err)
{
    pthread_mutex_lock(&live->lock);
    uint64_t asked = live->asked;
    bool run = ok && (live->wanted || live->scrapes);
    const char *event = live->wanted_event;
    pthread_mutex_unlock(&live->lock);
    if (!run || event != live->event)
        ok = stop_recorder(live, ok ? err : &(struct ff_error){0}) && ok;
    else if (live->recorder && (asked != live->done || ff_now(CLOCK_MONOTONIC) >= live->next_take))
        ok = take_slice(live, err);
    if (ok && run && !live->recorder && (asked != live->done || !live->version))
        ok = start_recorder(live, event, err);
    pthread_mutex_lock(&live->lock);
    if (!ok) {
        live->trouble = *err;
        live->wanted = false;
        live->wanted_event = live->event;
    }
    live->running = live->recorder != NULL;
    live->done = asked;
    pthread_cond_broadcast(&live->changed);
    pthread_mutex_unlock(&live->lock);
    return ok;
}

static void tend_live(struct ff_feed *feed, int wake_fd)
{
    struct live *live = (struct live *)feed;
    struct ff_error err = {0};
    enum ff_record_state state = FF_RECORD_WOKEN;
    if (live->recorder)
        state = ff_recorder_run(live->recorder, live->next_take, wake_fd, &err);
    else
        poll(&(struct pollfd){.fd = wake_fd, .events = POLLIN}, 1, SLICE / FF_MILLISECOND);
    eventfd_t wakes;
    eventfd_read(live->wake_fd, &wakes);
    if (state == FF_RECORD_ENDED)
        ff_fail(&err, "process %ld has exited", live->options.record.pid);
    if (!obey(live, !err.kind, &err))
        ff_warn(live->diag, "%s; the recording has stopped", ff_error_text(&err).text);
}

/* Called with the lock held. */
static void ask_and_wait(struct live *live)
{
    uint64_t asked = ++live->asked;
    eventfd_write(live->wake_fd, 1);
    while (live->done < asked && !live->closed)
        pthread_cond_wait(&live->changed, &live->lock);
}

static bool explain_stop(const struct live *live, struct ff_error *err)
{
    if (live->closed)
        return ff_fail(err, "the server is stopping");
    if (live->trouble.kind)
        return ff_fail_as(err, &live->trouble, NULL);
    return ff_fail(err, "the recording was changed meanwhile");
}

bool ff_live_control(struct ff_feed *feed, bool run, const char *event, struct ff_error *err)
{
    struct live *live = (struct live *)feed;
    size_t known = 0;
    while (event && known < live->event_count && strcmp(live->events[known], event) != 0)
        known++;
    if (known == live->event_count)
        return ff_fail_usage(err, "'%s' is not among the events that /api/status lists", event);
    pthread_mutex_lock(&live->lock);
    live->wanted = run;
    if (run && event)
        live->wanted_event = live->events[known];
    ask_and_wait(live);
    bool ok = !run || (live->running && live->wanted) || explain_stop(live, err);
    pthread_mutex_unlock(&live->lock);
    return ok;
}

/* Flight Recorder gives the part of a wait that lies in a slice as one sample, dated when the wait
 * began. This cuts the samples from `first` on to the part that lies in `range`. */
static void clip_waits(struct ff_profile *profile, size_t first, int64_t slice_start,
                       struct ff_time_range range)
{
    for (size_t i = first; i < profile->log.count; i++) {
        struct ff_sample *sample = &profile->log.items[i];
        int64_t start = FF_MAX(sample->time, slice_start);
        int64_t end = FF_MIN(start + (int64_t)sample->weight, range.to);
        start = FF_MAX(start, range.from);
        sample->time = start < end ? start : range.to;
        sample->weight = (double)FF_MAX(end - start, 0);
    }
}

/* Called with the lock held. With `waits`, the samples are cut to that range. */
static bool add_slices(const struct live *live, int64_t from, const struct ff_time_range *waits,
                       struct ff_profile *profile, struct ff_error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && i < live->slices.count; i++) {
        struct ff_merger merger = {.into = profile, .from = &live->slices.items[i]};
        size_t first = profile->log.count;
        ok = merger.from->timeline.end < from || !merger.from->columns.count ||
             ff_sum_add(&merger, err);
        if (ok && waits)
            clip_waits(profile, first, merger.from->timeline.start, *waits);
        ff_merger_free(&merger);
    }
    return ok;
}

static bool finish_profile(const struct live *live, struct ff_profile *profile,
                           struct ff_error *err)
{
    char name[32];
    snprintf(name, sizeof name, "process %ld", live->options.record.pid);
    ff_feed_finish(profile, ff_span_of(name));
    struct ff_read_options read = {.weight = live->settings->read.weight};
    return ff_choose_event(profile, &read, err) &&
           ff_transform(profile, &live->settings->filter, NULL, err);
}

bool ff_live_scrape(struct ff_feed *feed, int64_t duration, struct ff_profile *profile,
                    struct ff_error *err)
{
    struct live *live = (struct live *)feed;
    if (!ff_profile_init(profile, WANTS, err))
        return false;
    pthread_mutex_lock(&live->lock);
    bool ok = ++live->scrapes <= MAX_SCRAPES ||
              ff_fail(err, "%d profiles are being taken already", MAX_SCRAPES);
    if (ok)
        ask_and_wait(live);
    ok = ok && ((live->running && !live->closed) || explain_stop(live, err));
    const char *event = live->event;
    int64_t from = ff_now(CLOCK_REALTIME), end = ff_now(CLOCK_MONOTONIC) + duration;
    struct timespec deadline = {end / FF_SECOND, end % FF_SECOND};
    while (ok && live->running && !live->closed && ff_now(CLOCK_MONOTONIC) < end)
        pthread_cond_timedwait(&live->changed, &live->lock, &deadline);
    if (ok && live->running)
        ask_and_wait(live);
    struct ff_time_range range = {from, from + duration};
    bool waits = live->is_jvm && (strcmp(event, "wall") == 0 || strcmp(event, "offcpu") == 0);
    ok = ok && ((live->event == event && !live->closed) || explain_stop(live, err)) &&
         add_slices(live, from, waits ? &range : NULL, profile, err);
    /* Old slices are dropped here too, since scrapes that keep overlapping would hold them for
     * ever. Their age counts from the newest, so what an exited process left stays. */
    live->scrapes--;
    if (live->slices.count)
        forget_before(live, live->slices.items[live->slices.count - 1].timeline.end -
                                live->options.history - FF_LONGEST_SCRAPE);
    pthread_mutex_unlock(&live->lock);
    eventfd_write(live->wake_fd, 1);
    if (ok)
        ff_profile_keep_time(profile, range.from, range.to);
    return ok && finish_profile(live, profile, err);
}

static bool load_live(struct ff_feed *feed, const struct ff_demand *demand,
                      struct ff_profile *profile, struct ff_error *err)
{
    struct live *live = (struct live *)feed;
    if (!ff_profile_init(profile, demand->wants | ff_transform_wants(&live->settings->filter), err))
        return false;
    pthread_mutex_lock(&live->lock);
    bool ok = add_slices(live, INT64_MIN, NULL, profile, err);
    pthread_mutex_unlock(&live->lock);
    return ok && finish_profile(live, profile, err);
}

static void describe_live(struct ff_feed *feed, struct ff_json_writer *json)
{
    struct live *live = (struct live *)feed;
    pthread_mutex_lock(&live->lock);
    ff_feed_describe(json, live->version, feed->origin, &live->trouble);
    ff_json_begin(json, "recorder", '{');
    ff_json_put_int(json, "pid", live->options.record.pid);
    ff_json_put_bool(json, "running", live->running && live->wanted);
    ff_json_put_text(json, "event", live->event);
    pthread_mutex_unlock(&live->lock);
    ff_json_begin(json, "events", '[');
    for (size_t i = 0; i < live->event_count; i++)
        ff_json_put_text(json, NULL, live->events[i]);
    ff_json_end(json, ']');
    ff_json_end(json, '}');
}

uint64_t ff_live_version(const struct ff_feed *feed)
{
    return ((const struct live *)feed)->version;
}

void ff_live_close(struct ff_feed *feed)
{
    struct live *live = (struct live *)feed;
    pthread_mutex_lock(&live->lock);
    live->closed = true;
    pthread_cond_broadcast(&live->changed);
    pthread_mutex_unlock(&live->lock);
}

static void free_live(struct ff_feed *feed)
{
    struct live *live = (struct live *)feed;
    ff_recorder_free(live->recorder);
    forget_before(live, INT64_MAX);
    free(live->slices.items);
    if (live->process >= 0)
        close(live->process);
    pthread_cond_destroy(&live->changed);
    pthread_mutex_destroy(&live->lock);
    free(live);
}

void ff_live_complete_options(struct ff_live_options *options, const struct ff_settings *settings)
{
    enum { DEFAULT_HERTZ = 99 };
    struct ff_record_options *record = &options->record;
    record->events = record->events ? record->events : "cpu";
    record->frequency = record->frequency ? record->frequency : DEFAULT_HERTZ;
    record->naming.symbols = settings->read.symbols;
    record->naming.tid = settings->read.tid;
    record->naming.addrs = settings->read.addrs;
    record->naming.threads = settings->read.threads;
}

struct ff_feed *ff_live_open(const struct ff_live_options *options,
                             const struct ff_settings *settings, int wake_fd,
                             const struct ff_diag *diag, struct ff_error *err)
{
    struct live *live = malloc(sizeof *live);
    if (!live) {
        ff_fail_memory(err);
        return NULL;
    }
    const char *event = options->record.events;
    *live = (struct live){
        .feed = {tend_live, describe_live, load_live, free_live,
                 ff_feed_origin(ff_now(CLOCK_REALTIME))},
        .options = *options,
        .settings = settings,
        .diag = diag,
        .wake_fd = wake_fd,
        .process = open(ff_process_path((pid_t)options->record.pid, "").text,
                        O_RDONLY | O_DIRECTORY | O_CLOEXEC),
        .events = {event},
        .event_count = 1,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .wanted = !options->paused,
        .wanted_event = event,
        .event = event,
    };
    live->options.record.interval = SLICE;
    live->is_jvm = ff_is_jvm((pid_t)options->record.pid);
    const char *const *usual_events = live->is_jvm ? jvm_events : native_events;
    for (size_t i = 0; i < DEFAULT_EVENTS; i++)
        if (strcmp(usual_events[i], event) != 0)
            live->events[live->event_count++] = usual_events[i];
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&live->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
    if ((live->process >= 0 || ff_fail(err, "there is no process %ld", options->record.pid)) &&
        obey(live, true, err))
        return &live->feed;
    free_live(&live->feed);
    return NULL;
}
