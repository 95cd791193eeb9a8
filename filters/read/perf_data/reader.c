/* perf.data, as perf record writes it to a file or a pipe: the kernel's records, one CPU's buffer
 * after another, among records of perf's own. */
#include <sys/stat.h>
#include <zstd.h>

#include "base/chore.h"
#include "base/parallel.h"
#include "filters/read/perf_command.h"
#include "filters/read/perf_data/blocks.h"
#include "filters/read/perf_data/header.h"
#include "filters/read/reader.h"
#include "perf/order.h"

enum {
    RECORD_FIRST_OF_PERF = 64,
    RECORD_ROUND = 68,
    RECORD_TRACE_INFO = 70,
    RECORD_TRACE = 71,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED_PADDED = 83,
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
    struct ff_perf_data_blocks *blocks; /* NULL while the records come from a pipe */
    struct ff_perf_data_block *block;   /* the one whose records are being taken */
    uint64_t offset;                    /* of the next record */
    enum ff_perf_data_state state;

    ZSTD_DStream *zstd;
    char *unpacked; /* starts with the part of a record that is not complete yet */
    size_t unpacked_len;
};

static void feed(void *context, const struct ff_perf_record *record)
{
    struct reader *reader = context;
    ff_perf_feed(reader->session, record);
}

/* Call it after a flush, which leaves the oldest record first. */
static void release_blocks(struct reader *reader)
{
    const struct ff_perf_order *order = &reader->order;
    if (reader->blocks)
        ff_perf_data_blocks_release(reader->blocks,
                                    order->queue.count ? order->queue.items[0].time : UINT64_MAX,
                                    ff_stacks_lowest_lent(reader->stacks));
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
        size_t held = reader->blocks ? ff_perf_data_blocks_held(reader->blocks) : 0;
        if (order->queue.count >= MAX_QUEUED || order->copied + held >= MAX_COPIED) {
            ff_perf_order_halve(order, feed, reader);
            release_blocks(reader);
        }
        if (!ff_perf_order_add(order, reader->session, record, transient))
            return ff_fail_memory(reader->read->err);
        if (!transient)
            reader->block->newest =
                FF_MAX(reader->block->newest, order->queue.items[order->queue.count - 1].time);
        return true;
    }
    if (record->type == RECORD_TRACE_INFO || record->type == RECORD_TRACE)
        return refuse_trace(reader, record);
    if (record->type == RECORD_ROUND)
        end_round(reader);
    return ff_perf_data_read_description(&reader->header, record);
}

static bool take_unpacked(struct reader *reader)
{
    struct ff_span rest = {reader->unpacked, reader->unpacked_len};
    while (rest.len >= sizeof(struct ff_perf_record)) {
        const struct ff_perf_record *record = (const void *)rest.ptr;
        if (!ff_perf_is_plausible(record))
            reader->state = FF_PERF_DATA_DAMAGED;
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
            reader->state = FF_PERF_DATA_DAMAGED;
    }
    return true;
}

static bool take_any(struct reader *reader, const struct ff_perf_record *record)
{
    bool packed = record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED_PADDED;
    return packed ? take_compressed(reader, record) : take_record(reader, record, !reader->blocks);
}

static void skip_in_pipe(struct reader *reader, uint64_t count)
{
    for (size_t part; count && !reader->state; count -= part) {
        part = FF_MIN(ff_source_peek(reader->read->source, 1).len, count);
        if (!part)
            reader->state = FF_PERF_DATA_CUT;
        ff_source_skip(reader->read->source, part);
        reader->offset += part;
    }
}

static bool read_pipe(struct reader *reader)
{
    struct ff_source *source = reader->read->source;
    skip_in_pipe(reader, FF_PERF_PIPE_HEADER_SIZE);
    struct ff_span rest;
    while (!reader->state && !ff_stacks_failed(reader->stacks) &&
           (rest = ff_source_peek(source, sizeof(struct ff_perf_record))).len) {
        const struct ff_perf_record *record = (const void *)rest.ptr;
        size_t size = rest.len >= sizeof *record ? record->size : sizeof *record;
        if (rest.len >= sizeof *record && !ff_perf_is_plausible(record))
            reader->state = FF_PERF_DATA_DAMAGED;
        else if ((rest = ff_source_peek(source, size)).len < size)
            reader->state = FF_PERF_DATA_CUT;
        else if (take_any(reader, (const void *)rest.ptr))
            skip_in_pipe(reader, size + ff_perf_tail_size((const void *)rest.ptr));
        else
            return false;
    }
    return true;
}

static bool take_block(struct reader *reader, struct ff_perf_data_block *block)
{
    reader->block = block;
    for (struct ff_span rest = block->records; rest.len;) {
        const struct ff_perf_record *record = (const void *)rest.ptr;
        ff_perf_data_prefetch(record);
        if (!take_any(reader, record))
            return false;
        if (reader->state)
            return true;
        reader->offset += record->size;
        rest = ff_span_from(rest, record->size);
    }
    reader->offset = block->end;
    reader->state = block->state;
    reader->file.shrank |= block->shrank;
    return true;
}

static bool read_file(struct reader *reader)
{
    uint64_t end = reader->header.end;
    reader->blocks = ff_perf_data_blocks_open(&reader->file, reader->offset, end,
                                              ff_perf_stack_layout(reader->session),
                                              ff_thread_count(reader->read->options->threads));
    if (!reader->blocks || reader->file.failed)
        return ff_fail_memory(reader->read->err);
    ff_perf_use_file(reader->session, ff_perf_data_blocks_mapped(reader->blocks));
    while (!reader->state && reader->offset < end && !ff_stacks_failed(reader->stacks)) {
        struct ff_perf_data_block *block = ff_perf_data_blocks_next(reader->blocks);
        if (!(block ? take_block(reader, block) : ff_fail_memory(reader->read->err)))
            return false;
    }
    return true;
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
    else if (reader->state == FF_PERF_DATA_DAMAGED ||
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

static bool read_input(struct reader *reader)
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
    bool whole = !piped || source->file >= 0 || source->from_memory;
    ff_stacks_doubt_kernel(reader->stacks, FF_KERNEL_UNKNOWN);
    ff_stacks_use_batches(reader->stacks, !whole);
    if (!whole)
        return read_pipe(reader);
    if (!ff_perf_data_file_open(&reader->file, source, err))
        return false;
    if (piped)
        reader->header.end = reader->file.size;
    else if (!ff_perf_data_read_sections(&reader->header, &reader->file))
        return false;
    reader->offset = piped ? FF_PERF_PIPE_HEADER_SIZE : reader->header.start;
    return read_file(reader);
}

/* It takes a while, so it is best done while the last samples are being added. */
static void close_blocks(struct reader *reader)
{
    ff_stacks_catch_up(reader->stacks);
    reader->file.shrank |= reader->blocks && ff_perf_data_blocks_lost(reader->blocks);
    ff_perf_use_file(reader->session, FF_SPAN(""));
    ff_perf_data_blocks_close(reader->blocks);
    reader->blocks = NULL;
}

/* With debug information, this takes as long as laying out a graph. */
static void *free_stacks(void *stacks)
{
    ff_stacks_free(stacks);
    return NULL;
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
    bool ok = read_input(&reader);
    if (ok) {
        if (!reader.state && reader.unpacked_len)
            reader.state = FF_PERF_DATA_CUT;
        ff_perf_order_flush(&reader.order, UINT64_MAX, feed, &reader);
        ff_perf_stop_waiting(reader.session);
        close_blocks(&reader);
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
    close_blocks(&reader);
    ff_perf_session_free(reader.session);
    if (ok)
        ff_chore_give(given->chore, free_stacks, reader.stacks);
    else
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
