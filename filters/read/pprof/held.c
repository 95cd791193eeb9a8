/* Samples that come before what they refer to, as Go's do, are held until the file ends. While one
 * thread reads on, the others survey them for what decides the columns. */
#include "base/stages.h"
#include "filters/read/pprof/reader.h"

/* Blocks lie in slabs, which never move. Large ones are filled fastest. */
enum { MIN_SLAB = 32 << 10, MAX_SLAB = 8 << 20 };
/* More threads than this would outrun the one that inflates. */
enum { MAX_SURVEYORS = 3 };

/* A set of small numbers. */
typedef FF_ARRAY(uint64_t) bits;

struct surveyor {
    struct ff_span block;
    bits negative_types, label_keys;
    bool failed;
    char apart[FF_CACHE_LINE];
};

struct job {
    struct ff_pprof_in *in;
    struct ff_pb_field field; /* taken from the source, and not yet kept */
    bool more;                /* whether there is such a field */
    size_t blocks_allowed;
    struct surveyor surveyors[FF_LANES_FOR_A_THREAD * MAX_SURVEYORS];
};

static bool add_bit(bits *set, uint64_t number)
{
    while (set->count <= number / 64)
        if (!FF_PUSH(*set, 0))
            return false;
    set->items[number / 64] |= UINT64_C(1) << number % 64;
    return true;
}

static bool has_bit(const bits *set, uint64_t number)
{
    return number / 64 < set->count && set->items[number / 64] >> number % 64 & 1;
}

/* Damage is passed over here. It is reported when the sample is read. */
static void survey_sample(struct surveyor *own, struct ff_span bytes)
{
    struct ff_cursor cursor = ff_cursor_over(bytes);
    size_t type = 0;
    for (struct ff_pb_field field; ff_pb_next(&cursor, &field);) {
        uint64_t label[FF_PPROF_LABEL_KEY + 1];
        if (field.number == FF_PPROF_SAMPLE_VALUES) {
            struct ff_cursor list = ff_cursor_over(field.bytes);
            for (; ff_cursor_left(&list) && type < FF_PPROF_MAX_TYPES; type++)
                if ((int64_t)ff_pb_varint(&list) < 0)
                    own->failed |= !add_bit(&own->negative_types, type);
        } else if (field.number == FF_PPROF_SAMPLE_LABEL &&
                   ff_pb_numbers(field.bytes, label, FF_COUNT(label)) &&
                   label[FF_PPROF_LABEL_KEY] < FF_PPROF_MAX_RECORDS) {
            own->failed |= !add_bit(&own->label_keys, label[FF_PPROF_LABEL_KEY]);
        }
    }
}

static void survey_block(void *context, unsigned lane)
{
    struct surveyor *own = &((struct job *)context)->surveyors[lane];
    struct ff_cursor cursor = ff_cursor_over(own->block);
    for (struct ff_pb_field field; ff_pb_next(&cursor, &field);)
        survey_sample(own, field.bytes);
}

/* NULL if memory ran out. */
static struct ff_buf *slab_with_room(struct ff_pprof_held *held, size_t size)
{
    size_t count = held->slabs.count;
    if (count && held->slabs.items[count - 1].capacity - held->slabs.items[count - 1].len > size)
        return &held->slabs.items[count - 1];
    struct ff_buf slab = {0};
    if (ff_buf_reserve(&slab, FF_MAX(size, FF_MIN(4 * held->size + MIN_SLAB, MAX_SLAB))) &&
        FF_PUSH(held->slabs, slab))
        return &held->slabs.items[count];
    ff_buf_free(&slab);
    return NULL;
}

/* Keeps fields until the samples among them fill a block, or the slab. */
static struct ff_span fill_block(struct job *job)
{
    enum { SAMPLE_HEAD = 2 * FF_PB_LONGEST_VARINT };
    struct ff_pprof_in *in = job->in;
    struct ff_buf *slab = slab_with_room(&in->held, SAMPLE_HEAD + job->field.bytes.len);
    if (!ff_profile_allocated(in->profile, slab))
        return FF_SPAN("");
    size_t start = slab->len, end = FF_MIN(start + FF_PPROF_BLOCK_SIZE, slab->capacity - 1);
    while (job->more && slab->len < end) {
        if (job->field.number != FF_PPROF_SAMPLE) {
            ff_pprof_keep_field(in, &job->field);
        } else if (slab->capacity - slab->len > SAMPLE_HEAD + job->field.bytes.len) {
            ff_pb_put_bytes(slab, FF_PPROF_SAMPLE, job->field.bytes);
            ff_buf_span(slab,
                        ff_pprof_take_samples(in->read->source, end - FF_MIN(slab->len, end)));
        } else {
            break;
        }
        job->more =
            ff_pprof_going(in) && ff_pprof_next_field(in->read->source, &job->field, &in->fault);
    }
    return ff_span_from(ff_buf_view(slab), start);
}

static bool take_block(void *context, unsigned lane)
{
    struct job *job = context;
    struct ff_pprof_in *in = job->in;
    if (!job->more || !ff_pprof_going(in) || !job->blocks_allowed--)
        return false;
    struct ff_span block = job->surveyors[lane].block = fill_block(job);
    in->held.size += block.len;
    ff_pprof_check_limits(in);
    return !block.len || ff_profile_allocated(in->profile, FF_PUSH(in->held.blocks, block));
}

static bool go_on(void *context, unsigned lane)
{
    return !((struct job *)context)->surveyors[lane].failed;
}

static void take_survey(struct ff_pprof_in *in, const struct surveyor *surveyor)
{
    for (size_t type = 0; type < in->types.count; type++)
        in->negative[type] |= has_bit(&surveyor->negative_types, type);
    for (size_t key = 0; key < FF_MIN(in->strings.count, surveyor->label_keys.count * 64); key++)
        in->has_base |= has_bit(&surveyor->label_keys, key) &&
                        ff_span_is(in->strings.items[key], FF_PPROF_BASE_LABEL);
}

void ff_pprof_hold_samples(struct ff_pprof_in *in, struct ff_pb_field first)
{
    struct job job = {in, first, .more = true, .blocks_allowed = FF_PPROF_BLOCKS_READ_ALONE};
    struct ff_stages stages = {take_block, survey_block, go_on, &job};
    ff_run_stages(&stages, 1);
    job.blocks_allowed = SIZE_MAX;
    if (job.more)
        ff_run_stages(&stages, FF_MIN(ff_thread_count(in->read->options->threads), MAX_SURVEYORS));
    in->negative = ff_zeroed(in->types.count, sizeof *in->negative);
    for (struct surveyor *own = job.surveyors; own < job.surveyors + FF_COUNT(job.surveyors);
         own++) {
        ff_profile_allocated(in->profile, in->negative && !own->failed);
        if (in->negative)
            take_survey(in, own);
        free(own->negative_types.items);
        free(own->label_keys.items);
    }
}

void ff_pprof_held_free(struct ff_pprof_held *held)
{
    for (size_t i = 0; i < held->slabs.count; i++)
        ff_buf_free(&held->slabs.items[i]);
    free(held->slabs.items);
    free(held->blocks.items);
}
