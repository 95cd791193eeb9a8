/* pprof's profile.proto. The samples follow everything they refer to, so that a reader need not
 * hold them, and the default sample type comes last, to show that the file is whole. */
#include "filters/write/pprof/writer.h"

#include "base/compression/deflate.h"
#include "base/parallel.h"
#include "codec/pprof_text.h"
#include "filters/write/options.h"
#include "profile/expansion.h"

/* Below this many nodes, starting a thread saves nothing. */
enum { MIN_NODES_FOR_THREADS = 20000 };

struct job {
    const struct ff_write *write;
    struct ff_pprof_out w;
    struct ff_pprof_locations locations;
    _Alignas(FF_CACHE_LINE) struct ff_pprof_samples samples;
    size_t round;
    struct ff_pprof_batch batches[2]; /* one is prepared while the other is written */
    bool threaded, too_large, has_entries, has_locations;
};

uint32_t ff_pprof_put_string(struct ff_pprof_out *w, struct ff_span text)
{
    size_t known = w->strings.texts.count;
    uint32_t id = ff_strtab_intern(&w->strings, text);
    if (id == known) {
        struct ff_buf escaped = {0};
        bool differs = ff_pprof_escape(&escaped, text);
        ff_pb_put_bytes(w->out, FF_PPROF_STRING, differs ? ff_buf_view(&escaped) : text);
        w->has_escapes |= differs;
        w->failed |= escaped.failed;
        ff_buf_free(&escaped);
    }
    w->failed |= id == FF_NONE;
    return id;
}

static void find_locations(void *context)
{
    struct job *job = context;
    job->has_locations = ff_pprof_find_locations(&job->locations, job->write->profile,
                                                 ff_writes_time(job->write), job->threaded);
}

static void sort_entries(void *context)
{
    struct job *job = context;
    struct ff_entries *entries = &job->samples.entries;
    job->has_entries = ff_entries_open(entries, job->write) && ff_entries_sort(entries);
}

static void put_tables(struct job *job)
{
    struct ff_pprof_out *w = &job->w;
    ff_pprof_put_tables(w, &job->locations);
    if (w->has_escapes)
        ff_pb_put_number(w->out, FF_PPROF_COMMENT,
                         ff_pprof_put_string(w, FF_SPAN(FF_PPROF_BYTES_COMMENT)));
    ff_sink_break(w->sink);
}

/* One thread writes the tables and then the batches, and another stays a batch ahead of it. */
static void write_this_round(void *context)
{
    struct job *job = context;
    if (job->round)
        ff_pprof_write_batch(job->w.sink, &job->samples.stacks, &job->batches[job->round % 2]);
    else
        put_tables(job);
}

static void prepare_next_round(void *context)
{
    struct job *job = context;
    struct ff_pprof_samples *samples = &job->samples;
    if (!job->round)
        samples->scratch.failed |= !ff_pprof_encode_stacks(&samples->stacks, &job->locations);
    ff_pprof_prepare_batch(samples, &job->batches[(job->round + 1) % 2],
                           ff_deflate_batch_size(job->write->sink->threads));
}

struct size {
    uint64_t samples, frames, addresses;
};

static struct size measure(const struct job *job)
{
    const struct ff_pprof_locations *locations = &job->locations;
    const struct ff_profile *profile = job->w.profile;
    struct size size = {.samples =
                            job->samples.entries.timed ? profile->log.count : profile->rows.count};
    for (size_t i = 0; i < locations->count; i++) {
        const struct ff_pprof_run *run = &locations->runs.items[locations->by_id[i]];
        size.frames += run->uses * run->lines;
        size.addresses += profile->frames.items[run->frame].location != 0;
    }
    return size;
}

/* Addresses cost most where few samples share one, as in a short recording of a large program. Such
 * a file is small, so the slowest level is affordable. Long lists of deep stacks take the longest,
 * and lose the least by the fastest level. */
static int gzip_level(struct size size, size_t locations)
{
    enum { FASTEST = 1, MIDDLE = 6, SMALLEST = 12 };
    enum { FEW_FRAMES = 1 << 20, MANY_FRAMES = 4 << 20, FEW_LOCATIONS = 1 << 15, DEEP = 32 };
    if (size.frames < FEW_FRAMES && locations < FEW_LOCATIONS && size.addresses > size.samples / 2)
        return SMALLEST;
    return size.frames > MANY_FRAMES && size.frames > size.samples * DEEP ? FASTEST : MIDDLE;
}

/* The labels' strings come early, so that their indexes take one byte in every sample. */
static bool put_header_and_labels(struct job *job)
{
    struct ff_pprof_out *w = &job->w;
    struct ff_pprof_samples *samples = &job->samples;
    ff_pprof_put_string(w, FF_SPAN(""));
    if (w->profile->columns.count)
        ff_pprof_put_header(w, samples->entries.timed);
    ff_pprof_put_labels(w, &samples->labels, samples->entries.timed);
    samples->scratch = (struct ff_pprof_out){
        .profile = w->profile, .slots = w->slots, .value_count = w->value_count};
    samples->values = ff_zeroed(w->value_count, sizeof *samples->values);
    return samples->values && !w->failed;
}

static bool write_job(struct job *job)
{
    struct ff_pprof_out *w = &job->w;
    ff_do_both(find_locations, sort_entries, job, job->threaded);
    if (!w->slots || !job->has_entries || !job->has_locations)
        return false;
    struct size size = measure(job);
    struct ff_spelled all = {.frames = (double)size.frames, .entries = size.samples};
    job->too_large = !ff_check_spelled(w->profile, all, "pprof output", job->write->err);
    w->sink->level = gzip_level(size, job->locations.count);
    if (job->too_large || !put_header_and_labels(job))
        return false;
    do {
        ff_do_both(write_this_round, prepare_next_round, job, job->threaded);
        w->failed |= job->samples.scratch.failed;
    } while (job->batches[++job->round % 2].bytes.len && !w->failed && !w->out->failed);
    ff_pb_put_number(w->out, FF_PPROF_DEFAULT_TYPE, w->default_type);
    return !w->failed && !w->message.failed && !w->inner.failed;
}

static void free_samples(struct ff_pprof_samples *samples)
{
    ff_buf_free(&samples->scratch.message);
    ff_buf_free(&samples->scratch.inner);
    ff_entries_close(&samples->entries);
    ff_buf_free(&samples->labels.encoded);
    free(samples->labels.sets);
    ff_pprof_stacks_free(&samples->stacks);
    free(samples->values);
}

static bool write_pprof(const struct ff_write *write)
{
    struct job job = {
        .write = write,
        .threaded =
            write->sink->threads > 1 && write->profile->nodes.count >= MIN_NODES_FOR_THREADS,
        .w = {.plain_types = write->options.export->plain_types,
              .profile = write->profile,
              .sink = write->sink,
              .out = &write->sink->buf,
              .slots = ff_zeroed(write->profile->columns.count, sizeof *job.w.slots)},
    };
    bool ok = write_job(&job);
    ff_pprof_locations_free(&job.locations);
    free_samples(&job.samples);
    for (size_t i = 0; i < FF_COUNT(job.batches); i++) {
        ff_buf_free(&job.batches[i].bytes);
        free(job.batches[i].gaps.items);
    }
    ff_buf_free(&job.w.message);
    ff_buf_free(&job.w.inner);
    ff_strtab_free(&job.w.strings);
    free(job.w.slots);
    return ok || (!job.too_large && ff_fail_memory(write->err));
}

static unsigned wants_addresses_too(const struct ff_write_options *options)
{
    return ff_wants_everything(options) | FF_WANT_ADDRESSES;
}

const struct ff_writer ff_pprof_writer = {.wants_with = wants_addresses_too, .write = write_pprof};
