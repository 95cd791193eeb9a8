/* perf.data, as perf record writes it to a file or a pipe: the kernel's records, one CPU's buffer
 * after another, among records of perf's own. */
#include <sys/stat.h>
#include <zstd.h>

#include "filters/read/perf_command.h"
#include "filters/read/perf_data/header.h"
#include "filters/read/reader.h"
#include "perf/order.h"

enum {
    RECORD_FIRST_OF_PERF = 64,
    RECORD_TRACING_DATA = 66,
    RECORD_ROUND = 68,
    RECORD_TRACE_INFO = 70,
    RECORD_TRACE = 71,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED_PADDED = 83,
    RECORD_TYPE_LIMIT = 256,
};

enum { UNPACKED_SIZE = 256 << 10 };
/* Beyond these, records are passed on without waiting for the end of a round. */
enum { MAX_QUEUED = 1 << 21, MAX_COPIED = 512 << 20 };

struct reader {
    struct ff_read *read;
    struct ff_stacks *stacks;
    struct ff_perf_session *session;
    struct ff_perf_data_header header;
    struct ff_perf_order order;
    struct ff_perf_data_file file;
    bool whole;      /* the records are in `file`; otherwise they come from the source */
    uint64_t offset; /* of the next record */
    enum { SOUND, CUT, DAMAGED } state;

    ZSTD_DStream *zstd;
    char *unpacked; /* starts with the part of a record that is not complete yet */
    size_t unpacked_len;
};

/* The input from the next record on: at least `want` bytes, unless it ends first. */
static struct ff_span ahead(struct reader *reader, size_t want)
{
    if (!reader->whole)
        return ff_source_peek(reader->read->source, want);
    return ff_span_head(ff_perf_data_file_ahead(&reader->file, reader->offset, want),
                        reader->header.end - FF_MIN(reader->offset, reader->header.end));
}

static void advance(struct reader *reader, uint64_t count)
{
    for (size_t part; count; count -= part) {
        part = FF_MIN(ahead(reader, 1).len, count);
        if (!part) {
            reader->state = CUT;
            return;
        }
        if (!reader->whole)
            ff_source_skip(reader->read->source, part);
        reader->offset += part;
    }
}

static void feed(void *context, const struct ff_perf_record *record)
{
    struct reader *reader = context;
    ff_perf_feed(reader->session, record);
}

/* Call it after a flush, which leaves the oldest record first. */
static void release_blocks(struct reader *reader)
{
    const struct ff_perf_order *order = &reader->order;
    ff_perf_data_file_release(&reader->file,
                              order->queue.count ? order->queue.items[0].time : UINT64_MAX);
}

static void end_round(struct reader *reader)
{
    ff_perf_order_round(&reader->order, feed, reader);
    release_blocks(reader);
    if (reader->read->source->file >= 0)
        ff_progress(reader->read->diag, "bytes", reader->offset, reader->file.size + 1);
}

static bool refuse_trace(struct reader *reader, const struct ff_perf_record *record)
{
    static const char *const names[] = {
        "a hardware trace",       "Intel Processor Trace", "an Intel Branch Trace Store",
        "an Arm CoreSight trace", "an Arm SPE trace",      "an s390 sampling trace",
        "a HiSilicon PCIe trace"};
    uint32_t type = record->type == RECORD_TRACE_INFO && record->size >= 12
                        ? *(const ff_perf_u32 *)(record + 1)
                        : 0;
    return ff_fail(reader->read->err, "it holds %s, which only perf decodes",
                   names[type < FF_COUNT(names) ? type : 0]) ||
           ff_way_out(reader->read->err, "use `perf script --itrace=i100usg | flamefold ...`");
}

/* `transient` says that the record's buffer will be reused, so it must be copied to be kept. */
static bool take_record(struct reader *reader, const struct ff_perf_record *record, bool transient)
{
    struct ff_perf_order *order = &reader->order;
    if (record->type < RECORD_FIRST_OF_PERF) {
        if (order->queue.count >= MAX_QUEUED || order->copied + reader->file.held >= MAX_COPIED) {
            ff_perf_order_halve(order, feed, reader);
            release_blocks(reader);
        }
        if (!ff_perf_order_add(order, reader->session, record, transient))
            return ff_fail_memory(reader->read->err);
        if (!transient)
            ff_perf_data_file_hold(&reader->file, order->queue.items[order->queue.count - 1].time);
        return true;
    }
    if (record->type == RECORD_TRACE_INFO || record->type == RECORD_TRACE)
        return refuse_trace(reader, record);
    if (record->type == RECORD_ROUND)
        end_round(reader);
    return ff_perf_data_read_description(&reader->header, record);
}

static bool is_plausible(const struct ff_perf_record *record)
{
    return record->size >= sizeof *record && record->type && record->type < RECORD_TYPE_LIMIT;
}

static bool take_unpacked(struct reader *reader)
{
    struct ff_span rest = {reader->unpacked, reader->unpacked_len};
    while (rest.len >= sizeof(struct ff_perf_record)) {
        const struct ff_perf_record *record = (const void *)rest.ptr;
        if (!is_plausible(record))
            reader->state = DAMAGED;
        if (reader->state || record->size > rest.len)
            break;
        if (!take_record(reader, record, true))
            return false;
        rest = ff_span_from(rest, record->size);
    }
    memmove(reader->unpacked, rest.ptr, rest.len);
    reader->unpacked_len = rest.len;
    return true;
}

/* The compressed records of `perf record -z` are pieces of one zstd stream. */
static bool take_compressed(struct reader *reader, const struct ff_perf_record *record)
{
    struct ff_span bytes = {(const char *)(record + 1), record->size - sizeof *record};
    if (record->type == RECORD_COMPRESSED_PADDED && bytes.len >= sizeof(uint64_t))
        bytes =
            ff_span_head(ff_span_from(bytes, sizeof(uint64_t)), *(const ff_perf_u64 *)bytes.ptr);
    if (!reader->zstd) {
        reader->zstd = ZSTD_createDStream();
        reader->unpacked = malloc(UNPACKED_SIZE);
    }
    if (!reader->zstd || !reader->unpacked)
        return ff_fail_memory(reader->read->err);
    ZSTD_inBuffer in = {bytes.ptr, bytes.len, 0};
    for (bool full = true; (full || in.pos < in.size) && !reader->state;) {
        ZSTD_outBuffer out = {reader->unpacked, UNPACKED_SIZE, reader->unpacked_len};
        bool damaged = ZSTD_isError(ZSTD_decompressStream(reader->zstd, &out, &in));
        full = out.pos == out.size;
        reader->unpacked_len = out.pos;
        if (!take_unpacked(reader))
            return false;
        if (damaged)
            reader->state = DAMAGED;
    }
    return true;
}

static bool read_records(struct reader *reader)
{
    struct ff_span rest;
    while (!reader->state && !ff_stacks_failed(reader->stacks) &&
           (rest = ahead(reader, sizeof(struct ff_perf_record))).len) {
        const struct ff_perf_record *record = (const void *)rest.ptr;
        if (rest.len >= sizeof *record && !is_plausible(record)) {
            reader->state = DAMAGED;
            break;
        }
        size_t size = rest.len >= sizeof *record ? record->size : sizeof *record;
        rest = ahead(reader, size);
        if (rest.len < size) {
            reader->state = CUT;
            break;
        }
        record = (const void *)rest.ptr;
        bool packed = record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED_PADDED;
        if (!(packed ? take_compressed(reader, record)
                     : take_record(reader, record, !reader->whole)))
            return false;
        /* The formats of the tracepoints follow their record, outside its size. */
        if (record->type == RECORD_TRACING_DATA && size >= 12)
            size += *(const ff_perf_u32 *)(record + 1);
        if (!reader->state)
            advance(reader, size);
    }
    if (!reader->state && reader->unpacked_len)
        reader->state = CUT;
    return !reader->file.failed || ff_fail_memory(reader->read->err);
}

/* Samples that cannot be read are a warning, unless there are no others or --strict is given. */
static bool report_damage(struct reader *reader)
{
    const struct ff_read *read = reader->read;
    struct ff_stacks_counts counts = ff_stacks_counts(reader->stacks);
    uintmax_t offset = reader->offset, malformed = ff_perf_malformed(reader->session);
    struct ff_error damage = {0};
    if (reader->file.shrank)
        ff_fail(&damage, "the file shrank while it was being read, and ends after offset %ju",
                offset);
    else if (reader->header.unfinished && (counts.samples || !reader->state))
        ff_fail(&damage, "the recording was never finished: perf was killed, or is still running");
    else if (reader->state == DAMAGED ||
             (reader->state && reader->header.start && !reader->header.cut))
        ff_fail(&damage, "offset %ju: a record is damaged, and the rest cannot be read", offset);
    else if (reader->state || reader->header.cut)
        ff_fail(&damage, "the recording is cut off after offset %ju", offset);
    else if (malformed)
        ff_fail(&damage, "%ju record%s too short or of no known event", malformed,
                malformed == 1 ? " is" : "s are");
    if (!damage.kind)
        return true;
    if (!counts.samples && !read->options->allow_empty)
        return ff_fail(read->err, "no samples: %s", ff_error_text(&damage).text) ||
               ff_way_out(read->err, "copy or record it again");
    if (read->options->strict)
        return ff_fail(read->err, "%s", ff_error_text(&damage).text) ||
               ff_way_out(read->err, "without --strict the other samples are used");
    bool unchecked = reader->header.unfinished || reader->header.cut;
    ff_warn(read->diag, "%s: %s; using the %ju sample%s that could be read%s", read->source->name,
            ff_error_text(&damage).text, (uintmax_t)counts.samples, ff_plural(counts.samples),
            unchecked ? ", whose binaries may have no build ids to be checked against" : "");
    return true;
}

static bool open_input(struct reader *reader)
{
    struct ff_source *source = reader->read->source;
    struct ff_error *err = reader->read->err;
    struct ff_span head = ff_source_peek(source, FF_PERF_PIPE_HEADER_SIZE);
    if (ff_span_starts(head, "2ELIFREP"))
        return ff_fail(err, "it was recorded on a big-endian machine") ||
               ff_way_out(err, FF_PERF_DATA_WAY_ROUND);
    if (ff_span_starts(head, "PERFFILE"))
        return ff_fail(err, "it is in version 1 of the perf.data format") ||
               ff_way_out(err, FF_PERF_DATA_WAY_ROUND);
    if (!ff_span_starts(head, "PERFILE2"))
        return ff_fail(err, "not perf.data: it does not start with PERFILE2") ||
               ff_way_out(err, "leave out --from");
    bool piped = head.len >= FF_PERF_PIPE_HEADER_SIZE &&
                 ((const ff_perf_u64 *)head.ptr)[1] == FF_PERF_PIPE_HEADER_SIZE;
    reader->whole = !piped || source->file >= 0 || source->from_memory;
    ff_stacks_doubt_kernel(reader->stacks, FF_KERNEL_UNKNOWN);
    ff_stacks_use_batches(reader->stacks, !reader->whole);
    if (reader->whole && !ff_perf_data_file_open(&reader->file, source, err))
        return false;
    if (piped) {
        reader->header.end = reader->file.size;
        advance(reader, FF_PERF_PIPE_HEADER_SIZE);
        return true;
    }
    if (!ff_perf_data_read_sections(&reader->header, &reader->file))
        return false;
    reader->offset = reader->header.start;
    return true;
}

static bool read_perf_data(struct ff_read *read)
{
    const struct ff_read_options *given = read->options;
    struct ff_stacks_options options = {.symbols = given->symbols,
                                        .pid = given->pid,
                                        .tid = given->tid,
                                        .addrs = given->addrs,
                                        .srcline = given->srcline,
                                        .offsets = given->text.offsets,
                                        .threads = given->threads};
    struct reader reader = {.read = read, .stacks = ff_stacks_new(read->profile, &options)};
    reader.session = reader.stacks ? ff_perf_session_new(reader.stacks) : NULL;
    if (!reader.session) {
        ff_stacks_free(reader.stacks);
        return ff_fail_memory(read->err);
    }
    reader.header = (struct ff_perf_data_header){.stacks = reader.stacks,
                                                 .session = reader.session,
                                                 .err = read->err,
                                                 .wanted_event = given->event};
    bool ok = open_input(&reader) && read_records(&reader);
    if (ok) {
        ff_perf_order_flush(&reader.order, UINT64_MAX, feed, &reader);
        ff_perf_finish(reader.session);
        read->profile->host = ff_intern(read->profile, ff_buf_view(&reader.header.host));
        ff_set_perf_command(read->profile, ff_buf_view(&reader.header.perf_command));
        if (read->source->file >= 0)
            ff_progress(read->diag, "bytes", read->source->size, read->source->size);
        ok = ff_profile_ok(read->profile, read->err) && report_damage(&reader);
    }
    struct stat file;
    if (ok && read->source->file >= 0 && fstat(read->source->file, &file) == 0)
        ff_stacks_doubt_newer_files(reader.stacks, file.st_mtim, read->source->name, read->diag);
    if (ok)
        ff_stacks_advise(reader.stacks, read->source->name, read->diag);
    ff_buf_free(&reader.header.host);
    ff_buf_free(&reader.header.perf_command);
    ff_perf_order_free(&reader.order);
    ff_perf_session_free(reader.session);
    ff_stacks_free(reader.stacks);
    ff_perf_data_file_close(&reader.file);
    ZSTD_freeDStream(reader.zstd);
    free(reader.unpacked);
    return ok;
}

static enum ff_match looks_like_perf_data(struct ff_span head, bool whole)
{
    (void)whole;
    /* The size that follows the magic has zero bytes, which tells it from a line of text. */
    bool magic = ff_span_starts(head, "PERFILE2") || ff_span_starts(head, "2ELIFREP") ||
                 ff_span_starts(head, "PERFFILE");
    return magic && (head.len <= 9 || ff_span_index(ff_span_head(head, 16), '\0') != FF_NOT_FOUND)
               ? FF_MATCH_CERTAIN
               : FF_MATCH_NO;
}

const struct ff_reader ff_perf_data_reader = {
    .name = "perf-data",
    .summary = "perf.data, from perf record's file or pipe",
    .probe = looks_like_perf_data,
    .read = read_perf_data,
};
