#include "serve/chunks.h"

#include <math.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "analysis/moments.h"
#include "base/parallel.h"
#include "filters/transform/transform.h"
#include "pipeline/load.h"
#include "profile/chunk_name.h"

enum {
    BATCH = 32,
    FIRST_BATCH = 4, /* the server does not answer until it is read */
    /* The page opens on the newest chunks that together are about this large. */
    RECENT_BYTES = 512 << 10,
    RECENT_CHUNKS = 120,
};

static int compare_chunks(const void *a, const void *b, void *context)
{
    (void)context;
    const struct ff_chunk *x = a, *y = b;
    return x->start != y->start ? FF_ORDER(x->start, y->start) : strcmp(x->path, y->path);
}

void ff_chunks_free(struct ff_chunks *chunks)
{
    for (size_t i = 0; i < chunks->list.count; i++) {
        free(chunks->list.items[i].path);
        free(chunks->list.items[i].outline);
    }
    free(chunks->list.items);
    *chunks = (struct ff_chunks){0};
}

static void keep_outlines(struct ff_chunks *fresh, struct ff_chunks *old)
{
    for (size_t i = 0, k = 0; i < fresh->list.count && k < old->list.count;) {
        struct ff_chunk *now = &fresh->list.items[i], *then = &old->list.items[k];
        int order = compare_chunks(now, then, NULL);
        if (order == 0 && now->bytes == then->bytes) {
            now->outline = then->outline;
            then->outline = NULL;
        }
        i += order <= 0;
        k += order >= 0;
    }
}

bool ff_chunks_update(struct ff_chunks *chunks, const struct ff_inputs *inputs,
                      struct ff_error *err)
{
    struct ff_chunks fresh = {.span = {FF_CLOCK_WALL, true, INT64_MAX, INT64_MIN}};
    for (size_t i = 0; i < inputs->files.count; i++) {
        const char *path = inputs->files.items[i].path;
        struct ff_chunk_name name;
        struct stat file;
        if (!ff_chunk_name_parse(ff_span_of(path), &name) || stat(path, &file) != 0)
            continue;
        struct ff_chunk chunk = {strdup(path), name.start, FF_MAX(name.end, name.start + 1),
                                 file.st_size, NULL};
        if (!chunk.path || !FF_PUSH(fresh.list, chunk)) {
            free(chunk.path);
            ff_chunks_free(&fresh);
            return ff_fail_memory(err);
        }
        ff_timeline_include(&fresh.span, chunk.start);
        ff_timeline_include(&fresh.span, chunk.end);
    }
    if (inputs->span.clock) {
        fresh.span.start = inputs->span.start;
        fresh.span.end = inputs->span.end;
    }
    ff_sort(fresh.list.items, fresh.list.count, sizeof(struct ff_chunk), compare_chunks, NULL);
    keep_outlines(&fresh, chunks);
    ff_chunks_free(chunks);
    *chunks = fresh;
    return true;
}

bool ff_chunks_filter(struct ff_profile *profile, struct ff_timeline span,
                      const struct ff_settings *settings, struct ff_error *err)
{
    if (!profile->rows.count) {
        profile->timeline = span;
    } else if (profile->timeline.clock == FF_CLOCK_WALL) {
        profile->timeline.start = FF_MIN(profile->timeline.start, span.start);
        profile->timeline.end = FF_MAX(profile->timeline.end, span.end);
    }
    return ff_transform(profile, &settings->filter, NULL, err);
}

static struct ff_outline *outline_of(const struct ff_profile *profile, const struct ff_chunk *chunk)
{
    size_t count = profile->columns.count;
    struct ff_outline *outline = calloc(1, sizeof *outline + count * sizeof *outline->events);
    if (!outline)
        return NULL;
    outline->count = count;
    for (size_t id = 0; id < count; id++) {
        struct ff_span name = ff_string(profile, profile->columns.items[id].name);
        outline->events[(id + count - profile->primary) % count].name_hash =
            ff_hash(name.ptr, name.len);
    }
    double bins_per_time = FF_CHUNK_BINS / (double)(chunk->end - chunk->start);
    for (size_t i = 0; count && i < profile->log.count; i++) {
        const struct ff_sample *sample = &profile->log.items[i];
        if (ff_row_moment(profile, sample->row) == FF_MOMENT_UNKNOWN)
            continue;
        size_t event = (profile->rows.items[sample->row].column + count - profile->primary) % count;
        double bin = (double)((__int128)sample->time - chunk->start) * bins_per_time;
        outline->events[event].bins[(size_t)fmin(fmax(bin, 0), FF_CHUNK_BINS - 1)] +=
            (float)sample->weight;
    }
    return outline;
}

struct batch {
    struct ff_settings settings;
    struct ff_timeline span;
    const struct ff_diag *diag;
    struct ff_chunk *chunks[BATCH];
    struct ff_outline *outlines[BATCH];
    size_t count;
    atomic_size_t next;
};

static void read_share(void *context, unsigned index)
{
    (void)index;
    struct batch *batch = context;
    unsigned wants = FF_WANT_TIME | FF_WANT_COLUMNS | FF_WANT_BOUNDS |
                     ff_transform_wants(&batch->settings.filter);
    /* The chunk has already been selected. Time offsets count from the start of the whole
     * recording, not of this chunk. */
    struct ff_settings unfiltered = batch->settings;
    unfiltered.filter = (struct ff_filter_options){0};
    for (size_t i; (i = batch->next++) < batch->count;) {
        const char *path = batch->chunks[i]->path;
        struct ff_profile profile;
        struct ff_error err = {0};
        if (ff_load(&profile, &path, 1, &unfiltered, wants, NULL, &err) &&
            ff_chunks_filter(&profile, batch->span, &batch->settings, &err))
            batch->outlines[i] = outline_of(&profile, batch->chunks[i]);
        else
            ff_warn(batch->diag, "skipped: %s", ff_error_text(&err).text);
        if (!batch->outlines[i])
            batch->outlines[i] = calloc(1, sizeof(struct ff_outline));
        ff_profile_free(&profile);
    }
}

bool ff_chunks_read_more(struct ff_chunks *chunks, const struct ff_settings *settings,
                         pthread_mutex_t *lock, const struct ff_diag *diag)
{
    struct batch batch = {.settings = *settings, .span = chunks->span, .diag = diag};
    batch.settings.read.threads = 1;
    batch.settings.read.allow_empty = true;
    batch.settings.merge.files_from = (ff_strings){0};
    bool first = chunks->list.count && !chunks->list.items[chunks->list.count - 1].outline;
    for (size_t i = chunks->list.count; i-- > 0 && batch.count < (first ? FIRST_BATCH : BATCH);)
        if (!chunks->list.items[i].outline)
            batch.chunks[batch.count++] = &chunks->list.items[i];
    if (!batch.count)
        return false;
    /* One processor is left for requests and the browser. */
    unsigned threads = FF_MAX(ff_thread_count(settings->read.threads), 2) - 1;
    ff_parallel(FF_MIN(threads, batch.count), read_share, &batch);
    pthread_mutex_lock(lock);
    for (size_t i = 0; i < batch.count; i++)
        batch.chunks[i]->outline = batch.outlines[i];
    pthread_mutex_unlock(lock);
    return true;
}

/* Spreads a weight evenly over the cells between two times, which count from the first cell. */
static void spread(struct ff_cells *cells, double from, double to, double weight)
{
    double step = (double)cells->step, first = fmax(floor(from / step), 0);
    if (weight <= 0 || to <= from || first >= (double)cells->count)
        return;
    for (size_t cell = (size_t)first; cell < cells->count && (double)cell * step < to; cell++) {
        double overlap = fmin(to, (double)(cell + 1) * step) - fmax(from, (double)cell * step);
        cells->weights[cell] += weight * overlap / (to - from);
    }
}

static const float *bins_of(const struct ff_outline *outline, const char *event)
{
    for (size_t i = 0; i < outline->count; i++)
        if (!event || !*event || outline->events[i].name_hash == ff_hash(event, strlen(event)))
            return outline->events[i].bins;
    return NULL;
}

void ff_chunks_weigh(const struct ff_chunks *chunks, const char *event, struct ff_cells *cells)
{
    double weight = 0, bytes = 0;
    for (size_t i = chunks->list.count; i-- > 0;) {
        const struct ff_chunk *chunk = &chunks->list.items[i];
        double from = (double)((__int128)chunk->start - cells->start);
        double length = (double)(chunk->end - chunk->start), step = length / FF_CHUNK_BINS;
        if (!chunk->outline) {
            spread(cells, from, from + length, (double)chunk->bytes * weight / fmax(bytes, 1));
            continue;
        }
        const float *bins = bins_of(chunk->outline, event);
        for (int bin = 0; bins && bin < FF_CHUNK_BINS; bin++) {
            spread(cells, from + bin * step, from + (bin + 1) * step, bins[bin]);
            weight += bins[bin];
        }
        bytes += (double)chunk->bytes;
    }
}

void ff_chunks_describe(const struct ff_chunks *chunks, int64_t origin, struct ff_json_writer *json)
{
    size_t count = chunks->list.count, read = 0;
    int64_t bytes = 0, recent = chunks->span.end, end = chunks->list.items[0].end;
    for (size_t i = count; i-- > 0;) {
        const struct ff_chunk *chunk = &chunks->list.items[i];
        read += chunk->outline != NULL;
        end = FF_MAX(end, chunk->end);
        if (bytes < RECENT_BYTES && count - i <= RECENT_CHUNKS)
            recent = chunk->start;
        bytes += chunk->bytes;
    }
    ff_json_begin(json, "chunks", '{');
    ff_json_put_int(json, "count", (int64_t)count);
    ff_json_put_int(json, "read", (int64_t)read);
    ff_json_put_int(json, "start", chunks->list.items[0].start - origin);
    ff_json_put_int(json, "recent", recent - origin);
    ff_json_put_int(json, "end", end - origin);
    ff_json_end(json, '}');
}
