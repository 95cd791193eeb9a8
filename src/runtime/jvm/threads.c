/* Java's names for its threads. The kernel's are cut at 15 bytes, and "main" has none there. */
#include "base/unicode.h"
#include "runtime/jvm/hotspot.h"

/* Pools rename their threads as they work. */
#define NAME_LIFE (50 * FF_MILLISECOND)
#define PAUSE_FOR_EACH_THREAD (100 * FF_MICROSECOND)
enum { MAX_THREADS = 1 << 16, MAX_FLAGS = 1 << 13, MAX_NAME = 64, COMPACT_CLASS_SHIFT = 42 };

struct ff_hotspot_thread {
    uint64_t address; /* of its JavaThread, or 0 */
    int64_t next_read, first_search, next_search;
    uint8_t length;
    char name[MAX_NAME];
};

static void read_flags(struct ff_hotspot *vm)
{
    struct ff_hotspot_threads *threads = &vm->threads;
    bool uses_z = false, generational = vm->version >= 24;
    const struct {
        const char *name;
        bool *value;
    } wanted[] = {{"UseCompressedOops", &threads->narrow_oops},
                  {"UseCompressedClassPointers", &threads->narrow_classes},
                  {"UseCompactObjectHeaders", &threads->compact_headers},
                  {"UseZGC", &uses_z},
                  {"ZGenerational", &generational}};
    uint64_t flag = ff_hotspot_variable(vm, HS_FLAGS);
    uint64_t count = FF_MIN(ff_hotspot_variable(vm, HS_FLAG_COUNT), MAX_FLAGS);
    for (; count--; flag += ff_hotspot_offset(vm, HS_FLAG_SIZE)) {
        struct ff_hotspot_text name =
            ff_hotspot_string(&vm->memory, ff_hotspot_get(vm, flag, HS_FLAG_NAME));
        for (size_t i = 0; i < FF_COUNT(wanted); i++)
            if (strcmp(name.text, wanted[i].name) == 0)
                *wanted[i].value =
                    ff_hotspot_number(&vm->memory, ff_hotspot_get(vm, flag, HS_FLAG_VALUE), 1);
    }
    threads->coloured_oops = uses_z && generational;
    threads->knows_flags = true;
}

static struct ff_hotspot_range stack_of(struct ff_hotspot *vm, uint64_t thread)
{
    uint64_t base = ff_hotspot_get(vm, thread, HS_THREAD_STACK_BASE);
    return (struct ff_hotspot_range){base - ff_hotspot_get(vm, thread, HS_THREAD_STACK_SIZE), base,
                                     thread};
}

static void scan_threads(struct ff_hotspot *vm)
{
    ff_hotspot_ranges *stacks = &vm->threads.stacks;
    uint64_t list = ff_hotspot_variable(vm, HS_THREAD_LIST);
    uint64_t count = list ? ff_hotspot_get(vm, list, HS_THREAD_LIST_LENGTH) : MAX_THREADS;
    uint64_t items = list ? ff_hotspot_get(vm, list, HS_THREAD_LIST_DATA) : 0;
    uint64_t thread = ff_hotspot_variable(vm, HS_FIRST_THREAD);
    stacks->count = 0;
    for (uint64_t i = 0; i < FF_MIN(count, MAX_THREADS); i++) {
        if (list)
            thread = ff_hotspot_word(vm, items + i * FF_ARCH_WORD);
        if (!thread || !FF_PUSH(*stacks, stack_of(vm, thread)))
            break;
        thread = ff_hotspot_get(vm, thread, HS_THREAD_NEXT);
    }
    vm->threads.next_scan = vm->memory.now + (int64_t)stacks->count * PAUSE_FOR_EACH_THREAD;
}

/* A thread is found by its stack, because in a container it knows itself by another id. */
static bool owns_sample(struct ff_hotspot *vm, uint64_t thread)
{
    struct ff_hotspot_range stack = thread ? stack_of(vm, thread) : (struct ff_hotspot_range){0};
    return vm->sampled_sp >= stack.start && vm->sampled_sp < stack.end;
}

/* Generational ZGC shifts an address left by 13 to 16 bits, and sets the bit below it. */
static uint64_t full_object_at(struct ff_hotspot *vm, uint64_t address)
{
    uint64_t pointer = ff_hotspot_word(vm, address), colour = pointer >> 12 & 0xf;
    return vm->threads.coloured_oops && colour ? pointer >> (13 + __builtin_ctzll(colour))
                                               : pointer;
}

static uint64_t object_at(struct ff_hotspot *vm, uint64_t address)
{
    if (!vm->threads.narrow_oops)
        return full_object_at(vm, address);
    return ff_hotspot_variable(vm, HS_OOP_BASE) + (ff_hotspot_number(&vm->memory, address, 4)
                                                   << ff_hotspot_variable(vm, HS_OOP_SHIFT) % 64);
}

static uint64_t class_of(struct ff_hotspot *vm, uint64_t object)
{
    if (!vm->threads.narrow_classes)
        return ff_hotspot_word(vm, object + FF_ARCH_WORD);
    uint64_t narrow = vm->threads.compact_headers
                          ? ff_hotspot_word(vm, object) >> COMPACT_CLASS_SHIFT
                          : ff_hotspot_number(&vm->memory, object + FF_ARCH_WORD, 4);
    return ff_hotspot_variable(vm, HS_CLASS_BASE) +
           (narrow << ff_hotspot_variable(vm, HS_CLASS_SHIFT) % 64);
}

/* The collector may be moving these objects, so the result is checked to be a String. */
static uint64_t name_object(struct ff_hotspot *vm, uint64_t thread)
{
    uint64_t slot = thread + ff_hotspot_offset(vm, HS_THREAD_OBJECT);
    if (vm->version >= 16)
        slot = ff_hotspot_word(vm, slot);
    uint64_t string =
        object_at(vm, full_object_at(vm, slot) + ff_hotspot_variable(vm, HS_THREAD_NAME_OFFSET));
    return class_of(vm, string) == ff_hotspot_variable(vm, HS_STRING_CLASS) ? string : 0;
}

/* A String holds Latin-1 or UTF-16 in an array of bytes. */
static void read_name(struct ff_hotspot *vm, struct ff_hotspot_thread *thread)
{
    const struct ff_hotspot_threads *threads = &vm->threads;
    vm->memory.failed = false;
    uint64_t string = name_object(vm, thread->address);
    if (!string)
        return;
    uint64_t array = object_at(vm, string + ff_hotspot_variable(vm, HS_STRING_VALUE_OFFSET));
    bool wide =
        ff_hotspot_number(&vm->memory, string + ff_hotspot_variable(vm, HS_STRING_CODER_OFFSET), 1);
    uint64_t at = array + (threads->compact_headers ? 8 : threads->narrow_classes ? 12 : 16);
    size_t size = FF_MIN(ff_hotspot_number(&vm->memory, at, 4), (size_t)MAX_NAME << wide);
    at += vm->version < 23 && !threads->narrow_classes ? 8 : 4;
    vm->text.len = vm->name.len = 0;
    if (!ff_hotspot_append(&vm->memory, at, size, &vm->text) || vm->memory.failed)
        return;
    struct ff_span bytes = ff_buf_view(&vm->text);
    if (wide)
        ff_buf_take_utf16(&vm->name, &bytes, "UTF-16LE", true);
    for (size_t i = 0; !wide && i < bytes.len; i++)
        ff_buf_utf8(&vm->name, (uint8_t)bytes.ptr[i]);
    struct ff_span name = ff_buf_view(&vm->name);
    if (name.len >= MAX_NAME)
        for (name.len = MAX_NAME - 1; name.len && (name.ptr[name.len] & 0xc0) == 0x80;)
            name.len--;
    if (name.len && !memchr(name.ptr, 0, name.len)) {
        memcpy(thread->name, name.ptr, name.len);
        thread->length = (uint8_t)name.len;
    }
}

static struct ff_hotspot_thread *thread_of(struct ff_hotspot_threads *threads, int32_t tid)
{
    uint32_t id = ff_map_get(&threads->by_tid, (uint64_t)tid, 0);
    if (id != FF_NONE)
        return &threads->named.items[id];
    if (threads->named.count == MAX_THREADS) {
        threads->named.count = 0;
        ff_map_free(&threads->by_tid);
    }
    id = (uint32_t)threads->named.count;
    return FF_PUSH(threads->named, (struct ff_hotspot_thread){0}) &&
                   ff_map_put(&threads->by_tid, (uint64_t)tid, 0, id)
               ? &threads->named.items[id]
               : NULL;
}

static uint64_t listed_owner(struct ff_hotspot *vm)
{
    const struct ff_hotspot_range *stack = ff_hotspot_range_at(&vm->threads.stacks, vm->sampled_sp);
    return stack && owns_sample(vm, stack->about) ? stack->about : 0;
}

static void refresh(struct ff_hotspot *vm, struct ff_hotspot_thread *thread)
{
    if (!vm->threads.knows_flags)
        read_flags(vm);
    /* One that has a name and is no longer listed has ended, and its stack may be another's. */
    if (thread->length && !owns_sample(vm, thread->address))
        return;
    int64_t now = vm->memory.now;
    if (!thread->length && !(thread->address = listed_owner(vm))) {
        if (now < vm->threads.next_scan || (now < thread->next_search && !vm->sampled_java))
            return;
        scan_threads(vm);
        thread->address = listed_owner(vm);
        /* A new thread is listed in a moment, but the JVM's own never are. */
        thread->first_search = thread->first_search ? thread->first_search : now;
        thread->next_search = now + (now - thread->first_search) / 2;
    }
    if (thread->address)
        read_name(vm, thread);
    if (thread->length)
        thread->next_read = now + NAME_LIFE;
}

struct ff_span ff_hotspot_thread_name(void *process, int32_t tid)
{
    struct ff_hotspot *vm = process;
    struct ff_hotspot_thread *thread =
        ff_hotspot_has(vm, HS_THREAD_NAME_OFFSET) && ff_hotspot_has(vm, HS_STRING_VALUE_OFFSET)
            ? thread_of(&vm->threads, tid)
            : NULL;
    if (!thread)
        return FF_SPAN("");
    if (vm->memory.now >= thread->next_read)
        refresh(vm, thread);
    return (struct ff_span){thread->name, thread->length};
}

void ff_hotspot_threads_free(struct ff_hotspot_threads *threads)
{
    free(threads->stacks.items);
    free(threads->named.items);
    ff_map_free(&threads->by_tid);
}
