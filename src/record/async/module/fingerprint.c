/* V8's sampler lists a stack in about a microsecond, since it is made for a thread that was
 * interrupted anywhere. Ours has made a call, so its frames are whole, and following their frame
 * pointers is many times quicker. The sampler shows where to start, and takes what is unusual. */
#include "record/async/module/fingerprint.h"

#include <pthread.h>

#include "base/hash.h"

enum {
    MAX_FRAMES = 64, /* more than the script keeps of a stack */
    ISOLATE_WORDS = 4096,
    NEAR = 4096, /* bytes of stack between the addon and the JavaScript that called it */
    CALLS_BETWEEN_SEARCHES = 64,
};

/* In words from a frame pointer. An entry frame is where C++ called JavaScript. */
enum { CALLER = 0, RETURN_ADDRESS = 1, MARKER = -1, FUNCTION = -2, OUTER_TOP_FRAME = -8 };

/* v8::RegisterState and v8::SampleInfo, with room for the fields that we leave zero or ignore. */
struct registers {
    void *pc, *sp, *fp, *others[13];
};

struct sample {
    size_t count;
    void *others[31];
};

void *v8_current_isolate(void) __asm__("_ZN2v87Isolate10GetCurrentEv");
void v8_sample_stack(void *isolate, const struct registers *registers, uintptr_t *frames,
                     size_t limit,
                     struct sample *sample) __asm__("_ZN2v87Isolate14GetStackSampleERKNS_"
                                                    "13RegisterStateEPPvmPNS_10SampleInfoE");

extern const int v8dbg_class_JSFunction__shared__SharedFunctionInfo __attribute__((weak));
extern const int v8dbg_frametype_EntryFrame __attribute__((weak));
extern const int v8dbg_frametype_ConstructEntryFrame __attribute__((weak));
extern const int v8dbg_frametype_CWasmEntryFrame __attribute__((weak));
extern const int v8dbg_TaggedSize __attribute__((weak));

static bool frames_are_known(void)
{
#ifdef __x86_64__
    return &v8dbg_class_JSFunction__shared__SharedFunctionInfo && &v8dbg_frametype_EntryFrame &&
           &v8dbg_frametype_ConstructEntryFrame && &v8dbg_frametype_CWasmEntryFrame &&
           &v8dbg_TaggedSize && v8dbg_TaggedSize == sizeof(uintptr_t);
#else
    return false;
#endif
}

/* The marker is the type, shifted left. A function's frame has a pointer there, which is odd. */
static bool has_type(const uintptr_t *frame, int type)
{
    return frame[MARKER] == (uintptr_t)type * 2;
}

/* NULL unless `address` is on the stack, outside `inner`. */
static const uintptr_t *frame_at(const struct ff_fingerprints *thread, uintptr_t address,
                                 const void *inner)
{
    bool valid = address > (uintptr_t)inner && address % sizeof address == 0 &&
                 address + RETURN_ADDRESS * sizeof address < thread->stack_end;
    return valid ? (const uintptr_t *)address : NULL;
}

/* What all closures of the frame's function share. Interpreted functions differ only in that. */
static uintptr_t function_of(const uintptr_t *frame)
{
    uintptr_t closure = frame[FUNCTION];
    if (!(frame[MARKER] & closure & 1))
        return 0;
    return *(const uintptr_t *)(closure - 1 +
                                (uintptr_t)v8dbg_class_JSFunction__shared__SharedFunctionInfo);
}

/* 0 if the frames leave the thread's stack, as WebAssembly's may. */
static uint64_t hash_frames(const struct ff_fingerprints *thread)
{
    const uintptr_t *frame = frame_at(thread, *thread->top_frame, __builtin_frame_address(0));
    uint64_t hash = 0;
    for (int functions = 0; frame && !has_type(frame, v8dbg_frametype_CWasmEntryFrame);) {
        bool is_entry = has_type(frame, v8dbg_frametype_EntryFrame) ||
                        has_type(frame, v8dbg_frametype_ConstructEntryFrame);
        uintptr_t function = function_of(frame), outer = frame[is_entry ? OUTER_TOP_FRAME : CALLER];
        hash = ff_hash_pair(hash ^ function, frame[RETURN_ADDRESS]);
        functions += function != 0;
        if (!outer || functions == MAX_FRAMES)
            return hash;
        frame = frame_at(thread, outer, frame);
    }
    return 0;
}

static uintptr_t find_stack_end(void)
{
    pthread_attr_t attributes;
    void *start = NULL;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &start, &size);
        pthread_attr_destroy(&attributes);
    }
    return (uintptr_t)start + size;
}

/* Looks in the isolate for a pointer to a typed frame that returns to `caller`. The sampler gives
 * return addresses only for compiled code, so this fails until the hooks are compiled. */
static const uintptr_t *find_top_frame(const struct ff_fingerprints *thread, uintptr_t caller)
{
    enum { MAX_MARKER = 128 };
    const uintptr_t *words = v8_current_isolate();
    const void *here = __builtin_frame_address(0);
    for (size_t i = 0; i < ISOLATE_WORDS; i++) {
        const uintptr_t *frame = frame_at(thread, words[i], here);
        if (frame && words[i] - (uintptr_t)here < NEAR && frame[RETURN_ADDRESS] == caller &&
            frame[MARKER] < MAX_MARKER)
            return &words[i];
    }
    return NULL;
}

static uint64_t hash_sample(struct ff_fingerprints *thread)
{
    uintptr_t frames[MAX_FRAMES];
    struct registers registers = {.sp = frames, .fp = __builtin_frame_address(0)};
    struct sample sample;
    sample.count = 0;
    v8_sample_stack(v8_current_isolate(), &registers, frames, MAX_FRAMES, &sample);
    if (!thread->top_frame && sample.count && frames_are_known() &&
        thread->calls_without_top++ % CALLS_BETWEEN_SEARCHES == 0) {
        if (!thread->stack_end)
            thread->stack_end = find_stack_end();
        thread->top_frame = find_top_frame(thread, frames[0]);
    }
    uint64_t hash = 0;
    for (size_t i = 0; i < sample.count; i++)
        hash = ff_hash_pair(hash, frames[i]);
    return hash;
}

uint64_t ff_fingerprint(struct ff_fingerprints *thread)
{
    uint64_t hash = thread->top_frame ? hash_frames(thread) : 0;
    return hash ? hash : hash_sample(thread);
}
