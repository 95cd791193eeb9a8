/* Puts a stopped thread's Python frames among its native ones. Each group of Python frames goes
 * directly outside the call of the interpreter's loop that runs it. */
#include "runtime/python/process.h"

/* Yields the group that starts at `next`, and returns where the following one starts. */
static size_t yield_group(const struct ff_python_process *process, struct ff_runtime_walk *walk,
                          size_t next)
{
    const struct ff_python_frame *frame;
    do {
        frame = &process->frames.items[next++];
        ff_python_yield(process, walk, frame->code, frame->offset);
    } while (!frame->starts_loop);
    return next;
}

static uint64_t anchor_of_group(const ff_python_frames *frames, size_t next)
{
    while (!frames->items[next].starts_loop)
        next++;
    return frames->items[next].anchor;
}

/* How many of the native frames the Python frames can lie among, going by the loop's symbol. */
static size_t count_to_last_loop(const struct ff_python_process *process)
{
    size_t count = process->natives.count;
    while (count && process->natives.items[count - 1].loop == FF_NONE)
        count--;
    return count;
}

static uint64_t identity_of_root(const struct ff_python_process *process)
{
    const struct ff_python_frame *frame = &process->frames.items[process->frames.count - 1];
    return ff_hash_pair(frame->address ^ frame->anchor, frame->code);
}

static void remember_root(const struct ff_python_process *process, struct ff_python_thread *thread,
                          const struct ff_runtime_walk *walk, size_t start)
{
    size_t count = walk->count - start;
    if (!count || !FF_RESERVE(thread->root, count))
        return;
    memcpy(thread->root.items, walk->frames + start, count * sizeof *walk->frames);
    thread->root.count = count;
    thread->root_of = identity_of_root(process);
}

/* Native unwinding gave up, as it does in assembly without call frame information. The Python
 * frames are known all the same, and what called the outermost cannot have changed while that one
 * runs. */
static enum ff_unwind_end finish_without_natives(const struct ff_python_process *process,
                                                 const struct ff_python_thread *thread,
                                                 struct ff_runtime_walk *walk, size_t next,
                                                 enum ff_unwind_end end)
{
    ff_runtime_yield(walk, (struct ff_runtime_frame){.kind = FF_KIND_SYNTHETIC});
    while (next < process->frames.count)
        next = yield_group(process, walk, next);
    if (!process->whole || !thread->root.count || thread->root_of != identity_of_root(process))
        return end;
    for (size_t i = 0; i < thread->root.count; i++)
        ff_runtime_yield(walk, thread->root.items[i]);
    return FF_UNWIND_COMPLETE;
}

enum ff_unwind_end ff_python_join(struct ff_python_process *process,
                                  struct ff_python_thread *thread, struct ff_runtime_walk *walk,
                                  enum ff_unwind_end end)
{
    const ff_python_frames *frames = &process->frames;
    bool anchored = process->heap.layout.minor >= 11;
    size_t next = 0, root = 0, loops_end = count_to_last_loop(process);
    walk->count = 0;
    for (size_t i = 0; i < process->natives.count; i++) {
        const struct ff_python_native *native = &process->natives.items[i];
        ff_runtime_yield(walk, (struct ff_runtime_frame){FF_KIND_NATIVE, native->address, 0});
        /* A stripped binary hides the loop's seldom-run part, so its calls may be too few to count
         * by. */
        bool takes_rest = end == FF_UNWIND_COMPLETE && i + 1 == loops_end;
        bool takes_one = !anchored && native->loop != FF_NONE;
        for (; next < frames->count; takes_one = false) {
            uint64_t anchor = anchor_of_group(frames, next);
            bool inside =
                anchored && anchor >= native->sp && anchor < ff_python_frame_end(process, i);
            if (!inside && !takes_one && !takes_rest)
                break;
            next = yield_group(process, walk, next);
            if (next == frames->count && !process->whole)
                ff_python_yield(process, walk, FF_NONE, 0);
            root = walk->count;
        }
    }
    if (next < frames->count)
        return finish_without_natives(process, thread, walk, next, end);
    if (frames->count && end == FF_UNWIND_COMPLETE)
        remember_root(process, thread, walk, root);
    return end;
}
