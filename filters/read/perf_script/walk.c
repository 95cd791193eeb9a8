#include "filters/read/perf_script/walk.h"

#include "base/scan.h"

enum { LINES_AHEAD = 32 };

void ff_perf_walker_start_block(struct ff_perf_walker *walker, struct ff_block_worker *worker,
                                struct ff_shared_map *known_lines, bool names)
{
    walker->worker = worker;
    walker->names = names;
    walker->frames.worker = worker;
    walker->frames.known.map = known_lines;
    walker->line_count = 0;
    for (size_t i = 0; i < FF_PERF_RECENT_THREADS; i++)
        walker->recent[i].text.len = 0;
}

void ff_perf_walker_free(struct ff_perf_walker *walker)
{
    for (size_t i = 0; i < FF_PERF_RECENT_THREADS; i++) {
        ff_buf_free(&walker->recent[i].name);
        free(walker->recent[i].steps.items);
    }
    ff_perf_frames_free(&walker->frames);
    free(walker->starts.items);
}

struct ff_perf_recent *ff_perf_recent_of(struct ff_perf_walker *walker, struct ff_thread thread)
{
    struct ff_perf_recent *recent = &walker->recent[(uint64_t)thread.tid % FF_PERF_RECENT_THREADS];
    if (recent->used && recent->tid == thread.tid && recent->pid == thread.pid &&
        ff_span_equal(ff_buf_view(&recent->name), thread.name))
        return recent;
    struct ff_profile *profile = walker->worker->profile;
    const struct ff_read_options *options = walker->worker->options;
    recent->used = true;
    recent->java = ff_span_starts(thread.name, "java");
    recent->pid = thread.pid;
    recent->tid = thread.tid;
    recent->name.len = recent->text.len = recent->steps.count = 0;
    ff_buf_span(&recent->name, thread.name);
    recent->labels =
        thread.name.len || thread.tid != FF_NO_ID ? ff_thread_labels(profile, thread) : 0;
    recent->root = FF_NONE;
    if (walker->names || options->pid || options->tid)
        recent->root = ff_block_frame(walker->worker,
                                      ff_thread_frame(profile, thread, options->pid, options->tid));
    return recent;
}

/* The step below a thread's first line. */
static struct ff_perf_step root_step(struct ff_perf_walker *walker,
                                     const struct ff_perf_recent *recent)
{
    return (struct ff_perf_step){
        .ticket = recent->root == FF_NONE
                      ? FF_ROOT_TICKET
                      : ff_path_queue_call(&walker->worker->stacks, FF_ROOT_TICKET, recent->root)};
}

/* Adds the frame or frames of a line that is not known to be one frame. The result has FF_NONE as
 * its frame if the line has none. */
static struct ff_perf_step step_slowly(struct ff_perf_walker *walker, ff_ticket caller,
                                       const struct ff_perf_line *line)
{
    struct ff_path_queue *stacks = &walker->worker->stacks;
    struct ff_perf_step step = {.frame = FF_NONE, .ticket = caller};
    uint32_t found = ff_perf_learn_line(&walker->frames, line);
    if (found == FF_NONE) {
        if (ff_span_trim(line->text).len)
            ff_block_skip(walker->worker, line->text, "not a frame");
    } else if (!(found & FF_PERF_CHAIN)) {
        step.ticket = ff_path_queue_call(stacks, caller, step.frame = found);
    } else {
        const ff_frame_id *frame = walker->frames.chains.items + (found & ~FF_PERF_CHAIN);
        for (; *frame != FF_NONE; frame++)
            step.ticket = ff_path_queue_call(stacks, step.ticket, step.frame = *frame);
    }
    return step;
}

static inline struct ff_perf_step take_step(struct ff_perf_walker *walker, ff_ticket caller,
                                            const struct ff_perf_line *line)
{
    ff_frame_id frame = ff_shared_map_get(&walker->frames.known, line->key);
    if (frame == FF_NONE)
        return step_slowly(walker, caller, line);
    return (struct ff_perf_step){
        .frame = frame, .ticket = ff_path_queue_call(&walker->worker->stacks, caller, frame)};
}

/* Walks on from `caller` through `count` lines of the run, last first. `starts` has their offsets,
 * and that of what follows them. */
static ff_ticket walk_batch(struct ff_perf_walker *walker, struct ff_perf_recent *recent,
                            ff_ticket caller, const uint32_t *starts, size_t count)
{
    const char *run = walker->run.ptr;
    /* All are hashed before any is looked up, so that their cache misses overlap. */
    struct ff_perf_line lines[LINES_AHEAD];
    for (size_t i = count; i-- > 0;) {
        struct ff_span text = ff_span_between(run + starts[i], run + starts[i + 1] - 1);
        lines[i] = (struct ff_perf_line){text, FF_SPAN(""), recent->java,
                                         ff_perf_line_key(text, recent->java)};
        ff_shared_map_prefetch(&walker->frames.known, lines[i].key);
    }
    for (size_t i = count; i-- > 0;) {
        struct ff_perf_step step = take_step(walker, caller, &lines[i]);
        caller = step.ticket;
        /* A bad line is not remembered, so that it is counted each time. */
        if (step.frame == FF_NONE)
            recent->text.len = 0;
        else
            recent->steps.items[recent->steps.count++] =
                (struct ff_perf_step){(uint32_t)walker->run.len - starts[i], step.frame, caller};
    }
    return caller;
}

/* Walks on from `caller` through the lines in the first `len` bytes of the run. */
static ff_ticket walk_new_lines(struct ff_perf_walker *walker, struct ff_perf_recent *recent,
                                ff_ticket caller, size_t len)
{
    struct ff_profile *profile = walker->worker->profile;
    if (!ff_profile_allocated(profile, FF_RESERVE(walker->starts, len + 2)))
        return caller;
    /* Counted from the newline before the run, that of each line is the offset of the next. */
    uint32_t *starts = walker->starts.items;
    size_t count = ff_find_all((struct ff_span){walker->run.ptr - 1, len + 1}, '\n', starts) - 1;
    walker->line_count += count;
    if (!ff_profile_allocated(profile, FF_RESERVE(recent->steps, recent->steps.count + count)))
        return caller;
    for (size_t batch; count; count -= batch) {
        batch = FF_MIN(count, LINES_AHEAD);
        caller = walk_batch(walker, recent, caller, starts + count - batch, batch);
    }
    return caller;
}

ff_ticket ff_perf_walk_run(struct ff_perf_walker *walker, struct ff_perf_recent *recent,
                           struct ff_span text)
{
    walker->run = text;
    size_t shared = recent->text.len ? ff_common_suffix(text, recent->text) : 0;
    /* The newline before a line must be shared too, unless both texts start there. */
    shared += shared == text.len;
    size_t low = 0, high = recent->steps.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (recent->steps.items[middle].from_end < shared)
            low = middle + 1;
        else
            high = middle;
    }
    recent->steps.count = low;
    recent->text = text;
    walker->line_count += low;
    struct ff_perf_step step = low ? recent->steps.items[low - 1] : root_step(walker, recent);
    return walk_new_lines(walker, recent, step.ticket, text.len - step.from_end);
}

ff_ticket ff_perf_walk_list(struct ff_perf_walker *walker, struct ff_perf_recent *recent,
                            const struct ff_perf_listed *lines, size_t count)
{
    recent->text.len = recent->steps.count = 0;
    struct ff_perf_step step = root_step(walker, recent);
    for (size_t i = count; i-- > 0;) {
        struct ff_perf_line line = {lines[i].text, lines[i].source, recent->java,
                                    ff_perf_line_key(lines[i].text, recent->java)};
        line.key.low += line.source.len ? ff_hash(line.source.ptr, line.source.len) : 0;
        step = take_step(walker, step.ticket, &line);
        if (step.frame != FF_NONE)
            ff_profile_allocated(walker->worker->profile, FF_PUSH(recent->steps, step));
    }
    return step.ticket;
}
