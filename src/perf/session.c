#include "perf/state.h"
#include "profile/event_unit.h"

enum { MAX_EVENTS = 4096 };

struct ff_perf_session *ff_perf_session_new(struct ff_stacks *stacks)
{
    struct ff_perf_session *session = calloc(1, sizeof *session);
    if (session)
        session->stacks = stacks;
    return session;
}

void ff_perf_session_free(struct ff_perf_session *session)
{
    if (!session)
        return;
    for (size_t i = 0; i < session->waiting.count; i++)
        free(session->waiting.items[i].record);
    free(session->waiting.items);
    free(session->joined.items);
    free(session->totals.items);
    free(session->events.items);
    ff_map_free(&session->counters);
    ff_map_free(&session->event_ids);
    free(session);
}

uint32_t ff_perf_add_event(struct ff_perf_session *session, const struct perf_event_attr *attr,
                           const char *name)
{
    uint32_t id = (uint32_t)session->events.count;
    if (id == MAX_EVENTS ||
        !ff_stacks_allocated(session->stacks, FF_RESERVE(session->events, id + 1)) ||
        !ff_stacks_add_event(session->stacks, name, attr->sample_type & PERF_SAMPLE_TIME))
        return FF_NONE;
    session->events.items[session->events.count++] =
        (struct ff_perf_session_event){.attr = *attr, .named = name && *name};
    return id;
}

void ff_perf_name_event(struct ff_perf_session *session, uint32_t event, struct ff_span name,
                        const char *wanted)
{
    if (event >= session->events.count)
        return;
    struct ff_perf_session_event *own = &session->events.items[event];
    own->off_cpu = own->attr.type == PERF_TYPE_SOFTWARE &&
                   own->attr.config == PERF_COUNT_SW_BPF_OUTPUT && ff_span_has(name, "offcpu-time");
    struct ff_buf merged = {0};
    struct ff_span core = ff_merge_hybrid_event(name, wanted, &merged);
    ff_stacks_allocated(session->stacks, !merged.failed);
    ff_stacks_rename_event(session->stacks, event, core.len ? ff_buf_view(&merged) : name, core);
    ff_buf_free(&merged);
}

void ff_perf_add_event_id(struct ff_perf_session *session, uint32_t event, uint64_t id)
{
    if (event < session->events.count)
        ff_stacks_allocated(session->stacks, ff_map_put(&session->event_ids, id, 0, event));
}

uint32_t ff_perf_event_with_id(const struct ff_perf_session *session, uint64_t id)
{
    return ff_map_get(&session->event_ids, id, 0);
}

/* All events of a recording put their id in one place. The records that perf makes up have 0. */
uint32_t ff_perf_event_of(const struct ff_perf_session *session,
                          const struct ff_perf_record *record)
{
    if (session->events.count <= 1)
        return session->events.count ? 0 : FF_NONE;
    uint64_t id = ff_perf_record_id(&session->events.items[0].attr, record);
    return id ? ff_perf_event_with_id(session, id) : 0;
}

const struct perf_event_attr *ff_perf_attr_of(const struct ff_perf_session *session,
                                              const struct ff_perf_record *record)
{
    uint32_t event = ff_perf_event_of(session, record);
    return event == FF_NONE ? NULL : &session->events.items[event].attr;
}

const struct perf_event_attr *ff_perf_stack_layout(const struct ff_perf_session *session)
{
    const struct perf_event_attr *layout = NULL;
    for (size_t i = 0; i < session->events.count; i++) {
        const struct perf_event_attr *attr = &session->events.items[i].attr;
        if (!session->events.items[i].named)
            continue;
        if (layout &&
            (attr->sample_type != layout->sample_type || attr->read_format != layout->read_format ||
             attr->branch_sample_type != layout->branch_sample_type ||
             attr->sample_regs_user != layout->sample_regs_user))
            return NULL;
        layout = attr;
    }
    return layout && (layout->sample_type & PERF_SAMPLE_STACK_USER) ? layout : NULL;
}

void ff_perf_use_file(struct ff_perf_session *session, struct ff_span file)
{
    session->file = file;
}

uint64_t ff_perf_malformed(const struct ff_perf_session *session)
{
    return session->malformed;
}

void ff_perf_finish(struct ff_perf_session *session)
{
    ff_perf_stop_waiting(session);
    ff_stacks_finish(session->stacks);
}
