/* Profiles a running Node with V8's own sampler, through the inspector. */
#include <stdio.h>

#include "base/clock.h"
#include "filters/read/reader.h"
#include "profile/labels.h"
#include "profile/merge.h"
#include "record/engine.h"
#include "record/inspector/port.h"

/* The main thread answers, and starting the sampler makes it walk the whole heap. */
#define PATIENCE (30 * FF_SECOND)
/* A program that ends is kept waiting until we notice. */
#define POLL (50 * FF_MILLISECOND)
enum { DEFAULT_HERTZ = 999 };

extern const struct ff_reader ff_cpuprofile_reader;

struct state {
    struct ff_inspector inspector;
    struct ff_proc_status process;
    bool sampling;
};

static enum ff_fit fit(const struct ff_recording *recording, struct ff_error *why)
{
    const char *other = ff_recording_other_event(recording, "cpu|wall");
    if (recording->launch) {
        ff_fail(why, "it is for a Node that is running already");
        ff_way_out(why, "a command needs no --engine");
    } else if (!recording->pid) {
        ff_fail(why, "it records one process");
        ff_way_out(why, "give -p PID");
    } else if (other) {
        ff_fail(why, "it cannot record %s", other);
        ff_way_out(why, "use -e cpu or -e wall");
    } else if (ff_inspector_check(recording->pid, why))
        return FF_FIT_IF_ASKED;
    return FF_FIT_NO;
}

static const struct ff_devtools_parameter none;

static bool call(struct state *state, const char *method, struct ff_devtools_parameter parameter,
                 struct ff_error *err)
{
    return ff_devtools_call(&state->inspector.client, method, parameter,
                            ff_now(CLOCK_MONOTONIC) + PATIENCE, err);
}

static bool start(struct ff_recording *recording, struct ff_error *err)
{
    struct state *state = recording->state;
    ff_proc_status(recording->pid, &state->process);
    if (!ff_inspector_open(&state->inspector, recording->pid, err))
        return false;
    ff_note(recording->diag,
            state->inspector.opened
                ? "Node: opened its debug port, %u on loopback, until the recording ends"
                : "Node: using its debug port, %u, which was open and stays so",
            state->inspector.listener.port);
    long hertz = recording->options.frequency ? recording->options.frequency : DEFAULT_HERTZ;
    struct ff_devtools_parameter enabled = {.name = "enabled"};
    struct ff_devtools_parameter interval = {.name = "interval",
                                             .number = FF_MAX(1000000 / hertz, 1)};
    state->sampling = call(state, "NodeRuntime.notifyWhenWaitingForDisconnect", enabled, err) &&
                      call(state, "Profiler.enable", none, err) &&
                      call(state, "Profiler.setSamplingInterval", interval, err) &&
                      call(state, "Profiler.start", none, err);
    return state->sampling;
}

static bool poll_inspector(struct ff_recording *recording, int64_t *next, struct ff_error *err)
{
    struct ff_devtools *client = &((struct state *)recording->state)->inspector.client;
    (void)err;
    ff_devtools_poll(client);
    recording->ended |= client->exiting || !client->connected;
    *next = ff_now(CLOCK_MONOTONIC) + POLL;
    return true;
}

/* Each node of `from` as a node of the recording, under the thread's frame. */
static ff_node_id *copy_stacks(struct ff_recording *recording, const struct ff_profile *from,
                               struct ff_thread thread)
{
    struct ff_profile *into = &recording->profile;
    const struct ff_stacks_options *naming = &recording->options.naming;
    ff_node_id *nodes = ff_unset_ids(from->nodes.count);
    if (!nodes)
        return NULL;
    struct ff_merger merger = {.into = into, .from = from};
    nodes[FF_ROOT] =
        ff_child(into, FF_ROOT, ff_thread_frame(into, thread, naming->pid, naming->tid));
    for (size_t i = 1; i < from->nodes.count; i++)
        nodes[i] = ff_child(into, nodes[from->nodes.items[i].parent],
                            ff_merger_frame(&merger, from->nodes.items[i].frame));
    ff_merger_free(&merger);
    return nodes;
}

static ff_column_id column_of(struct ff_recording *recording, size_t event)
{
    return ff_column(&recording->profile, ff_span_of(recording->events[event]), "nanoseconds",
                     true);
}

/* V8 samples by the clock whatever the thread does, and stamps samples with CLOCK_MONOTONIC. */
static bool add_samples(struct ff_recording *recording, const struct ff_profile *from,
                        struct ff_error *err)
{
    const struct state *state = recording->state;
    struct ff_profile *into = &recording->profile;
    struct ff_thread thread = {ff_span_of(state->process.name), recording->pid, recording->pid};
    ff_labels_id labels = ff_thread_labels(into, thread);
    ff_node_id *nodes = copy_stacks(recording, from, thread);
    if (!nodes)
        return ff_fail_memory(err);
    int64_t offset = ff_now(CLOCK_REALTIME) - ff_now(CLOCK_MONOTONIC);
    for (size_t i = 0; i < from->log.count; i++) {
        const struct ff_sample *sample = &from->log.items[i];
        ff_node_id node = from->rows.items[sample->row].node;
        bool idle = ff_span_is(ff_frame_name(from, from->nodes.items[node].frame), "(idle)");
        bool counted = false;
        for (size_t event = 0; event < recording->event_count; event++) {
            if (idle && strcmp(recording->events[event], "cpu") == 0)
                continue;
            ff_add_at(into, ff_row(into, nodes[node], labels, column_of(recording, event)),
                      ff_value_of((uint64_t)sample->weight), 1, sample->time + offset);
            counted = true;
        }
        recording->counts.samples += counted;
    }
    free(nodes);
    return true;
}

static bool read_reply(struct ff_recording *recording, struct ff_span reply, struct ff_error *err)
{
    struct ff_source source;
    if (!ff_source_open_memory(&source, reply, "the inspector's profile", err))
        return false;
    struct ff_profile profile = {0};
    struct ff_read read = {.source = &source,
                           .profile = &profile,
                           .options = &(struct ff_read_options){0},
                           .diag = recording->diag,
                           .err = err};
    bool ok = ff_profile_init(&profile, FF_WANT_TIME, err) && ff_cpuprofile_reader.read(&read) &&
              ff_profile_ok(&profile, err) && add_samples(recording, &profile, err);
    if (!ok)
        ff_error_prefix(err, "%s", source.name);
    ff_profile_free(&profile);
    ff_source_close(&source);
    return ok;
}

/* V8 hands over its samples only when it stops. */
static bool collect(struct ff_recording *recording, struct ff_error *err)
{
    struct state *state = recording->state;
    struct ff_devtools *client = &state->inspector.client;
    if (!state->sampling)
        return true;
    state->sampling = false;
    if (!call(state, "Profiler.stop", none, err)) {
        if (client->connected)
            return false;
        ff_fail(
            err,
            "process %d was killed or closed its inspector, and the samples that it held are lost",
            recording->pid);
        ff_way_out(err, "end the recording first, or use --loop");
        /* A recording in chunks has lost only its last. */
        if (!recording->options.interval)
            return false;
        ff_warn(recording->diag, "%s", ff_error_text(err).text);
        *err = (struct ff_error){0};
        return recording->ended = true;
    }
    struct ff_error ignored; /* if the connection is gone, the next poll ends the recording */
    state->sampling =
        !recording->stopped && ff_devtools_send(client, "Profiler.start", none, &ignored);
    return read_reply(recording, ff_buf_view(&client->message), err);
}

static void release(struct ff_recording *recording)
{
    struct state *state = recording->state;
    ff_inspector_close(&state->inspector, recording->pid, recording->diag);
}

static bool stop(struct ff_recording *recording, struct ff_error *err)
{
    bool ok = collect(recording, err);
    release(recording);
    return ok;
}

static bool flush(struct ff_recording *recording, struct ff_error *err)
{
    recording->profile.primary = column_of(recording, 0);
    for (size_t event = 1; event < recording->event_count; event++)
        column_of(recording, event);
    recording->profile.timeline.timed = recording->profile.had_labels = true;
    return collect(recording, err);
}

const struct ff_engine ff_inspector_engine = {
    .name = "inspector",
    .summary = "the JavaScript of a running Node, through its debug port",
    .state_size = sizeof(struct state),
    .fit = fit,
    .start = start,
    .poll = poll_inspector,
    .stop = stop,
    .flush = flush,
    .release = release,
};
