#include "runtime/python/threads.h"

#include "os/proc.h"

enum {
    MAX_THREADS = 1 << 14,
    MAX_FRAMES = 1 << 13,
    READS_BETWEEN_NAMES = 64,
    OWNED_BY_C =
        3, /* from 3.12, this and higher owners mark a frame that the loop put on the C stack */
    POINTER_TAGS = 3,
};

struct ff_python_thread *ff_python_thread(struct ff_python_threads *threads, int32_t tid)
{
    uint32_t id = ff_map_get(&threads->index, (uint32_t)tid, 0);
    if (id != FF_NONE)
        return &threads->all.items[id];
    /* Nothing tells us of threads that end, so start afresh when there have been many. */
    if (threads->all.count == MAX_THREADS)
        ff_python_threads_free(threads);
    struct ff_proc_status status;
    struct ff_python_thread thread = {
        .tid = tid,
        .inner_tid = ff_proc_status(tid, &status) && status.inner_tid ? status.inner_tid : tid};
    id = (uint32_t)threads->all.count;
    return FF_PUSH(threads->all, thread) && ff_map_put(&threads->index, (uint32_t)tid, 0, id)
               ? &threads->all.items[id]
               : NULL;
}

static bool belongs_to(struct ff_python_threads *threads, const struct ff_python_thread *thread,
                       struct ff_python_heap *heap, uint64_t state)
{
    /* In glibc and in musl, each on x86-64 and on aarch64. */
    static const uint32_t pthread_tids[] = {0x2d0, 0xd0, 0x30, 0x20};
    uint64_t id = ff_python_word(heap, state + heap->layout.thread_id);
    if (heap->layout.minor >= 11 || !id)
        return id == (uint64_t)thread->inner_tid;
    for (size_t i = 0; i < FF_COUNT(pthread_tids); i++) {
        if (threads->pthread_tid && threads->pthread_tid != pthread_tids[i])
            continue;
        if ((int32_t)ff_python_word(heap, id + pthread_tids[i]) == thread->inner_tid) {
            threads->pthread_tid = pthread_tids[i];
            return true;
        }
    }
    return false;
}

static bool has_cframes(const struct ff_python_layout *layout)
{
    return layout->minor == 11 || layout->minor == 12;
}

/* The innermost frame, and the cframe that points at it. */
struct top {
    uint64_t frame, cframe;
};

static struct top top_of(struct ff_python_heap *heap, uint64_t state)
{
    uint64_t pointer = ff_python_word(heap, state + heap->layout.thread_frame);
    if (!pointer || !has_cframes(&heap->layout))
        return (struct top){pointer, 0};
    return (struct top){ff_python_word(heap, pointer + heap->layout.cframe_frame), pointer};
}

/* A thread of a C library gets a new state for each call into Python, and any thread has one for
 * each interpreter that it has entered. */
static struct top find_top(struct ff_python_threads *threads, struct ff_python_thread *thread,
                           struct ff_python_heap *heap)
{
    const struct ff_python_layout *layout = &heap->layout;
    struct top top = {0};
    if (thread->state && belongs_to(threads, thread, heap, thread->state) &&
        (top = top_of(heap, thread->state)).frame)
        return top;
    size_t steps = 0;
    for (uint64_t interpreter = ff_python_word(heap, heap->runtime + layout->first_interpreter);
         interpreter && steps++ < MAX_THREADS;
         interpreter = ff_python_word(heap, interpreter + layout->next_interpreter))
        for (uint64_t state = ff_python_word(heap, interpreter + layout->first_thread);
             state && steps++ < MAX_THREADS;
             state = ff_python_word(heap, state + layout->next_thread))
            if (belongs_to(threads, thread, heap, state) && (top = top_of(heap, state)).frame) {
                thread->state = state;
                return top;
            }
    return top;
}

static uint32_t offset_in(const struct ff_python_code *code, unsigned minor, uint64_t position)
{
    /* A frame that has not started yet stands one instruction before its first. */
    int64_t offset = minor >= 11 ? (int64_t)(position - code->bytecode)
                                 : (int64_t)(int32_t)position * (minor == 10 ? 2 : 1);
    return offset >= -2 && offset < INT32_MAX ? (uint32_t)FF_MAX(offset, 0) : UINT32_MAX;
}

/* threading starts each thread in Thread._bootstrap(self), and keeps the name in self._name. */
static void read_name(struct ff_python_thread *thread, struct ff_python_heap *heap,
                      const struct ff_python_codes *codes, const struct ff_python_frame *outermost)
{
    thread->name.len = 0;
    if (outermost->code == FF_NONE ||
        !ff_span_ends(codes->all.items[outermost->code].name, "_bootstrap threading.py"))
        return;
    uint64_t self = ff_python_word(heap, outermost->address + heap->layout.frame_locals) &
                    ~(uint64_t)POINTER_TAGS;
    if (self && !ff_python_text(heap, ff_python_attribute(heap, self, "_name"), &thread->name))
        thread->name.len = 0;
}

static bool read_chain(struct top top, struct ff_python_heap *heap, struct ff_python_codes *codes,
                       ff_python_frames *frames)
{
    const struct ff_python_layout *layout = &heap->layout;
    uint32_t last = FF_MAX(FF_MAX(layout->frame_caller, layout->frame_code),
                           FF_MAX(layout->frame_position, layout->frame_role));
    struct ff_python_header header;
    uint64_t address = top.frame, last_code = 0;
    struct ff_python_frame frame = {.code = FF_NONE};
    for (size_t steps = 0; address; address = ff_python_field(&header, layout->frame_caller)) {
        if (steps++ == MAX_FRAMES || !ff_python_read_header(heap, address, last, &header))
            return false;
        uint8_t role = (uint8_t)header.bytes[layout->frame_role];
        if (layout->minor >= 12 && role >= OWNED_BY_C) {
            struct ff_python_frame *called =
                frames->count ? &frames->items[frames->count - 1] : NULL;
            if (called && !called->starts_loop) {
                called->starts_loop = true;
                called->anchor = address;
            }
            continue;
        }
        uint64_t code = ff_python_field(&header, layout->frame_code) & ~(uint64_t)POINTER_TAGS;
        frame = (struct ff_python_frame){
            .address = address,
            .code = code == last_code ? frame.code : ff_python_code_at(codes, heap, code),
            .starts_loop = layout->minor < 11 || (layout->minor == 11 && role)};
        last_code = code;
        if (frame.code != FF_NONE)
            frame.offset = offset_in(&codes->all.items[frame.code], layout->minor,
                                     ff_python_field(&header, layout->frame_position));
        if (layout->minor == 11 && role) {
            frame.anchor = top.cframe;
            top.cframe = ff_python_word(heap, top.cframe + layout->cframe_caller);
        }
        if (!FF_PUSH(*frames, frame))
            return false;
    }
    return true;
}

bool ff_python_read_frames(struct ff_python_threads *threads, struct ff_python_thread *thread,
                           struct ff_python_heap *heap, struct ff_python_codes *codes,
                           ff_python_frames *frames)
{
    frames->count = 0;
    ff_python_codes_trim(codes);
    bool whole = read_chain(find_top(threads, thread, heap), heap, codes, frames);
    if (!frames->count)
        return whole;
    frames->items[frames->count - 1].starts_loop = true;
    if (whole && thread->reads++ % READS_BETWEEN_NAMES == 0)
        read_name(thread, heap, codes, &frames->items[frames->count - 1]);
    return whole;
}

void ff_python_threads_free(struct ff_python_threads *threads)
{
    for (size_t i = 0; i < threads->all.count; i++) {
        ff_buf_free(&threads->all.items[i].name);
        free(threads->all.items[i].root.items);
    }
    free(threads->all.items);
    ff_map_free(&threads->index);
    *threads = (struct ff_python_threads){0};
}
