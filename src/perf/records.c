#include "perf/records.h"

#include "base/array.h"

/* Bits that the oldest kernel headers we build with lack. */
enum { FORMAT_LOST = 1 << 4, BRANCH_HW_INDEX = 1 << 17, BRANCH_COUNTERS = 1 << 19 };

struct cursor {
    const char *at, *end;
    bool overrun;
};

static inline struct ff_span take(struct cursor *cursor, uint64_t count, size_t item_size)
{
    if (count > UINT16_MAX || count * item_size > (size_t)(cursor->end - cursor->at)) {
        cursor->overrun = true;
        return FF_SPAN("");
    }
    struct ff_span bytes = {cursor->at, count * item_size};
    cursor->at += bytes.len;
    return bytes;
}

static inline uint64_t take_u64(struct cursor *cursor)
{
    struct ff_span bytes = take(cursor, 1, sizeof(uint64_t));
    return bytes.len ? *(const ff_perf_u64 *)bytes.ptr : 0;
}

static inline uint32_t take_u32(struct cursor *cursor)
{
    struct ff_span bytes = take(cursor, 1, sizeof(uint32_t));
    return bytes.len ? *(const ff_perf_u32 *)bytes.ptr : 0;
}

static inline uint64_t take_if(struct cursor *cursor, uint64_t present, uint64_t otherwise)
{
    return present ? take_u64(cursor) : otherwise;
}

static inline void take_thread(struct cursor *cursor, uint64_t type, struct ff_raw_stack *stack)
{
    stack->pid = type & PERF_SAMPLE_TID ? (int32_t)take_u32(cursor) : -1;
    stack->tid = type & PERF_SAMPLE_TID ? (int32_t)take_u32(cursor) : -1;
}

static inline void take_chain(struct cursor *cursor, struct ff_raw_stack *stack)
{
    struct ff_span chain = take(cursor, take_u64(cursor), sizeof(uint64_t));
    stack->chain = (const ff_perf_u64 *)chain.ptr;
    stack->depth = chain.len / sizeof(uint64_t);
}

static size_t count_bits(uint64_t bits)
{
    size_t count = 0;
    for (; bits; bits &= bits - 1)
        count++;
    return count;
}

static size_t clock_words(uint64_t format)
{
    return count_bits(format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
}

static size_t counter_words(uint64_t format)
{
    return 1 + count_bits(format & (PERF_FORMAT_ID | FORMAT_LOST));
}

static struct ff_span take_counters(struct cursor *cursor, uint64_t format)
{
    const char *start = cursor->at;
    uint64_t count = take_if(cursor, format & PERF_FORMAT_GROUP, 1);
    take(cursor, clock_words(format), sizeof(uint64_t));
    take(cursor, count, counter_words(format) * sizeof(uint64_t));
    return ff_span_between(start, cursor->at);
}

bool ff_perf_counter(const struct perf_event_attr *attr, const struct ff_perf_sample *sample,
                     size_t index, struct ff_perf_counter *counter)
{
    const ff_perf_u64 *words = (const ff_perf_u64 *)sample->counters.ptr;
    uint64_t format = attr->read_format;
    bool group = format & PERF_FORMAT_GROUP;
    if (!sample->counters.len || !(format & PERF_FORMAT_ID) || index >= (group ? words[0] : 1))
        return false;
    /* time_enabled and time_running precede a group's values, but follow a single value. */
    size_t id = 1 + clock_words(format) + (group ? index * counter_words(format) + 1 : 0);
    *counter = (struct ff_perf_counter){.value = words[group ? id - 1 : 0], .id = words[id]};
    return true;
}

static struct ff_span take_branches(struct cursor *cursor, uint64_t type)
{
    uint64_t count = take_u64(cursor);
    take_if(cursor, type & BRANCH_HW_INDEX, 0);
    struct ff_span entries = take(cursor, count, sizeof(struct perf_branch_entry));
    if (type & BRANCH_COUNTERS)
        take(cursor, count, sizeof(uint64_t));
    return entries;
}

/* Registers without a stack copy were recorded for their values, not for unwinding. The exception
 * is arm64's link register, which completes a call chain. */
static bool has_user_state(const struct perf_event_attr *attr)
{
    enum { LINK_REGISTER = 30 };
    uint64_t both = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_CALLCHAIN;
    return attr->sample_type & PERF_SAMPLE_STACK_USER ||
           ((attr->sample_type & both) == both && attr->sample_regs_user >> LINK_REGISTER & 1);
}

static void take_user_state(struct cursor *cursor, const struct perf_event_attr *attr,
                            struct ff_raw_stack *stack)
{
    uint64_t abi = take_if(cursor, attr->sample_type & PERF_SAMPLE_REGS_USER, 0);
    struct ff_span registers =
        take(cursor, abi ? count_bits(attr->sample_regs_user) : 0, sizeof(uint64_t));
    struct ff_span bytes =
        take(cursor, take_if(cursor, attr->sample_type & PERF_SAMPLE_STACK_USER, 0), 1);
    uint64_t filled = take_if(cursor, bytes.len, 0);
    if (!registers.len)
        return;
    stack->registers = (const ff_perf_u64 *)registers.ptr;
    stack->register_mask = attr->sample_regs_user;
    stack->narrow = abi == PERF_SAMPLE_REGS_ABI_32;
    stack->bytes = bytes.ptr;
    stack->size = FF_MIN(bytes.len, filled);
}

static bool parse_sample(const struct perf_event_attr *attr, struct ff_span record,
                         struct ff_perf_sample *sample)
{
    if (record.len < sizeof(struct ff_perf_record))
        return false;
    struct cursor cursor = {record.ptr + sizeof(struct ff_perf_record), record.ptr + record.len,
                            false};
    uint64_t type = attr->sample_type;
    struct ff_raw_stack *stack = &sample->stack;
    *stack = (struct ff_raw_stack){0};
    sample->counters = sample->raw = sample->branches = FF_SPAN("");
    sample->id = take_if(&cursor, type & PERF_SAMPLE_IDENTIFIER, 0);
    sample->ip = take_if(&cursor, type & PERF_SAMPLE_IP, 0);
    take_thread(&cursor, type, stack);
    sample->time = take_if(&cursor, type & PERF_SAMPLE_TIME, 0);
    take_if(&cursor, type & PERF_SAMPLE_ADDR, 0);
    sample->id = take_if(&cursor, type & PERF_SAMPLE_ID, sample->id);
    take_if(&cursor, type & PERF_SAMPLE_STREAM_ID, 0);
    sample->cpu = (uint32_t)take_if(&cursor, type & PERF_SAMPLE_CPU, 0);
    sample->period = take_if(&cursor, type & PERF_SAMPLE_PERIOD, attr->sample_period);
    if (type & PERF_SAMPLE_READ)
        sample->counters = take_counters(&cursor, attr->read_format);
    if (type & PERF_SAMPLE_CALLCHAIN)
        take_chain(&cursor, stack);
    if (type & PERF_SAMPLE_RAW)
        sample->raw = take(&cursor, take_u32(&cursor), 1);
    if (type & PERF_SAMPLE_BRANCH_STACK)
        sample->branches = take_branches(&cursor, attr->branch_sample_type);
    if (has_user_state(attr))
        take_user_state(&cursor, attr, stack);
    return !cursor.overrun;
}

bool ff_perf_parse_sample(const struct perf_event_attr *attr, const struct ff_perf_record *record,
                          struct ff_perf_sample *sample)
{
    return parse_sample(attr, (struct ff_span){(const char *)record, record->size}, sample);
}

/* With this bit of `misc`, which the kernel does not use in samples, a stack_place stands for the
 * stack. */
enum { MISC_STACK_IN_FILE = 1 << 11 };

struct stack_place {
    uint64_t offset, size;
};

/* The stack lies between two words: the room for it, and how much of that was filled. */
void ff_perf_copy_without_stack(const struct perf_event_attr *attr, const char *record,
                                struct ff_perf_record *header, const char *file, char *into)
{
    struct ff_perf_sample sample;
    bool parsed = parse_sample(attr, (struct ff_span){record, header->size}, &sample);
    const char *stack = parsed ? sample.stack.bytes : NULL;
    size_t head = stack ? (size_t)(stack - record) : 0;
    uint64_t room = stack ? ((const volatile ff_perf_u64 *)stack)[-1] : 0;
    struct stack_place place = {(uintptr_t)stack - (uintptr_t)file, stack ? sample.stack.size : 0};
    uint64_t kept = sizeof place;
    if (kept > room || room + sizeof kept > header->size - head) {
        memcpy(into, record, header->size);
        return;
    }
    memcpy(into, record, head - sizeof kept);
    memcpy(into + head - sizeof kept, &kept, sizeof kept);
    memcpy(into + head, &place, kept);
    memcpy(into + head + kept, stack + room, header->size - head - room);
    memcpy(into + head + kept, &kept, sizeof kept);
    header->size -= (uint16_t)(room - kept);
    header->misc |= MISC_STACK_IN_FILE;
}

bool ff_perf_find_stack(const struct ff_perf_record *record, struct ff_span file,
                        struct ff_raw_stack *stack)
{
    struct stack_place place;
    if (!(record->misc & MISC_STACK_IN_FILE) || !file.len || stack->size != sizeof place)
        return false;
    memcpy(&place, stack->bytes, sizeof place);
    struct ff_span bytes = ff_span_head(ff_span_from(file, place.offset), place.size);
    stack->bytes = bytes.ptr;
    stack->size = bytes.len;
    return true;
}

bool ff_perf_unpack_off_cpu(struct ff_perf_sample *sample)
{
    struct cursor cursor = {sample->raw.ptr, sample->raw.ptr + sample->raw.len, false};
    sample->stack = (struct ff_raw_stack){0};
    take_thread(&cursor, PERF_SAMPLE_TID, &sample->stack);
    sample->period = take_u64(&cursor);
    take_chain(&cursor, &sample->stack);
    return !cursor.overrun;
}

size_t ff_perf_trailer_size(const struct perf_event_attr *attr)
{
    uint64_t fields = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
                      PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
    return attr->sample_id_all ? count_bits(attr->sample_type & fields) * sizeof(uint64_t) : 0;
}

bool ff_perf_parse_trailer(const struct perf_event_attr *attr, const struct ff_perf_record *record,
                           struct ff_perf_sample *sample)
{
    size_t size = ff_perf_trailer_size(attr);
    *sample = (struct ff_perf_sample){.stack = {.pid = -1, .tid = -1}};
    sample->counters = sample->raw = sample->branches = FF_SPAN("");
    if (!size || record->size < sizeof *record + size)
        return false;
    const char *end = (const char *)record + record->size;
    struct cursor cursor = {end - size, end, false};
    uint64_t type = attr->sample_type;
    take_thread(&cursor, type, &sample->stack);
    sample->time = take_if(&cursor, type & PERF_SAMPLE_TIME, 0);
    sample->id = take_if(&cursor, type & PERF_SAMPLE_ID, 0);
    take_if(&cursor, type & PERF_SAMPLE_STREAM_ID, 0);
    sample->cpu = (uint32_t)take_if(&cursor, type & PERF_SAMPLE_CPU, 0);
    sample->id = take_if(&cursor, type & PERF_SAMPLE_IDENTIFIER, sample->id);
    return true;
}

/* The word that follows a sample's fields in the mask `before`. */
static uint64_t word_after(const struct ff_perf_record *record, uint64_t before)
{
    size_t index = 1 + count_bits(before);
    return index < record->size / sizeof(uint64_t) ? ((const ff_perf_u64 *)record)[index] : 0;
}

uint64_t ff_perf_record_time(const struct perf_event_attr *attr,
                             const struct ff_perf_record *record)
{
    struct ff_perf_sample trailer;
    if (!(attr->sample_type & PERF_SAMPLE_TIME))
        return 0;
    if (record->type != PERF_RECORD_SAMPLE)
        return ff_perf_parse_trailer(attr, record, &trailer) ? trailer.time : 0;
    return word_after(record, attr->sample_type &
                                  (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID));
}

uint64_t ff_perf_record_id(const struct perf_event_attr *attr, const struct ff_perf_record *record)
{
    struct ff_perf_sample trailer;
    uint64_t type = attr->sample_type;
    if (record->type != PERF_RECORD_SAMPLE)
        return ff_perf_parse_trailer(attr, record, &trailer) ? trailer.id : 0;
    if (type & PERF_SAMPLE_IDENTIFIER)
        return word_after(record, 0);
    uint64_t before = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
    return type & PERF_SAMPLE_ID ? word_after(record, type & before) : 0;
}
