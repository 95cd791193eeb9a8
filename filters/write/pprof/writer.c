/* pprof's profile.proto. The samples follow everything they refer to, so that a reader need not
 * hold them, and the default sample type comes last, to show that the file is whole. */
#include "filters/write/pprof/writer.h"

#include "base/parallel.h"
#include "codec/pprof_text.h"
#include "filters/write/options.h"
#include "profile/expansion.h"

/* Below this many nodes, starting a thread saves nothing. */
enum { MIN_NODES_FOR_THREADS = 20000 };

struct job {
    const struct ff_write *write;
    struct ff_pprof_out w;
    struct ff_entries entries;
    struct ff_pprof_locations locations;
    struct ff_pprof_stacks stacks;
    struct ff_pprof_labels labels;
    bool too_large, has_entries, has_locations, has_stacks;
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

static void survey(void *context, unsigned half)
{
    struct job *job = context;
    const struct ff_write *write = job->write;
    struct ff_expansion how = {.each_sample = ff_writes_time(write)};
    if (half) {
        job->too_large = !ff_check_expansion(write->profile, how, "pprof output", write->err);
        job->has_entries = !job->too_large && ff_entries_open(&job->entries, write) &&
                           ff_entries_sort(&job->entries);
    } else {
        job->has_locations =
            ff_pprof_find_locations(&job->locations, write->profile, how.each_sample);
    }
}

/* The labels' strings come early, so that their indexes take one byte in every sample. */
static void put_all_but_samples(struct job *job)
{
    struct ff_pprof_out *w = &job->w;
    ff_pprof_put_string(w, FF_SPAN(""));
    if (w->profile->columns.count)
        ff_pprof_put_header(w, job->entries.timed);
    ff_pprof_put_labels(w, &job->labels, job->entries.timed);
    ff_pprof_put_tables(w, &job->locations);
    if (w->has_escapes)
        ff_pb_put_number(w->out, FF_PPROF_COMMENT,
                         ff_pprof_put_string(w, FF_SPAN(FF_PPROF_BYTES_COMMENT)));
    ff_sink_break(w->sink);
}

static void encode(void *context, unsigned half)
{
    struct job *job = context;
    if (half)
        job->has_stacks = ff_pprof_encode_stacks(&job->stacks, &job->locations);
    else
        put_all_but_samples(job);
}

static void do_both_halves(struct job *job, void (*work)(void *context, unsigned half))
{
    if (job->write->sink->threads > 1 && job->w.profile->nodes.count >= MIN_NODES_FOR_THREADS) {
        ff_parallel(2, work, job);
    } else {
        work(job, 0);
        work(job, 1);
    }
}

/* Addresses cost most where few samples share one, as in a short recording of a large program. Such
 * a file is small, so the slowest level is affordable. Long lists of deep stacks take the longest,
 * and lose the least by the fastest level. */
static int gzip_level(const struct job *job)
{
    enum { FASTEST = 1, MIDDLE = 6, SMALLEST = 12 };
    enum { FEW_FRAMES = 1 << 20, MANY_FRAMES = 4 << 20, FEW_LOCATIONS = 1 << 15, DEEP = 32 };
    const struct ff_pprof_locations *locations = &job->locations;
    const struct ff_profile *profile = job->w.profile;
    uint64_t samples = job->entries.timed ? profile->log.count : profile->rows.count;
    uint64_t frames = 0, addresses = 0;
    for (size_t i = 0; i < locations->count; i++) {
        const struct ff_pprof_run *run = &locations->runs.items[locations->by_id[i]];
        frames += run->uses;
        addresses += profile->frames.items[run->frame].location != 0;
    }
    if (frames < FEW_FRAMES && locations->count < FEW_LOCATIONS && addresses > samples / 2)
        return SMALLEST;
    return frames > MANY_FRAMES && frames > samples * DEEP ? FASTEST : MIDDLE;
}

static bool write_job(struct job *job)
{
    struct ff_pprof_out *w = &job->w;
    do_both_halves(job, survey);
    if (!w->slots || !job->has_entries || !job->has_locations)
        return false;
    job->write->sink->level = gzip_level(job);
    do_both_halves(job, encode);
    if (w->failed || !job->has_stacks)
        return false;
    ff_pprof_put_samples(w, &job->entries, &job->labels, &job->stacks);
    ff_pb_put_number(w->out, FF_PPROF_DEFAULT_TYPE, w->default_type);
    return !w->failed && !w->message.failed && !w->inner.failed;
}

static bool write_pprof(const struct ff_write *write)
{
    struct job job = {
        .write = write,
        .w = {.plain_types = write->options.export->plain_types,
              .profile = write->profile,
              .sink = write->sink,
              .out = &write->sink->buf,
              .slots = ff_zeroed(write->profile->columns.count, sizeof *job.w.slots)},
    };
    bool ok = write_job(&job);
    ff_entries_close(&job.entries);
    ff_pprof_locations_free(&job.locations);
    ff_pprof_stacks_free(&job.stacks);
    ff_buf_free(&job.labels.encoded);
    free(job.labels.sets);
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
