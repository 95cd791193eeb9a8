/* The top-level fields of profile.proto, as they come from the source. */
#include "filters/read/pprof/reader.h"

enum { MAX_COMMENTS = 1 << 20 };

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

struct ff_span ff_pprof_take_samples(struct ff_source *source, size_t limit)
{
    struct ff_span ahead = ff_span_head(source->pending, limit);
    struct ff_cursor cursor = ff_cursor_over(ahead);
    const char *end = ahead.ptr;
    while (ff_cursor_byte(&cursor) == (FF_PPROF_SAMPLE << 3 | FF_PB_BYTES)) {
        ff_cursor_bytes(&cursor, ff_pb_varint(&cursor));
        end = cursor.failed ? end : cursor.at;
    }
    ff_source_skip(source, (size_t)(end - ahead.ptr));
    return ff_span_between(ahead.ptr, end);
}

bool ff_pprof_next_field(struct ff_source *source, struct ff_pb_field *field, const char **fault)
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

void ff_pprof_keep_field(struct ff_pprof_in *in, const struct ff_pb_field *field)
{
    switch (field->number) {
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
    ff_pprof_check_limits(in);
}

void ff_pprof_check_limits(struct ff_pprof_in *in)
{
    size_t records = in->strings.count + in->mappings.records.count + in->locations.records.count +
                     in->functions.records.count;
    if (in->types.count > FF_PPROF_MAX_TYPES)
        ff_pprof_fault(in, "it has more sample types than the limit of 12,288");
    if (in->held.size + in->arena.total > FF_MAX_WHOLE_INPUT || records > FF_PPROF_MAX_RECORDS)
        ff_pprof_fault(in, "it is larger than the limit of 1 GiB or 67 million table entries");
}

/* The format has no magic number, but its messages start with bytes that text does not have. */
enum ff_match ff_looks_like_pprof(struct ff_span head, bool whole)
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
