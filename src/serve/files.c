#include "serve/files.h"

#include <poll.h>
#include <sys/stat.h>

#include "analysis/lines/line_costs.h"
#include "base/clock.h"
#include "filters/transform/transform.h"
#include "pipeline/events.h"
#include "pipeline/load.h"
#include "profile/merge.h"
#include "serve/chunks.h"

#define SHORTEST_PAUSE (500 * FF_MILLISECOND)
enum {
    /* Checking the files for changes may take at most 1/N of the elapsed time. */
    PAUSE_PER_WORK = 3,
    MAX_TIMED_BYTES = 128 << 20,
};

struct files {
    struct ff_feed feed;
    const ff_strings *paths;
    const struct ff_settings *settings;
    const struct ff_diag *diag;
    uint64_t fingerprint;
    bool piped; /* the input cannot be read twice */
    int64_t next_look;

    /* Only the tending thread changes what follows, and it reads without the lock. */
    pthread_mutex_t lock;
    uint64_t version;
    struct ff_error trouble;
    struct ff_chunks chunks;
    struct ff_profile whole; /* if there are no chunks */
    size_t skipped;          /* of its files, by --keep-going */
    size_t passed_over;

    /* The same with source lines, which are slow to find, so read when a request first needs them.
     * Requests load one at a time. */
    struct ff_profile with_lines;
    uint64_t lines_version;
};

struct survey {
    uint64_t fingerprint;
    bool all_chunks, piped;
};

static bool is_pipe(const char *path)
{
    struct stat file;
    return strcmp(path, "-") == 0 || (stat(path, &file) == 0 && !S_ISREG(file.st_mode));
}

static struct survey survey_inputs(const struct ff_inputs *inputs)
{
    struct survey survey = {.fingerprint = 1, .all_chunks = inputs->files.count > 0};
    for (size_t i = 0; i < inputs->files.count; i++) {
        const struct ff_input *input = &inputs->files.items[i];
        struct stat file = {0};
        stat(input->path, &file);
        uint64_t facts[] = {survey.fingerprint,  ff_hash(input->path, strlen(input->path)),
                            file.st_ino,         file.st_size,
                            file.st_ctim.tv_sec, file.st_ctim.tv_nsec};
        survey.fingerprint = ff_hash(facts, sizeof facts);
        survey.all_chunks &= input->may_be_empty;
        survey.piped |= !S_ISREG(file.st_mode) && is_pipe(input->path);
    }
    return survey;
}

static bool read_whole(const struct files *files, const struct ff_inputs *inputs, bool lines,
                       struct ff_profile *profile, const struct ff_diag *diag, struct ff_error *err)
{
    struct ff_settings settings = *files->settings;
    settings.merge.files_from = (ff_strings){0};
    unsigned wants = FF_WANT_TIME | FF_WANT_LABELS | FF_WANT_COLUMNS | FF_WANT_BOUNDS |
                     ff_transform_wants(&settings.filter) | (lines ? FF_WANTS_OF_LINES : 0);
    size_t count = inputs->files.count;
    if (!count) {
        if (!ff_profile_init(profile, wants, err))
            return false;
        ff_feed_finish(profile, FF_SPAN("no files yet"));
        return true;
    }
    const char **paths = ff_zeroed(count, sizeof *paths);
    if (!paths)
        return ff_fail_memory(err);
    for (size_t i = 0; i < count; i++)
        paths[i] = inputs->files.items[i].path;
    bool ok = ff_load(profile, paths, count, &settings, wants, diag, err) &&
              ff_check_default_event(profile, &settings.read, diag, err) &&
              ff_transform(profile, &settings.filter, diag, err);
    free(paths);
    return ok;
}

static bool list_inputs(const struct files *files, struct ff_inputs *inputs, struct ff_error *err)
{
    /* A recorder may be about to write the first chunk. */
    struct ff_settings patient = *files->settings;
    patient.read.allow_empty = true;
    return ff_inputs_list(inputs, files->paths->items, files->paths->count, &patient, err);
}

struct skip_counter {
    const struct ff_diag *diag;
    _Atomic size_t count;
};

static void count_skips(void *context, enum ff_level level, const char *text)
{
    struct skip_counter *counter = context;
    counter->count += ff_span_starts(ff_span_of(text), "skipped: ");
    ff_say(counter->diag, level, "%s", text);
}

static void pass_progress_on(void *context, const char *unit, uint64_t done, uint64_t total)
{
    ff_progress(((const struct skip_counter *)context)->diag, unit, done, total);
}

/* After a failure, what was read before is still served. */
static bool look_for_changes(struct files *files, struct ff_error *err)
{
    struct ff_inputs inputs;
    bool ok = list_inputs(files, &inputs, err);
    if (inputs.passed_over > files->passed_over)
        ff_inputs_warn(&inputs, files->diag);
    files->passed_over = inputs.passed_over;
    struct survey survey = ok ? survey_inputs(&inputs) : (struct survey){0};
    if (ok && survey.fingerprint == files->fingerprint) {
        ff_inputs_free(&inputs);
        return true;
    }
    files->fingerprint = survey.fingerprint;
    files->piped = survey.piped;
    for (size_t i = 0; i < files->settings->merge.files_from.count; i++)
        files->piped |= is_pipe(files->settings->merge.files_from.items[i]);
    struct ff_profile whole = {0};
    struct skip_counter skips = {.diag = files->diag};
    struct ff_diag diag = {count_skips, pass_progress_on, &skips};
    bool lines = files->piped && files->settings->draw.source;
    ok = ok && (survey.all_chunks || read_whole(files, &inputs, lines, &whole, &diag, err));
    pthread_mutex_lock(&files->lock);
    if (ok && survey.all_chunks) {
        ok = ff_chunks_update(&files->chunks, &inputs, files->version + 1, err);
        if (files->chunks.list.count && !files->feed.origin)
            files->feed.origin = ff_feed_origin(files->chunks.span.start);
    } else if (ok) {
        struct ff_profile old = files->whole;
        files->whole = whole;
        whole = old;
        ff_chunks_free(&files->chunks);
    }
    files->version += ok;
    files->skipped = ok ? skips.count : files->skipped;
    files->trouble = ok ? (struct ff_error){0} : *err;
    pthread_mutex_unlock(&files->lock);
    ff_profile_free(&whole);
    ff_inputs_free(&inputs);
    return ok;
}

static void tend_files(struct ff_feed *feed, int wake_fd)
{
    struct files *files = (struct files *)feed;
    int64_t now = ff_now(CLOCK_MONOTONIC);
    if (!files->piped && now >= files->next_look) {
        struct ff_error before = files->trouble, err = {0};
        if (!look_for_changes(files, &err) &&
            strcmp(ff_error_text(&err).text, ff_error_text(&before).text) != 0)
            ff_warn(files->diag, "%s; still showing what was read before",
                    ff_error_text(&err).text);
        int64_t work = ff_now(CLOCK_MONOTONIC) - now;
        files->next_look = now + FF_MAX(SHORTEST_PAUSE, PAUSE_PER_WORK * work);
    }
    if (!ff_chunks_read_more(&files->chunks, files->settings, &files->lock, files->diag))
        poll(&(struct pollfd){.fd = wake_fd, .events = POLLIN}, 1, SHORTEST_PAUSE / FF_MILLISECOND);
}

static void describe_files(struct ff_feed *feed, struct ff_json_writer *json)
{
    struct files *files = (struct files *)feed;
    pthread_mutex_lock(&files->lock);
    bool chunked = files->chunks.list.count;
    ff_feed_describe(json, files->version, chunked ? feed->origin : 0, &files->trouble);
    if (chunked)
        ff_chunks_describe(&files->chunks, feed->origin, json);
    ff_json_put_int(json, "skipped", (int64_t)files->skipped);
    pthread_mutex_unlock(&files->lock);
}

static bool copy_whole(const struct ff_profile *whole, struct ff_profile *copy,
                       struct ff_error *err)
{
    ff_profile_merge(copy, whole, NULL);
    copy->primary = whole->primary;
    copy->one_event = whole->one_event;
    copy->normalized = whole->normalized;
    ff_feed_finish(copy, whole->columns.count ? ff_string(whole, whole->source) : FF_SPAN(""));
    return ff_profile_ok(copy, err);
}

/* Copies the paths of the chunks that a request touches. */
static bool choose_chunks(const struct ff_chunks *chunks, struct ff_demand demand,
                          ff_strings *paths, struct ff_arena *arena, struct ff_error *err)
{
    struct ff_time_range filtered;
    if (!demand.range_count) {
        if (!ff_time_range(demand.filter, chunks->span, &filtered, err))
            return false;
        demand.ranges = &filtered;
        demand.range_count = 1;
    }
    int64_t bytes = 0;
    for (size_t i = 0; i < chunks->list.count; i++) {
        const struct ff_chunk *chunk = &chunks->list.items[i];
        bool touched = false;
        for (size_t k = 0; k < demand.range_count; k++)
            touched |= chunk->end >= demand.ranges[k].from && chunk->start < demand.ranges[k].to;
        if (!touched)
            continue;
        const char *path = ff_arena_copy(arena, ff_span_of(chunk->path));
        if (!path || !FF_PUSH(*paths, path))
            return ff_fail_memory(err);
        bytes += chunk->bytes;
    }
    return bytes <= MAX_TIMED_BYTES || !(demand.wants & FF_WANT_TIME) ||
           ff_fail_usage(err, "that range has over %d MiB of chunks", MAX_TIMED_BYTES >> 20) ||
           ff_way_out(err, "choose a shorter one");
}

static bool read_chunks(const struct files *files, const ff_strings *paths, bool has_all,
                        struct ff_timeline span, struct ff_profile *profile, struct ff_error *err)
{
    struct ff_settings settings = *files->settings;
    settings.filter = (struct ff_filter_options){0};
    settings.merge.files_from = (ff_strings){0};
    /* The tending thread has reported the chunks that cannot be read. */
    settings.merge.keep_going = settings.read.allow_empty = true;
    unsigned wants = profile->wants | ff_transform_wants(&files->settings->filter);
    if (paths->count) {
        ff_profile_free(profile);
        if (!ff_load(profile, paths->items, paths->count, &settings, wants, NULL, err))
            return false;
    }
    ff_feed_finish(profile,
                   ff_span_of(files->paths->count == 1 ? files->paths->items[0] : "chunks"));
    profile->excerpt = !has_all;
    return ff_chunks_filter(profile, span, files->settings, err);
}

static bool copy_with_lines(struct files *files, uint64_t version, struct ff_profile *copy,
                            struct ff_error *err)
{
    if (files->lines_version != version) {
        struct ff_inputs inputs;
        ff_profile_free(&files->with_lines);
        files->with_lines = (struct ff_profile){0};
        bool ok = list_inputs(files, &inputs, err) &&
                  read_whole(files, &inputs, true, &files->with_lines, NULL, err);
        ff_inputs_free(&inputs);
        files->lines_version = ok ? version : 0;
        if (!ok)
            return false;
    }
    return copy_whole(&files->with_lines, copy, err);
}

static bool load_files(struct ff_feed *feed, const struct ff_demand *demand,
                       struct ff_profile *profile, struct ff_error *err)
{
    struct files *files = (struct files *)feed;
    if (!ff_profile_init(profile, demand->wants | FF_WANT_COLUMNS, err))
        return false;
    ff_strings paths = {0};
    struct ff_arena arena = {0};
    pthread_mutex_lock(&files->lock);
    bool chunked = files->chunks.list.count;
    struct ff_timeline span = files->chunks.span;
    uint64_t version = files->version;
    bool lacks_lines = !chunked && demand->wants & ~files->whole.wants & FF_WANT_LINE_TICKS;
    bool ok = chunked ? choose_chunks(&files->chunks, *demand, &paths, &arena, err)
                      : lacks_lines || copy_whole(&files->whole, profile, err);
    bool has_all = paths.count == files->chunks.list.count;
    pthread_mutex_unlock(&files->lock);
    ok = ok && (!lacks_lines || copy_with_lines(files, version, profile, err));
    ok = ok && (!chunked || read_chunks(files, &paths, has_all, span, profile, err));
    free(paths.items);
    ff_arena_free(&arena);
    return ok;
}

bool ff_files_weigh(struct ff_feed *feed, const char *event, const char *label,
                    struct ff_cells *cells)
{
    struct files *files = (struct files *)feed;
    pthread_mutex_lock(&files->lock);
    bool chunked = files->chunks.list.count;
    ff_chunks_weigh(&files->chunks, event, label, cells);
    pthread_mutex_unlock(&files->lock);
    return chunked;
}

static void free_files(struct ff_feed *feed)
{
    struct files *files = (struct files *)feed;
    ff_chunks_free(&files->chunks);
    ff_profile_free(&files->whole);
    ff_profile_free(&files->with_lines);
    pthread_mutex_destroy(&files->lock);
    free(files);
}

struct ff_feed *ff_files_open(const ff_strings *paths, const struct ff_settings *settings,
                              const struct ff_diag *diag, struct ff_error *err)
{
    struct files *files = malloc(sizeof *files);
    if (!files) {
        ff_fail_memory(err);
        return NULL;
    }
    *files = (struct files){
        .feed = {tend_files, describe_files, load_files, free_files, 0},
        .paths = paths,
        .settings = settings,
        .diag = diag,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    if (!look_for_changes(files, err)) {
        free_files(&files->feed);
        return NULL;
    }
    ff_chunks_read_more(&files->chunks, settings, &files->lock, diag);
    return &files->feed;
}
