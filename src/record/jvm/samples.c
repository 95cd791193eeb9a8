#include "record/jvm/samples.h"

#include "filters/read/readers.h"
#include "record/jvm/dump.h"

enum event { CPU, WALL, OFFCPU, ALLOC, LOCK, EVENTS };
static const char *const event_names[EVENTS] = {"cpu", "wall", "offcpu", "alloc", "lock"};

/* A thread's clocks beside its samples, in nanoseconds. */
struct account {
    double ran, runnable, sampled;
    ff_labels_id labels; /* in the file, if it has samples there */
};

struct transfer {
    struct ff_recording *recording;
    struct ff_jvm_sampling sampling;
    struct ff_profile file;
    struct ff_merger merger;
    ff_frame_id *frames; /* by the file's, or 0 */
    ff_column_id into[EVENTS], from[EVENTS];
    struct account *accounts; /* by the clocks' threads */
    struct ff_map by_inner_tid;
    ff_id_list path;
};

static ff_column_id column_for(struct ff_profile *profile, const char *event)
{
    return ff_column(profile, ff_span_of(event), strcmp(event, "alloc") ? "nanoseconds" : "bytes",
                     true);
}

void ff_jvm_add_columns(struct ff_recording *recording)
{
    for (size_t i = 0; i < recording->event_count; i++)
        column_for(&recording->profile, recording->events[i]);
    recording->profile.timeline.timed = recording->profile.had_labels = true;
}

static ff_column_id column_named(const struct ff_profile *profile, const char *name)
{
    for (ff_column_id id = 0; id < profile->columns.count; id++)
        if (ff_span_is(ff_string(profile, profile->columns.items[id].name), name))
            return id;
    return FF_NONE;
}

static void match_columns(struct transfer *t)
{
    ff_jvm_add_columns(t->recording);
    for (size_t event = 0; event < EVENTS; event++) {
        t->into[event] = column_named(&t->recording->profile, event_names[event]);
        t->from[event] = column_named(&t->file, event_names[event]);
    }
    /* Somebody else's recording has added the other kind of allocation event to ours. */
    if (column_named(&t->file, "alloc-tlab") != FF_NONE)
        t->from[ALLOC] = column_named(&t->file, "alloc-tlab");
}

static struct ff_thread thread_of(const struct transfer *t, ff_labels_id labels)
{
    ff_str name = ff_label_value(&t->file, labels, FF_SPAN(FF_LABEL_THREAD));
    ff_str tid = ff_label_value(&t->file, labels, FF_SPAN(FF_LABEL_TID));
    struct ff_thread thread = {ff_string(&t->file, name == FF_NONE ? 0 : name), t->recording->pid,
                               FF_NO_ID};
    if (tid != FF_NONE && !ff_span_to_i64(ff_string(&t->file, tid), &thread.tid))
        thread.tid = FF_NO_ID;
    return thread;
}

static struct account *account_of(const struct transfer *t, ff_labels_id labels)
{
    uint32_t id = ff_map_get(&t->by_inner_tid, (uint64_t)thread_of(t, labels).tid, 0);
    return id == FF_NONE ? NULL : &t->accounts[id];
}

/* The part of the usage that lies within the file's time. */
static double share_within(const struct transfer *t, const struct ff_jvm_usage *usage)
{
    int64_t from = FF_MAX(usage->from, t->sampling.since);
    return from >= usage->to ? 0 : (double)(usage->to - from) / (double)(usage->to - usage->from);
}

static bool open_accounts(struct transfer *t)
{
    const struct ff_jvm_clocks *clocks = t->sampling.clocks;
    if (!(t->accounts = ff_zeroed(clocks->threads.count, sizeof *t->accounts)))
        return false;
    for (size_t i = 0; i < clocks->usage.count; i++) {
        const struct ff_jvm_usage *usage = &clocks->usage.items[i];
        double share = share_within(t, usage);
        t->accounts[usage->thread].ran += share * (double)usage->ran;
        t->accounts[usage->thread].runnable += share * (double)(usage->ran + usage->queued);
    }
    for (uint32_t id = 0; id < clocks->threads.count; id++)
        if (!ff_map_put(&t->by_inner_tid, (uint64_t)clocks->threads.items[id].inner_tid, 0, id))
            return false;
    for (size_t i = 0; i < t->file.rows.count; i++) {
        const struct ff_row *row = &t->file.rows.items[i];
        struct account *account = account_of(t, row->labels);
        if (!account)
            continue;
        account->labels = row->labels;
        if (row->column == t->from[CPU])
            account->sampled += (double)row->count * (double)t->sampling.cpu_period;
    }
    return true;
}

/* Pools give each thread a name of its own, so threads are frames only on request. */
static ff_node_id root_of(struct transfer *t, struct ff_thread thread)
{
    struct ff_profile *profile = &t->recording->profile;
    const struct ff_stacks_options *naming = &t->recording->options.naming;
    if (!naming->pid && !naming->tid)
        return FF_ROOT;
    return ff_child(profile, FF_ROOT, ff_thread_frame(profile, thread, naming->pid, naming->tid));
}

/* Where the samples of one row of the file go. */
struct place {
    bool known, truncated;
    ff_node_id node;
    ff_labels_id labels;
    const struct account *account;
};

static ff_frame_id frame_for(struct transfer *t, ff_frame_id id)
{
    struct ff_profile *profile = &t->recording->profile;
    if (!t->frames[id]) {
        struct ff_frame frame = t->file.frames.items[id];
        frame.name = ff_jvm_method_name(profile, ff_frame_name(&t->file, id));
        frame.module = ff_merger_string(&t->merger, frame.module);
        frame.file = ff_merger_string(&t->merger, frame.file);
        t->frames[id] = ff_intern_frame(profile, frame);
    }
    return t->frames[id];
}

static struct place place_of(struct transfer *t, const struct ff_row *row)
{
    struct ff_profile *profile = &t->recording->profile;
    struct ff_thread thread = thread_of(t, row->labels);
    struct place place = {true, false, root_of(t, thread), ff_thread_labels(profile, thread),
                          account_of(t, row->labels)};
    t->path.count = 0;
    for (ff_node_id node = row->node; node; node = t->file.nodes.items[node].parent) {
        ff_frame_id frame = t->file.nodes.items[node].frame;
        place.truncated = ff_span_is(ff_frame_name(&t->file, frame), "[truncated]");
        ff_profile_allocated(profile, FF_PUSH(t->path, frame_for(t, frame)));
    }
    place.node = ff_stack_from_leaf(profile, place.node, t->path.items, t->path.count);
    return place;
}

static bool add(struct transfer *t, const struct place *place, enum event event, double weight,
                struct ff_sample sample)
{
    struct ff_profile *profile = &t->recording->profile;
    if (t->into[event] == FF_NONE || weight < 1)
        return false;
    ff_add_at(profile, ff_row(profile, place->node, place->labels, t->into[event]),
              ff_value_of((uint64_t)FF_MIN(weight, 0x1p62)), sample.count, sample.time);
    return true;
}

/* Flight Recorder samples a thread in Java code whether it has a CPU or is queued for one. */
static bool add_running(struct transfer *t, const struct place *place, struct ff_sample sample)
{
    double wall = (double)t->sampling.cpu_period * sample.count, cpu = wall;
    const struct account *account = place->account;
    if (account && account->runnable > 0) {
        wall *= FF_MIN(1, account->runnable / account->sampled);
        cpu = wall * account->ran / account->runnable;
    }
    t->sampling.coverage->sampled += cpu;
    bool added = add(t, place, CPU, cpu, sample);
    return (t->sampling.clocks && add(t, place, WALL, wall, sample)) || added;
}

/* Samples from before this file's start belong to an earlier file, or predate the recording. */
static bool add_wait(struct transfer *t, const struct place *place, struct ff_sample sample)
{
    if (!t->sampling.clocks)
        return add(t, place, OFFCPU, sample.weight, sample);
    double weight = sample.weight - (double)FF_MAX(t->sampling.since - sample.time, 0);
    bool added = add(t, place, OFFCPU, weight, sample);
    return add(t, place, WALL, weight, sample) || added;
}

static bool add_sample(struct transfer *t, const struct place *place, struct ff_sample sample)
{
    ff_column_id column = t->file.rows.items[sample.row].column;
    if (column == t->from[CPU])
        return add_running(t, place, sample);
    if (column == t->from[WALL])
        return add(t, place, WALL, (double)t->sampling.wall_period * sample.count, sample);
    if (column == t->from[OFFCPU])
        return add_wait(t, place, sample);
    return (column == t->from[ALLOC] && add(t, place, ALLOC, sample.weight, sample)) ||
           (column == t->from[LOCK] && add(t, place, LOCK, sample.weight, sample));
}

static bool add_samples(struct transfer *t)
{
    struct ff_record_counts *counts = &t->recording->counts;
    struct place *places = ff_zeroed(t->file.rows.count, sizeof *places);
    t->frames = ff_zeroed(t->file.frames.count, sizeof *t->frames);
    bool ok = places && t->frames;
    for (size_t i = 0; ok && i < t->file.log.count; i++) {
        struct ff_sample sample = t->file.log.items[i];
        struct place *place = &places[sample.row];
        if (!place->known)
            *place = place_of(t, &t->file.rows.items[sample.row]);
        if (add_sample(t, place, sample)) {
            counts->samples += sample.count;
            counts->truncated += place->truncated ? sample.count : 0;
        }
    }
    counts->lost += t->file.lost;
    free(places);
    return ok;
}

static void add_unsampled(struct transfer *t, const struct ff_jvm_usage *usage)
{
    struct ff_profile *profile = &t->recording->profile;
    const struct ff_jvm_thread *known = &t->sampling.clocks->threads.items[usage->thread];
    const struct account *account = &t->accounts[usage->thread];
    if (account->sampled >= account->runnable)
        return;
    double share = share_within(t, usage) * (1 - account->sampled / account->runnable);
    struct ff_thread thread =
        account->labels
            ? thread_of(t, account->labels)
            : (struct ff_thread){ff_span_of(known->name), t->recording->pid, known->inner_tid};
    ff_frame_id frames[] = {ff_thread_frame(profile, thread, false, false),
                            ff_named_frame(profile, FF_SPAN("[not sampled]"), FF_KIND_SYNTHETIC)};
    struct place place = {.node = ff_stack_from_leaf(profile, root_of(t, thread), frames, 2),
                          .labels = ff_thread_labels(profile, thread)};
    double cpu = share * (double)usage->ran, wall = share * (double)(usage->ran + usage->queued);
    struct ff_sample sample = {
        .time = usage->from + (usage->to - usage->from) / 2,
        .count = (uint32_t)(cpu / (double)t->sampling.cpu_period + 0.5),
    };
    bool added = add(t, &place, CPU, cpu, sample);
    if (add(t, &place, WALL, wall, sample) || added) {
        t->recording->counts.samples += sample.count;
        t->sampling.coverage->unsampled += cpu;
    }
}

static void add_unfinished_waits(struct transfer *t)
{
    struct ff_profile *profile = &t->recording->profile;
    const struct ff_jvm_clocks *clocks = t->sampling.clocks;
    struct ff_span dump = ff_buf_view(&t->sampling.dump);
    struct ff_thread thread = {.pid = t->recording->pid};
    int64_t end = FF_MIN(clocks->looked, t->file.timeline.end);
    while (ff_jvm_dump_next(&dump, profile, &thread, &t->path)) {
        uint32_t id = ff_map_get(&t->by_inner_tid, (uint64_t)thread.tid, 0);
        if (id == FF_NONE)
            continue;
        int64_t since = FF_MAX(clocks->threads.items[id].still_since, t->sampling.since);
        struct place place = {
            .node = ff_stack_from_leaf(profile, root_of(t, thread), t->path.items, t->path.count),
            .labels = ff_thread_labels(profile, thread)};
        struct ff_sample wait = {.time = since, .weight = (double)(end - since), .count = 1};
        t->recording->counts.samples += add_wait(t, &place, wait);
    }
}

static bool read_file(struct transfer *t, struct ff_span bytes, struct ff_error *err)
{
    /* Naming an event has the reader list async-profiler's waits too. */
    const struct ff_read_options options = {.from = "jfr", .event = "offcpu", .allow_empty = true};
    unsigned wants = t->recording->profile.wants | FF_WANT_TIME | FF_WANT_LABELS | FF_WANT_COLUMNS;
    struct ff_source source;
    if (!ff_profile_init(&t->file, wants, err) ||
        !ff_source_open_memory(&source, bytes, "the JVM's recording", err))
        return false;
    bool ok = ff_read_source(&t->file, &source, &options, t->recording->diag, err);
    ff_source_close(&source);
    return ok;
}

bool ff_jvm_add_samples(struct ff_recording *recording, struct ff_span file,
                        struct ff_jvm_sampling sampling, struct ff_error *err)
{
    struct transfer t = {.recording = recording, .sampling = sampling};
    t.merger = (struct ff_merger){.into = &recording->profile, .from = &t.file};
    bool ok = read_file(&t, file, err);
    if (ok) {
        match_columns(&t);
        ok = ((!sampling.clocks || open_accounts(&t)) && add_samples(&t)) || ff_fail_memory(err);
    }
    for (size_t i = 0; ok && sampling.clocks && i < sampling.clocks->usage.count; i++)
        add_unsampled(&t, &sampling.clocks->usage.items[i]);
    if (ok && sampling.clocks)
        add_unfinished_waits(&t);
    free(t.frames);
    ff_merger_free(&t.merger);
    ff_profile_free(&t.file);
    ff_map_free(&t.by_inner_tid);
    free(t.accounts);
    free(t.path.items);
    return ok && ff_profile_ok(&recording->profile, err);
}
