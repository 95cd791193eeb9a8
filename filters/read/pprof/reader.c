/* pprof's profile.proto. Its fields come in any order, so samples are held until the end, unless
 * the file is ours and has its tables first. */
#include "filters/read/pprof/reader.h"

#include "codec/pprof_text.h"

/* The context is the number of the next block. */
static bool next_held_block(void *context, struct ff_pprof_lane *lane)
{
    size_t *next = context;
    lane->block = lane->in->held.blocks.items[(*next)++];
    return *next < lane->in->held.blocks.count;
}

static void restore_bytes(struct ff_pprof_in *in)
{
    bool escaped = false;
    for (size_t i = 0; i < in->comments.count; i++)
        escaped |= in->comments.items[i] < in->strings.count &&
                   ff_span_is(in->strings.items[in->comments.items[i]], FF_PPROF_BYTES_COMMENT);
    for (size_t i = 0; escaped && i < in->strings.count; i++) {
        struct ff_span *text = &in->strings.items[i];
        text->len = ff_pprof_unescape((char *)text->ptr, text->len);
    }
}

/* Call it once the tables are whole. */
static bool start_samples(struct ff_pprof_in *in)
{
    if (!in->strings.count)
        ff_pprof_fault(in, "it is cut off before its strings");
    if (in->held.size && !in->types.count)
        ff_pprof_fault(in, "it has samples but no sample types");
    restore_bytes(in);
    in->ours = ff_pprof_is_ours(in);
    if (!in->negative)
        in->negative = ff_zeroed(in->types.count, sizeof *in->negative);
    ff_profile_allocated(in->profile, in->negative);
    if (!ff_pprof_going(in))
        return true;
    ff_pprof_prepare_stacks(in);
    return ff_pprof_add_columns(in);
}

/* The context is the next field, which has been taken from the source. */
static bool next_streamed_block(void *context, struct ff_pprof_lane *lane)
{
    struct ff_pb_field *field = context;
    struct ff_source *source = lane->in->read->source;
    lane->copy.len = 0;
    while (field->number == FF_PPROF_SAMPLE && lane->copy.len < FF_PPROF_BLOCK_SIZE &&
           ff_pprof_lane_going(lane)) {
        ff_pb_put_bytes(&lane->copy, FF_PPROF_SAMPLE, field->bytes);
        size_t room = FF_PPROF_BLOCK_SIZE - FF_MIN(lane->copy.len, FF_PPROF_BLOCK_SIZE);
        ff_buf_span(&lane->copy, ff_pprof_take_samples(source, room));
        ff_profile_allocated(&lane->own, !lane->copy.failed);
        if (!ff_pprof_next_field(source, field, &lane->fault))
            ff_pprof_lane_fault(lane, "it is cut off");
    }
    lane->block = ff_buf_view(&lane->copy);
    return field->number == FF_PPROF_SAMPLE;
}

/* `field` is the first sample. */
static void stream_samples(struct ff_pprof_in *in, struct ff_pb_field *field)
{
    if (ff_pprof_going(in))
        ff_pprof_read_samples(in, (struct ff_pprof_blocks){next_streamed_block, field});
    for (bool more = ff_pprof_going(in); more;
         more = ff_pprof_going(in) && ff_pprof_next_field(in->read->source, field, &in->fault))
        if (field->number <= FF_PPROF_STRING)
            ff_pprof_fault(in, "it is several profiles joined into one file; pass them separately");
}

static bool read_fields(struct ff_pprof_in *in)
{
    struct ff_pb_field field;
    bool has_samples = false;
    while (!has_samples && ff_pprof_going(in) &&
           ff_pprof_next_field(in->read->source, &field, &in->fault)) {
        has_samples = field.number == FF_PPROF_SAMPLE;
        if (!has_samples)
            ff_pprof_keep_field(in, &field);
    }
    bool streaming = has_samples && ff_pprof_is_ours(in);
    if (has_samples && !streaming)
        ff_pprof_hold_samples(in, field);
    if (ff_pprof_going(in) && !start_samples(in))
        return false;
    if (streaming)
        stream_samples(in, &field);
    else if (in->ours && !has_samples && !in->numbers[FF_PPROF_DEFAULT_TYPE])
        ff_pprof_fault(in, "it is cut off");
    if (in->held.size && ff_pprof_going(in))
        ff_pprof_read_samples(in, (struct ff_pprof_blocks){next_held_block, &(size_t){0}});
    ff_profile_allocated(in->profile, !in->text.failed);
    uint64_t offset = in->fault_offset ? in->fault_offset : in->read->source->offset;
    return !in->fault || ff_fail(in->read->err, "unreadable pprof data, by byte %ju: %s",
                                 (uintmax_t)offset, in->fault);
}

static void free_table(struct ff_pprof_table *table)
{
    free(table->records.items);
    ff_map_free(&table->sparse);
}

static void release(struct ff_pprof_in *in)
{
    ff_pprof_finish_addresses(in);
    ff_arena_free(&in->arena);
    free(in->strings.items);
    free(in->types.items);
    free(in->comments.items);

    free(in->decoded);
    free_table(&in->mappings);
    free_table(&in->locations);
    free_table(&in->functions);
    ff_pprof_held_free(&in->held);
    free(in->targets.items);
    free(in->negative);
    free(in->frames.items);
    ff_regex_free(in->drop);
    ff_regex_free(in->keep);
    ff_buf_free(&in->text);
}

static bool read_pprof(struct ff_read *read)
{
    struct ff_pprof_in in = {
        .read = read, .profile = read->profile, .lock = PTHREAD_MUTEX_INITIALIZER};
    bool ok = read_fields(&in);
    if (in.untimed_samples) {
        read->profile->timeline.timed = false;
        read->profile->log.count = 0;
        if (ok && in.timed_samples && (read->profile->wants & FF_WANT_TIME))
            ff_warn(read->diag, "%s: left out all times, since %ju of its samples have none",
                    read->source->name, (uintmax_t)in.untimed_samples);
    }
    release(&in);
    return ok;
}

const struct ff_reader ff_pprof_reader = {
    .name = "pprof",
    .summary = "pprof's profile.proto, from Go, Julia, flamefold record and others",
    .binary = true,
    .probe = ff_looks_like_pprof,
    .read = read_pprof,
};
