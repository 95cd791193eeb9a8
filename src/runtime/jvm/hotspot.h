/* What is known of one JVM, for the files of this directory.
 *
 * Code and classes are freed and their memory is used again. So what was learned from them is
 * checked again before it is used for a later sample. Once the JVM has exited, it is trusted. */
#ifndef FF_RUNTIME_JVM_HOTSPOT_H
#define FF_RUNTIME_JVM_HOTSPOT_H

#include "base/arena.h"
#include "base/clock.h"
#include "base/hash.h"
#include "runtime/jvm/layout.h"
#include "runtime/jvm/processor.h"

/* How long a sample may wait. Unless it unloads classes, which is watched, the JVM takes far longer
 * to retire running code and put other code in its place. */
#define FF_HOTSPOT_DELAY (10 * FF_MILLISECOND)
#define FF_HOTSPOT_THRIFTY_DELAY (100 * FF_MILLISECOND)
enum { FF_HOTSPOT_MAX_HEAPS = 8 };

/* When a method or a blob was last found in its place. */
struct ff_hotspot_check {
    int64_t time;
    uint64_t unloaded; /* how many classes had been unloaded by then */
    int64_t since;     /* for an earlier sample, something else may have been there */
};

/* A Java method, or a stub. */
struct ff_hotspot_function {
    uint32_t id;
    struct ff_span name, file;
    bool is_stub, is_permanent;
    struct ff_hotspot_check check;
    uint64_t bytecodes, pool_cache;
    uint32_t code_size, line_count;
    const struct ff_hotspot_line {
        uint32_t bytecode, line;
    } * lines;
};

enum ff_hotspot_blob_kind {
    FF_BLOB_COMPILED,
    FF_BLOB_INTERPRETER,
    FF_BLOB_STUB,
    FF_BLOB_PASSING,   /* a stub without a frame, on the way to a method */
    FF_BLOB_SAFEPOINT, /* its return address is an instruction that was interrupted */
    FF_BLOB_UPCALL,    /* native code calls it */
};

/* An allocation in the code cache. */
struct ff_hotspot_blob {
    struct ff_hotspot_identity {
        uint64_t name, size, compile_id;
    } identity;
    struct ff_hotspot_check check;
    bool freed;
    enum ff_hotspot_blob_kind kind;
    uint64_t start, code, code_end, frame_complete;
    uint32_t frame_size;
    const struct ff_hotspot_function *function;

    /* Only for compiled methods. */
    uint64_t method, stubs, deopt_handlers[2], original_pc_offset;
    uint64_t pcs, pcs_end, scopes, metadata;
};

struct ff_hotspot_scope {
    const struct ff_hotspot_function *function; /* NULL if it could not be read */
    uint32_t line;
};

/* An address in generated code. */
struct ff_hotspot_site {
    struct ff_hotspot_blob *blob;
    struct ff_hotspot_rules rules;
    bool may_be_return; /* a call ends here, or the JVM puts this address on stacks */
    bool is_described;  /* the compiler recorded this very place, so the frame has its usual size */
    bool is_entering;   /* the interpreter has yet to build the frame */
    bool starts_with_record;
    uint64_t call_target;
    uint32_t frame_size; /* the blob's, with what is pushed here; 0 if it is not fixed */
    uint32_t scope_count;
    struct ff_hotspot_scope scopes[]; /* innermost first */
};

struct ff_hotspot_range {
    uint64_t start, end, about;
};
typedef FF_ARRAY(struct ff_hotspot_range) ff_hotspot_ranges;

/* It is dropped whole when it grows too large. */
struct ff_hotspot_cache {
    struct ff_arena arena;
    FF_ARRAY(struct ff_hotspot_function *) functions;
    FF_ARRAY(struct ff_hotspot_blob *) blobs;
    FF_ARRAY(struct ff_hotspot_site *) sites;
    struct ff_map function_at, blob_at, site_at;
};

struct ff_hotspot_threads {
    ff_hotspot_ranges stacks; /* `about` is the JavaThread */
    int64_t next_scan;
    FF_ARRAY(struct ff_hotspot_thread) named;
    struct ff_map by_tid;
    bool knows_flags, narrow_oops, narrow_classes, compact_headers, coloured_oops;
};

struct ff_hotspot {
    const struct ff_hotspot_layout *layout;
    const struct ff_hotspot_processor *processor;
    const struct ff_arch *arch;
    struct ff_binary *binary;
    uint64_t load_bias;
    int version;

    struct ff_hotspot_heap {
        uint64_t low, high, segment_map;
        unsigned shift;
    } heaps[FF_HOTSPOT_MAX_HEAPS];
    size_t heap_count;
    uint64_t call_stub_return;
    ff_hotspot_ranges stubs;          /* `about` is the name */
    uint64_t newest_stub;             /* when they were read */
    ff_hotspot_ranges method_entries; /* in the interpreter */

    struct ff_hotspot_cache cache;
    uint32_t generation; /* of `cache` */
    struct ff_hotspot_threads threads;
    struct ff_hotspot_unloading {
        uint64_t address; /* of the JVM's count, or 0 if that is not known */
        uint64_t count;
        int64_t quiet_since, next_look;
    } unloading;

    /* The walk that is under way. */
    int64_t checked_from; /* an older check must be made again */
    struct ff_hotspot_progress {
        bool begun, lost;
        bool in_java, after_method, after_safepoint, creates_vm; /* about the last frame */
        bool outer_is_foreign; /* code other than the JVM's lies outside the Java frames so far */
        size_t java_end;       /* how many frames there are up to the outermost Java one */
    } progress;
    /* Of the last walk, for naming its thread. */
    uint64_t sampled_sp;
    bool sampled_java;

    struct ff_buf text, name; /* scratch */
    struct ff_hotspot_memory memory;
};

static inline bool ff_hotspot_has(const struct ff_hotspot *vm, enum ff_hotspot_field field)
{
    return vm->layout->places[field].size;
}

/* A field's offset, or a type's size. */
static inline uint64_t ff_hotspot_offset(const struct ff_hotspot *vm, enum ff_hotspot_field field)
{
    return vm->layout->places[field].offset;
}

/* A field of the object at `address`; 0 if this build lacks it. */
static inline uint64_t ff_hotspot_get(struct ff_hotspot *vm, uint64_t address,
                                      enum ff_hotspot_field field)
{
    struct ff_hotspot_place place = vm->layout->places[field];
    uint64_t value = ff_hotspot_number(&vm->memory, address + place.offset, place.size);
    uint64_t sign = place.is_signed ? UINT64_C(1) << (8 * place.size - 1) : 0;
    return (value ^ sign) - sign;
}

static inline uint64_t ff_hotspot_variable(struct ff_hotspot *vm, enum ff_hotspot_field field)
{
    return ff_hotspot_get(vm, vm->load_bias, field);
}

static inline uint64_t ff_hotspot_word(struct ff_hotspot *vm, uint64_t address)
{
    return ff_hotspot_number(&vm->memory, address, FF_ARCH_WORD);
}

static inline bool ff_hotspot_still_holds(const struct ff_hotspot *vm,
                                          struct ff_hotspot_check check)
{
    return check.unloaded == vm->unloading.count && check.time >= vm->checked_from;
}

static inline const struct ff_hotspot_range *ff_hotspot_range_at(const ff_hotspot_ranges *ranges,
                                                                 uint64_t address)
{
    for (size_t i = 0; i < ranges->count; i++)
        if (address >= ranges->items[i].start && address < ranges->items[i].end)
            return &ranges->items[i];
    return NULL;
}

/* unloading.c */

/* Call it on attaching, and at the start of each walk. If any class has ever been unloaded, samples
 * from before the first call cannot be vouched for. */
void ff_hotspot_watch_unloading(struct ff_hotspot *vm);
/* For what has just been read. */
struct ff_hotspot_check ff_hotspot_new_check(struct ff_hotspot *vm);

/* methods.c */

/* The method whose Method structure is at `address`, or NULL if there is none. */
const struct ff_hotspot_function *ff_hotspot_method(struct ff_hotspot *vm, uint64_t address);
/* The stub whose name is the C string at `name`. NULL if that cannot be read. */
const struct ff_hotspot_function *ff_hotspot_stub(struct ff_hotspot *vm, uint64_t name);
/* 0 if it is not known. */
uint32_t ff_hotspot_line(const struct ff_hotspot_function *method, uint32_t bytecode);
/* Takes a number from one of HotSpot's compressed streams, and moves `address` past it. */
uint32_t ff_hotspot_compressed(struct ff_hotspot *vm, uint64_t *address);

/* blobs.c */

bool ff_hotspot_read_heaps(struct ff_hotspot *vm);
/* NULL outside the code cache. */
const struct ff_hotspot_heap *ff_hotspot_heap_at(const struct ff_hotspot *vm, uint64_t address);
struct ff_hotspot_blob *ff_hotspot_blob_at(struct ff_hotspot *vm, uint64_t address);
/* False if something else may have taken its place. */
bool ff_hotspot_blob_holds(struct ff_hotspot *vm, struct ff_hotspot_blob *blob);

/* sites.c */

/* `pc` is a return address unless `interrupted`. NULL if there is no code there. */
const struct ff_hotspot_site *ff_hotspot_site_at(struct ff_hotspot *vm, uint64_t pc,
                                                 bool interrupted);

/* walk.c: the functions of struct ff_runtime */

enum ff_step ff_hotspot_step(void *process, struct ff_runtime_walk *walk);
enum ff_unwind_end ff_hotspot_finish(void *process, struct ff_runtime_walk *walk,
                                     enum ff_unwind_end end);
size_t ff_hotspot_describe(void *process, struct ff_runtime_frame frame,
                           struct ff_runtime_function found[FF_MAX_INLINE_DEPTH]);
void ff_hotspot_cache_free(struct ff_hotspot_cache *cache);

/* threads.c */

struct ff_span ff_hotspot_thread_name(void *process, int32_t tid);
void ff_hotspot_threads_free(struct ff_hotspot_threads *threads);

#endif
