#include "filters/read/perf_script/walk.h"

#include "base/scan.h"

enum { LINES_AHEAD = 32 };

void ff_perf_walker_start_block(struct ff_perf_walker *walker, struct ff_block_worker *worker,
                                bool names)
{
    walker->worker = worker;
    walker->names = names;
    walker->frames.profile = worker->profile;
    walker->frames.options = worker->options;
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
    recent->root =
        walker->names || options->pid || options->tid
            ? ff_block_child(walker->worker, FF_ROOT,
                             ff_thread_frame(profile, thread, options->pid, options->tid))
            : FF_ROOT;
    return recent;
}

/* Adds the frame or frames of a line, whose entry in `known` may still be FF_NONE. The result has
 * FF_NONE as its frame if the line has none. */
static struct ff_perf_step take_step(struct ff_perf_walker *walker, ff_node_id node,
                                     const struct ff_perf_line *line, uint32_t found)
{
    struct ff_perf_step step = {.frame = FF_NONE, .node = node};
    if (found == FF_NONE && (found = ff_perf_learn_line(&walker->frames, line)) == FF_NONE) {
        if (ff_span_trim(line->text).len)
            ff_block_skip(walker->worker, line->text, "not a frame");
    } else if (!(found & FF_PERF_CHAIN)) {
        step.node = ff_block_child(walker->worker, node, step.frame = found);
    } else {
        const ff_frame_id *frame = walker->frames.chains.items + (found & ~FF_PERF_CHAIN);
        for (; *frame != FF_NONE; frame++)
            step.node = ff_block_child(walker->worker, step.node, step.frame = *frame);
    }
    return step;
}

/* Walks on from `node` through `count` lines of the run, last first. `starts` has their offsets,
 * and that of what follows them. */
static ff_node_id walk_batch(struct ff_perf_walker *walker, struct ff_perf_recent *recent,
                             ff_node_id node, const uint32_t *starts, size_t count)
{
    const struct ff_map *known = &walker->frames.known;
    const char *run = walker->run.ptr;
    /* All are hashed before any is looked up, so that their cache misses overlap. */
    struct ff_digest keys[LINES_AHEAD];
    for (size_t i = count; i-- > 0;) {
        keys[i] = ff_perf_line_key(ff_span_between(run + starts[i], run + starts[i + 1] - 1),
                                   recent->java);
        ff_map_prefetch(known, keys[i].low, keys[i].high);
    }
    for (size_t i = count; i-- > 0;) {
        ff_frame_id frame = ff_map_get(known, keys[i].low, keys[i].high);
        if (!(frame & FF_PERF_CHAIN)) {
            node = ff_block_child(walker->worker, node, frame);
        } else {
            struct ff_perf_line line = {ff_span_between(run + starts[i], run + starts[i + 1] - 1),
                                        FF_SPAN(""), recent->java, keys[i]};
            struct ff_perf_step step = take_step(walker, node, &line, frame);
            node = step.node;
            frame = step.frame;
        }
        /* A bad line is not remembered, so that it is counted each time. */
        if (frame == FF_NONE)
            recent->text.len = 0;
        else
            recent->steps.items[recent->steps.count++] =
                (struct ff_perf_step){(uint32_t)walker->run.len - starts[i], frame, node};
    }
    return node;
}

/* Walks on from `node` through the lines in the first `len` bytes of the run. */
static ff_node_id walk_new_lines(struct ff_perf_walker *walker, struct ff_perf_recent *recent,
                                 ff_node_id node, size_t len)
{
    struct ff_profile *profile = walker->worker->profile;
    if (!ff_profile_allocated(profile, FF_RESERVE(walker->starts, len + 2)))
        return node;
    /* Counted from the newline before the run, that of each line is the offset of the next. */
    uint32_t *starts = walker->starts.items;
    size_t count = ff_find_all((struct ff_span){walker->run.ptr - 1, len + 1}, '\n', starts) - 1;
    walker->line_count += count;
    if (!ff_profile_allocated(profile, FF_RESERVE(recent->steps, recent->steps.count + count)))
        return node;
    for (size_t batch; count; count -= batch) {
        batch = FF_MIN(count, LINES_AHEAD);
        node = walk_batch(walker, recent, node, starts + count - batch, batch);
    }
    return node;
}

ff_node_id ff_perf_walk_run(struct ff_perf_walker *walker, struct ff_perf_recent *recent,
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
    struct ff_perf_step step =
        low ? recent->steps.items[low - 1] : (struct ff_perf_step){.node = recent->root};
    return walk_new_lines(walker, recent, step.node, text.len - step.from_end);
}

ff_node_id ff_perf_walk_list(struct ff_perf_walker *walker, struct ff_perf_recent *recent,
                             const struct ff_perf_listed *lines, size_t count)
{
    recent->text.len = recent->steps.count = 0;
    struct ff_perf_step step = {.node = recent->root};
    for (size_t i = count; i-- > 0;) {
        struct ff_perf_line line = {lines[i].text, lines[i].source, recent->java,
                                    ff_perf_line_key(lines[i].text, recent->java)};
        line.key.low += line.source.len ? ff_hash(line.source.ptr, line.source.len) : 0;
        step = take_step(walker, step.node, &line,
                         ff_map_get(&walker->frames.known, line.key.low, line.key.high));
        if (step.frame != FF_NONE)
            ff_profile_allocated(walker->worker->profile, FF_PUSH(recent->steps, step));
    }
    return step.node;
}
