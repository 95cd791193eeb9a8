#include "serve/chunks.h"

#include <math.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/moments.h"
#include "base/clock.h"
#include "base/parallel.h"
#include "filters/transform/transform.h"
#include "pipeline/load.h"
#include "profile/chunk_name.h"
#include "profile/labels.h"
#include "render/explorer/panels.h"

enum {
    BATCH = 32,
    FIRST_BATCH = 4, /* the server does not answer until it is read */
    /* The page opens on the newest chunks that together are about this large. */
    RECENT_BYTES = 512 << 10,
    RECENT_CHUNKS = 120,
    /* How many of these a status lists. */
    MAX_CHANGES = 64,
    MAX_FAULTS = 100,
    MAX_LABELS = 2000,
    MAX_LABELS_OF_CHUNK = 32,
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
        struct ff_chunk *chunk = &chunks->list.items[i];
        if (chunk->outline) {
            free(chunk->outline->fault);
            ff_strtab_free(&chunk->outline->labels);
        }
        free(chunk->path);
        free(chunk->outline);
    }
    free(chunks->list.items);
    free(chunks->changes.items);
    *chunks = (struct ff_chunks){0};
}

/* Chunks come here in order of their start, so those that touch make one change. */
static void note_change(struct ff_chunks *chunks, uint64_t version, const struct ff_chunk *chunk)
{
    struct ff_chunk_change *changes = chunks->changes.items;
    size_t count = chunks->changes.count;
    if (count && changes[count - 1].version == version && chunk->start <= changes[count - 1].to) {
        changes[count - 1].to = FF_MAX(changes[count - 1].to, chunk->end);
        return;
    }
    if (count == MAX_CHANGES) {
        chunks->changes_since = FF_MAX(chunks->changes_since, changes[0].version);
        memmove(changes, changes + 1, --chunks->changes.count * sizeof *changes);
    }
    if (!FF_PUSH(chunks->changes, (struct ff_chunk_change){version, chunk->start, chunk->end}))
        chunks->changes_since = version;
}

/* Takes over the outlines that still hold, and the list of changes with the new ones added. */
static void follow_on(struct ff_chunks *fresh, struct ff_chunks *old, uint64_t version)
{
    fresh->changes = old->changes;
    fresh->changes_since = old->list.count ? old->changes_since : version;
    memset(&old->changes, 0, sizeof old->changes);
    for (size_t i = 0, k = 0; i < fresh->list.count || k < old->list.count;) {
        int order = i == fresh->list.count ? 1
                    : k == old->list.count
                        ? -1
                        : compare_chunks(&fresh->list.items[i], &old->list.items[k], NULL);
        struct ff_chunk *chunk = order <= 0 ? &fresh->list.items[i] : &old->list.items[k];
        if (order == 0 && chunk->bytes == old->list.items[k].bytes &&
            chunk->changed == old->list.items[k].changed) {
            chunk->outline = old->list.items[k].outline;
            old->list.items[k].outline = NULL;
        } else {
            note_change(fresh, version, chunk);
        }
        i += order <= 0;
        k += order >= 0;
    }
}

bool ff_chunks_update(struct ff_chunks *chunks, const struct ff_inputs *inputs, uint64_t version,
                      struct ff_error *err)
{
    struct ff_chunks fresh = {.span = {FF_CLOCK_WALL, true, INT64_MAX, INT64_MIN}};
    for (size_t i = 0; i < inputs->files.count; i++) {
        const char *path = inputs->files.items[i].path;
        struct ff_chunk_name name;
        struct stat file;
        if (!ff_chunk_name_parse(ff_span_of(path), &name) || stat(path, &file) != 0)
            continue;
        struct ff_chunk chunk = {strdup(path),
                                 name.start,
                                 FF_MAX(name.end, name.start + 1),
                                 file.st_size,
                                 file.st_ctim.tv_sec * FF_SECOND + file.st_ctim.tv_nsec,
                                 NULL};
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
    follow_on(&fresh, chunks, version);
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

static void list_labels(struct ff_strtab *texts, const struct ff_profile *profile)
{
    struct ff_buf text = {0};
    bool *visited = ff_zeroed(profile->label_sets.texts.count, sizeof *visited);
    for (size_t row = 0; visited && row < profile->rows.count; row++) {
        ff_labels_id set = profile->rows.items[row].labels;
        struct ff_labels labels = visited[set] ? (struct ff_labels){0} : ff_labels(profile, set);
        visited[set] = true;
        for (size_t i = 0; i < labels.count; i++) {
            struct ff_span key = ff_string(profile, labels.items[i].key);
            if (!ff_label_names_peers(key) ||
                (texts->texts.count >= MAX_LABELS_OF_CHUNK && !ff_span_is(key, FF_LABEL_HOST)))
                continue;
            text.len = 0;
            ff_buf_printf(&text, "%s=%s", key.ptr, ff_string(profile, labels.items[i].value).ptr);
            ff_strtab_intern(texts, ff_buf_view(&text));
        }
    }
    free(visited);
    ff_buf_free(&text);
}

static struct ff_outline *outline_of(const struct ff_profile *profile, const struct ff_chunk *chunk)
{
    size_t count = profile->columns.count;
    struct ff_outline *outline = calloc(1, sizeof *outline + count * sizeof *outline->events);
    if (!outline)
        return NULL;
    outline->count = count;
    list_labels(&outline->labels, profile);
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
    unsigned wants = FF_WANT_TIME | FF_WANT_LABELS | FF_WANT_COLUMNS | FF_WANT_BOUNDS |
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
        if (!batch->outlines[i])
            batch->outlines[i] = calloc(1, sizeof(struct ff_outline));
        /* A chunk that has just been deleted is no fault. */
        if (err.kind && batch->outlines[i] && access(path, F_OK) == 0) {
            ff_warn(batch->diag, "skipped: %s", ff_error_text(&err).text);
            batch->outlines[i]->fault = strdup(ff_error_text(&err).text);
        }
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

void ff_chunks_weigh(const struct ff_chunks *chunks, const char *event, const char *label,
                     struct ff_cells *cells)
{
    double weight = 0, bytes = 0;
    for (size_t i = chunks->list.count; i-- > 0;) {
        const struct ff_chunk *chunk = &chunks->list.items[i];
        double from = (double)((__int128)chunk->start - cells->start);
        double length = (double)(chunk->end - chunk->start), step = length / FF_CHUNK_BINS;
        if (label && (!chunk->outline ||
                      ff_strtab_find(&chunk->outline->labels, ff_span_of(label)) == FF_NONE))
            continue;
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

static void describe_changes(const struct ff_chunks *chunks, int64_t origin,
                             struct ff_json_writer *json)
{
    ff_json_put_int(json, "changesSince", (int64_t)chunks->changes_since);
    ff_json_begin(json, "changes", '[');
    for (size_t i = 0; i < chunks->changes.count; i++) {
        const struct ff_chunk_change *change = &chunks->changes.items[i];
        ff_json_begin(json, NULL, '{');
        ff_json_put_int(json, "version", (int64_t)change->version);
        ff_json_put_int(json, "from", change->from - origin);
        ff_json_put_int(json, "to", change->to - origin);
        ff_json_end(json, '}');
    }
    ff_json_end(json, ']');
}

static void describe_outlines(const struct ff_chunks *chunks, int64_t origin,
                              struct ff_json_writer *json)
{
    struct ff_strtab labels = {0};
    int64_t unreadable = 0;
    ff_json_begin(json, "faults", '[');
    for (size_t i = chunks->list.count; i-- > 0;) {
        const struct ff_chunk *chunk = &chunks->list.items[i];
        const struct ff_outline *outline = chunk->outline;
        for (size_t k = 0; outline && k < outline->labels.texts.count; k++) {
            struct ff_span label = outline->labels.texts.items[k];
            if (labels.texts.count < MAX_LABELS || ff_span_starts(label, FF_LABEL_HOST "="))
                ff_strtab_intern(&labels, label);
        }
        if (!outline || !outline->fault || ++unreadable > MAX_FAULTS)
            continue;
        ff_json_begin(json, NULL, '{');
        ff_json_put_int(json, "from", chunk->start - origin);
        ff_json_put_int(json, "to", chunk->end - origin);
        ff_json_put_text(json, "error", outline->fault);
        ff_json_end(json, '}');
    }
    ff_json_end(json, ']');
    ff_json_put_int(json, "unreadable", unreadable);
    ff_json_begin(json, "labels", '[');
    for (size_t i = 0; i < labels.texts.count; i++)
        ff_json_put_string(json, NULL, labels.texts.items[i]);
    ff_json_end(json, ']');
    ff_strtab_free(&labels);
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
    describe_changes(chunks, origin, json);
    describe_outlines(chunks, origin, json);
    ff_json_end(json, '}');
}
