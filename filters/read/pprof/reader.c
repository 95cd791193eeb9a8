/* pprof's profile.proto. Its fields come in any order, so samples are held until the end, unless
 * the file is ours and has its tables first. */
#include "filters/read/pprof/reader.h"

#include "codec/pprof_text.h"

enum {
    BLOCK_SIZE = 128 << 10,
    MAX_TYPES = 3 * 4096,
    MAX_COMMENTS = 1 << 20,
    MAX_RECORDS = 1 << 26
};

static bool is_message(uint64_t number)
{
    return number <= FF_PPROF_FUNCTION || number == FF_PPROF_PERIOD_TYPE;
}

static bool has_its_type(const struct ff_pb_field *field)
{
    if (field->number >= FF_PPROF_FIELDS || field->number == FF_PPROF_COMMENT)
        return true;
    bool bytes = is_message(field->number) || field->number == FF_PPROF_STRING;
    return field->type == (bytes ? FF_PB_BYTES : FF_PB_VARINT);
}

/* Takes the next top-level field; false at the end, and if it sets `fault`. */
static bool next_field(struct ff_source *source, struct ff_pb_field *field, const char **fault)
{
    struct ff_span ahead = source->pending;
    struct ff_cursor cursor = ff_cursor_over(ahead);
    if (!ff_pb_next(&cursor, field)) {
        ahead = ff_source_peek(source, 2 * FF_PB_LONGEST_VARINT);
        cursor = ff_cursor_over(ahead);
        uint64_t size = (ff_pb_varint(&cursor) & 7) == FF_PB_BYTES ? ff_pb_varint(&cursor) : 0;
        if (size > FF_MAX_LINE) {
            *fault = "a field is larger than the limit of 64 MiB";
            return false;
        }
        size_t needed = size + (size_t)(cursor.at - ahead.ptr);
        bool cut = cursor.failed;
        ahead = ff_source_peek(source, needed);
        cursor = ff_cursor_over(ahead);
        if (!ff_pb_next(&cursor, field)) {
            if (ahead.len)
                *fault =
                    cut || ahead.len < needed + !size ? "it is cut off" : "a field is malformed";
            return false;
        }
    }
    ff_source_skip(source, (size_t)(cursor.at - ahead.ptr));
    if (!has_its_type(field))
        *fault = "a field has the wrong type";
    return !*fault;
}

static void keep_string(struct ff_pprof_in *in, struct ff_span text)
{
    if (!in->strings.count && text.len)
        ff_pprof_fault(in, "its first string is not empty");
    text.ptr = ff_arena_copy(&in->arena, text);
    ff_profile_allocated(in->profile, text.ptr && FF_PUSH(in->strings, text));
}

static void keep_type(struct ff_pprof_in *in, struct ff_span bytes)
{
    uint64_t fields[FF_PPROF_TYPE_UNIT + 1];
    if (!ff_pb_numbers(bytes, fields, FF_COUNT(fields)))
        ff_pprof_fault(in, "a sample type is malformed");
    struct ff_pprof_type type = {fields[FF_PPROF_TYPE_NAME], fields[FF_PPROF_TYPE_UNIT]};
    ff_profile_allocated(in->profile, FF_PUSH(in->types, type));
}

static void keep_comments(struct ff_pprof_in *in, struct ff_span list)
{
    struct ff_cursor cursor = ff_cursor_over(list);
    while (ff_cursor_left(&cursor) && in->comments.count < MAX_COMMENTS &&
           ff_profile_allocated(in->profile, FF_PUSH(in->comments, ff_pb_varint(&cursor))))
        continue;
}

static void keep_field(struct ff_pprof_in *in, const struct ff_pb_field *field)
{
    switch (field->number) {
    case FF_PPROF_SAMPLE:
        ff_pb_put_bytes(&in->held, FF_PPROF_SAMPLE, field->bytes);
        ff_profile_allocated(in->profile, !in->held.failed);
        break;
    case FF_PPROF_SAMPLE_TYPE:
        keep_type(in, field->bytes);
        break;
    case FF_PPROF_MAPPING:
        ff_pprof_table_add(in, &in->mappings, field->bytes);
        break;
    case FF_PPROF_LOCATION:
        ff_pprof_table_add(in, &in->locations, field->bytes);
        break;
    case FF_PPROF_FUNCTION:
        ff_pprof_table_add(in, &in->functions, field->bytes);
        break;
    case FF_PPROF_STRING:
        keep_string(in, field->bytes);
        break;
    case FF_PPROF_COMMENT:
        keep_comments(in, field->bytes);
        break;
    default:
        if (field->number == FF_PPROF_TIME && in->numbers[FF_PPROF_TIME])
            ff_pprof_fault(in, "it is several profiles joined into one file; pass them separately");
        if (field->number < FF_PPROF_FIELDS)
            in->numbers[field->number] = field->value;
    }
    size_t records = in->strings.count + in->mappings.records.count + in->locations.records.count +
                     in->functions.records.count;
    if (in->types.count > MAX_TYPES)
        ff_pprof_fault(in, "it has more sample types than the limit of 12,288");
    if (in->held.len + in->arena.total > FF_MAX_WHOLE_INPUT || records > MAX_RECORDS)
        ff_pprof_fault(in, "it is larger than the limit of 1 GiB or 67 million table entries");
}

static bool going(const struct ff_pprof_in *in)
{
    return !in->fault && !in->profile->failure;
}

static bool next_held_block(void *context, struct ff_pprof_lane *lane)
{
    struct ff_cursor *held = context;
    const char *start = held->at;
    for (struct ff_pb_field field; held->at - start < BLOCK_SIZE && ff_pb_next(held, &field);)
        continue;
    lane->block = ff_span_between(start, held->at);
    return ff_cursor_left(held) != 0;
}

static void read_held_samples(struct ff_pprof_in *in, bool survey)
{
    struct ff_cursor held = ff_cursor_over(ff_buf_view(&in->held));
    if (in->held.len && going(in))
        ff_pprof_read_samples(in, (struct ff_pprof_blocks){next_held_block, &held}, survey);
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
    if (in->held.len && !in->types.count)
        ff_pprof_fault(in, "it has samples but no sample types");
    restore_bytes(in);
    in->ours = ff_pprof_is_ours(in);
    in->negative = ff_zeroed(in->types.count, sizeof *in->negative);
    ff_profile_allocated(in->profile, in->negative);
    read_held_samples(in, true);
    if (!going(in))
        return true;
    ff_pprof_prepare_stacks(in);
    return ff_pprof_add_columns(in);
}

/* The context is the next field, which has been taken from the source. */
static bool next_streamed_block(void *context, struct ff_pprof_lane *lane)
{
    struct ff_pb_field *field = context;
    lane->copy.len = 0;
    while (field->number == FF_PPROF_SAMPLE && lane->copy.len < BLOCK_SIZE &&
           ff_pprof_lane_going(lane)) {
        ff_pb_put_bytes(&lane->copy, FF_PPROF_SAMPLE, field->bytes);
        ff_profile_allocated(&lane->own, !lane->copy.failed);
        if (!next_field(lane->in->read->source, field, &lane->fault))
            ff_pprof_lane_fault(lane, "it is cut off");
    }
    lane->block = ff_buf_view(&lane->copy);
    return field->number == FF_PPROF_SAMPLE;
}

/* `field` is the first sample. */
static void stream_samples(struct ff_pprof_in *in, struct ff_pb_field *field)
{
    if (going(in))
        ff_pprof_read_samples(in, (struct ff_pprof_blocks){next_streamed_block, field}, false);
    for (bool more = going(in); more;
         more = going(in) && next_field(in->read->source, field, &in->fault))
        if (field->number <= FF_PPROF_STRING)
            ff_pprof_fault(in, "it is several profiles joined into one file; pass them separately");
}

static bool read_fields(struct ff_pprof_in *in)
{
    struct ff_pb_field field;
    bool streaming = false;
    while (!streaming && going(in) && next_field(in->read->source, &field, &in->fault)) {
        streaming = field.number == FF_PPROF_SAMPLE && !in->held.len && ff_pprof_is_ours(in);
        if (!streaming)
            keep_field(in, &field);
    }
    if (going(in) && !start_samples(in))
        return false;
    if (streaming)
        stream_samples(in, &field);
    else if (in->ours && !in->held.len && !in->numbers[FF_PPROF_DEFAULT_TYPE])
        ff_pprof_fault(in, "it is cut off");
    read_held_samples(in, false);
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
    ff_buf_free(&in->held);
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

/* The format has no magic number, but its messages start with bytes that text does not have. */
static enum ff_match looks_like_pprof(struct ff_span head, bool whole)
{
    (void)whole;
    struct ff_cursor cursor = ff_cursor_over(head);
    size_t signs = 0, strings = 0;
    bool foreign = false;
    for (struct ff_pb_field field; signs < 3 && !foreign && ff_pb_next(&cursor, &field);) {
        if (field.number >= FF_PPROF_FIELDS || !has_its_type(&field)) {
            foreign = true;
        } else if (field.number == FF_PPROF_STRING) {
            foreign = !strings++ && field.bytes.len;
            signs += !foreign;
        } else if (is_message(field.number) && field.bytes.len) {
            char tag = field.bytes.ptr[0];
            bool known = tag == 0x08 || tag == 0x10 || tag == 0x12 ||
                         (tag == 0x0a && field.number == FF_PPROF_SAMPLE);
            foreign = !known || !ff_pb_numbers(field.bytes, &(uint64_t){0}, 1);
            signs += !foreign;
        }
    }
    /* Fewer signs will do only if no field spoke against them, as in a file that was cut off. */
    return signs >= 3 ? FF_MATCH_CERTAIN : signs && !foreign ? FF_MATCH_WEAK : FF_MATCH_NO;
}

const struct ff_reader ff_pprof_reader = {
    .name = "pprof",
    .summary = "pprof's profile.proto, from Go, Julia, flamefold record and others",
    .binary = true,
    .probe = looks_like_pprof,
    .read = read_pprof,
};
