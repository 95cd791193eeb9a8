/* Sample records. */
#include "perf/state.h"
#include "stacks/chains.h"

/* `perf record --off-cpu` keeps this many frames. It adds up the short waits and writes their sums
 * last, at times counted from SUMMED_TIME that serve only to sort them there. */
enum { OFF_CPU_CHAIN_LIMIT = 32 };
#define SUMMED_TIME (UINT64_MAX << 32)
enum { MAX_WAITING = 1024 };

static uint64_t context_of(const struct ff_perf_record *record)
{
    switch (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) {
    case PERF_RECORD_MISC_KERNEL:
        return PERF_CONTEXT_KERNEL;
    case PERF_RECORD_MISC_USER:
    case PERF_RECORD_MISC_CPUMODE_UNKNOWN:
        return PERF_CONTEXT_USER;
    default:
        return PERF_CONTEXT_GUEST;
    }
}

/* What the counter has gained since it was last read. An inherited one counts for each thread. */
static uint64_t gain_of(struct ff_perf_session *session, struct ff_perf_counter counter,
                        int32_t tid)
{
    uint32_t at = ff_map_get(&session->counters, counter.id, (uint32_t)tid);
    if (at == FF_NONE) {
        at = (uint32_t)session->totals.count;
        if (!ff_stacks_allocated(session->stacks,
                                 FF_PUSH(session->totals, 0) &&
                                     ff_map_put(&session->counters, counter.id, (uint32_t)tid, at)))
            return 0;
    }
    uint64_t before = session->totals.items[at];
    session->totals.items[at] = counter.value;
    return counter.value >= before ? counter.value - before : counter.value;
}

static void weigh(struct ff_perf_session *session, const struct ff_stacks_sample *begun,
                  uint32_t event, uint64_t weight)
{
    if (session->events.items[event].named)
        ff_stacks_add_sample(session->stacks, begun, event, weight);
}

/* A group's leader may sample for all its members, each of which then weighs what it gained. */
static void weigh_events(struct ff_perf_session *session, const struct ff_perf_sample *sample,
                         const struct ff_stacks_sample *begun, uint32_t event)
{
    const struct perf_event_attr *attr = &session->events.items[event].attr;
    struct ff_perf_counter counter;
    size_t index = 0;
    for (; ff_perf_counter(attr, sample, index, &counter); index++) {
        uint32_t member = ff_perf_event_with_id(session, counter.id);
        if (member == FF_NONE && index)
            continue;
        uint64_t gain = gain_of(session, counter, attr->inherit ? sample->stack.tid : 0);
        if (gain)
            weigh(session, begun, member == FF_NONE ? event : member, gain);
    }
    if (!index)
        weigh(session, begun, event, sample->period);
}

static void add_sample(struct ff_perf_session *session, const struct ff_perf_record *record,
                       uint32_t event, struct ff_perf_sample sample)
{
    const struct perf_event_attr *attr = &session->events.items[event].attr;
    const uint64_t alone[] = {context_of(record), sample.ip};
    bool in_file = ff_perf_find_stack(record, session->file, &sample.stack);
    if (sample.time >= SUMMED_TIME)
        sample.time = session->latest_time;
    session->latest_time = FF_MAX(session->latest_time, sample.time);
    struct ff_stacks_sample begun = {
        .stack = &sample.stack, .time = sample.time, .in_user_code = alone[0] == PERF_CONTEXT_USER};
    begun.hints.chain_limit =
        attr->sample_max_stack ? attr->sample_max_stack : FF_DEFAULT_CHAIN_LIMIT;
    if (session->events.items[event].off_cpu)
        begun.hints =
            (struct ff_stacks_hints){.chain_limit = OFF_CPU_CHAIN_LIMIT, .from_bpf = true};
    begun.hints.lent = in_file ? FF_MAX(attr->sample_stack_user, 1) : 0;
    if (!sample.stack.depth && !sample.stack.registers && (attr->sample_type & PERF_SAMPLE_IP)) {
        sample.stack.chain = alone;
        sample.stack.depth = FF_COUNT(alone);
        begun.hints.chainless = !(attr->sample_type & PERF_SAMPLE_CALLCHAIN);
    }
    if (attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
        begun.hints.calls = sample.branches;
    if (ff_stacks_begin_sample(session->stacks, &begun))
        weigh_events(session, &sample, &begun, event);
}

static bool is_deferred(const struct ff_raw_stack *stack)
{
    return stack->depth >= 2 && stack->chain[stack->depth - 2] == FF_CHAIN_DEFERRED;
}

/* Adds a sample that waited, with the user chain if that bears its cookie. */
static void resume(struct ff_perf_session *session, struct ff_perf_record *record, uint64_t cookie,
                   struct ff_span user)
{
    struct ff_perf_sample sample;
    struct ff_raw_stack *stack = &sample.stack;
    uint32_t event = ff_perf_event_of(session, record);
    if (event == FF_NONE ||
        !ff_perf_parse_sample(&session->events.items[event].attr, record, &sample) ||
        !is_deferred(stack)) {
        session->malformed++;
        free(record);
        return;
    }
    size_t kernel = stack->depth - 2, depth = kernel + 1 + user.len / sizeof(uint64_t);
    if (user.len && stack->chain[kernel + 1] == cookie &&
        ff_stacks_allocated(session->stacks, FF_RESERVE(session->joined, depth))) {
        uint64_t *chain = session->joined.items;
        memcpy(chain, (const void *)stack->chain, kernel * sizeof *chain);
        chain[kernel] = PERF_CONTEXT_USER;
        memcpy(chain + kernel + 1, user.ptr, user.len);
        stack->chain = chain;
        stack->depth = depth;
    }
    add_sample(session, record, event, sample);
    free(record);
}

void ff_perf_stop_waiting(struct ff_perf_session *session)
{
    for (size_t i = 0; i < session->waiting.count; i++)
        resume(session, session->waiting.items[i].record, 0, FF_SPAN(""));
    session->waiting.count = 0;
}

static void defer(struct ff_perf_session *session, const struct ff_perf_record *record, int32_t tid)
{
    if (session->waiting.count == MAX_WAITING) {
        struct ff_perf_waiting *all = session->waiting.items;
        resume(session, all[0].record, 0, FF_SPAN(""));
        memmove(all, all + 1, --session->waiting.count * sizeof *all);
    }
    struct ff_perf_waiting waiting = {malloc(record->size), tid};
    if (waiting.record && FF_PUSH(session->waiting, waiting)) {
        memcpy(waiting.record, record, record->size);
    } else {
        free(waiting.record);
        ff_stacks_allocated(session->stacks, false);
    }
}

void ff_perf_take_deferred(struct ff_perf_session *session, const struct ff_perf_record *record)
{
    const struct perf_event_attr *attr = ff_perf_attr_of(session, record);
    const ff_perf_u64 *words = (const ff_perf_u64 *)(record + 1); /* cookie, count, addresses */
    size_t room = record->size / sizeof *words;
    struct ff_perf_sample trailer;
    if (!attr || room < 3 || words[1] > room - 3 ||
        !ff_perf_parse_trailer(attr, record, &trailer)) {
        session->malformed++;
        return;
    }
    struct ff_span user = {(const char *)(words + 2), words[1] * sizeof *words};
    size_t kept = 0;
    for (size_t i = 0; i < session->waiting.count; i++) {
        struct ff_perf_waiting waiting = session->waiting.items[i];
        if (waiting.tid == trailer.stack.tid)
            resume(session, waiting.record, words[0], user);
        else
            session->waiting.items[kept++] = waiting;
    }
    session->waiting.count = kept;
}

void ff_perf_take_sample(struct ff_perf_session *session, const struct ff_perf_record *record)
{
    struct ff_perf_sample sample;
    uint32_t event = ff_perf_event_of(session, record);
    if (event == FF_NONE ||
        !ff_perf_parse_sample(&session->events.items[event].attr, record, &sample) ||
        (session->events.items[event].off_cpu && sample.raw.len &&
         !ff_perf_unpack_off_cpu(&sample)))
        session->malformed++;
    else if (is_deferred(&sample.stack))
        defer(session, record, sample.stack.tid);
    else
        add_sample(session, record, event, sample);
}
