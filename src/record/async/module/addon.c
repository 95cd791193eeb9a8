/* The part of `record --async` that JavaScript cannot do: telling stacks apart cheaply, and writing
 * the journal. It runs inside Node, once for each thread, and needs only libc and Node's exports.
 */
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/module.h"
#include "runtime/node/journal.h"

/* Node-API, which is the same in every release. Its handles are opaque, and 0 is success. */
typedef void *handle;
typedef handle callback(handle env, handle call);
int napi_get_cb_info(handle env, handle call, size_t *count, handle *arguments, handle *receiver,
                     void **data);
int napi_get_value_uint32(handle env, handle value, uint32_t *number);
int napi_get_value_string_utf8(handle env, handle value, char *text, size_t room, size_t *length);
int napi_create_uint32(handle env, uint32_t number, handle *value);
int napi_create_double(handle env, double number, handle *value);
int napi_create_function(handle env, const char *name, size_t length, callback *run, void *data,
                         handle *function);
int napi_set_named_property(handle env, handle object, const char *name, handle value);
int napi_set_instance_data(handle env, void *data, void (*release)(handle, void *, void *),
                           void *hint);
int napi_throw_error(handle env, const char *code, const char *message);
FF_EXPORT handle napi_register_module_v1(handle env, handle exports);

/* v8::RegisterState and v8::SampleInfo, with room for the fields that we leave zero or ignore. */
struct registers {
    void *pc, *sp, *fp, *others[13];
};

struct sample {
    size_t count;
    void *others[31];
};

handle v8_current_isolate(void) __asm__("_ZN2v87Isolate10GetCurrentEv");
void v8_sample_stack(handle isolate, const struct registers *registers, void **frames, size_t limit,
                     struct sample *sample) __asm__("_ZN2v87Isolate14GetStackSampleERKNS_"
                                                    "13RegisterStateEPPvmPNS_10SampleInfoE");

/* More than the script keeps of a stack. */
enum { FINGERPRINT_FRAMES = 64, EXACT_BITS_OF_DOUBLE = 53 };

struct thread {
    struct ff_journal *journal;
    size_t used; /* of its texts */
};

static struct thread *open_call(handle env, handle call, handle *argument)
{
    void *thread = NULL;
    size_t count = 1;
    napi_get_cb_info(env, call, &count, argument, NULL, &thread);
    return thread;
}

/* A hash of where each JavaScript frame stands in its code or bytecode; 0 if V8 will not say. */
static handle fingerprint(handle env, handle call)
{
    (void)call;
    void *frames[FINGERPRINT_FRAMES];
    struct registers registers = {.sp = frames, .fp = __builtin_frame_address(0)};
    struct sample sample;
    sample.count = 0;
    v8_sample_stack(v8_current_isolate(), &registers, frames, FINGERPRINT_FRAMES, &sample);
    uint64_t hash = 0;
    for (size_t i = 0; i < sample.count; i++)
        hash = ff_hash_pair(hash, (uintptr_t)frames[i]);
    handle result = NULL;
    napi_create_double(env, (double)(hash >> (64 - EXACT_BITS_OF_DOUBLE)), &result);
    return result;
}

/* Notes that what runs from now on was caused by the given chain. */
static handle enter(handle env, handle call)
{
    handle argument;
    uint32_t chain = 0;
    struct ff_journal *journal = open_call(env, call, &argument)->journal;
    napi_get_value_uint32(env, argument, &chain);
    uint64_t count = journal->header.switch_count;
    journal->switches[count % FF_JOURNAL_SWITCHES] =
        ff_journal_switch(ff_now(CLOCK_MONOTONIC), chain);
    __atomic_store_n(&journal->header.switch_count, count + 1, __ATOMIC_RELEASE);
    return NULL;
}

/* Adds a text and returns its id, or 0 if the journal is full. */
static handle publish(handle env, handle call)
{
    handle argument, result = NULL;
    struct thread *thread = open_call(env, call, &argument);
    char *texts = thread->journal->texts;
    size_t length, start = thread->used + sizeof(uint32_t);
    uint32_t id = 0;
    if (napi_get_value_string_utf8(env, argument, NULL, 0, &length) == 0 &&
        start + length < sizeof thread->journal->texts &&
        napi_get_value_string_utf8(env, argument, texts + start, length + 1, &length) == 0) {
        id = (uint32_t)thread->used;
        memcpy(texts + id, &(uint32_t){(uint32_t)length}, sizeof(uint32_t));
        thread->used = start + length;
    }
    napi_create_uint32(env, id, &result);
    return result;
}

/* It is mapped from a file in memory only so that it has a name in /proc/PID/maps. */
static struct ff_journal *map_journal(void)
{
    char name[64];
    long tid = syscall(SYS_gettid);
    snprintf(name, sizeof name, FF_JOURNAL_NAME "%ld", tid);
    int fd = memfd_create(name, MFD_CLOEXEC);
    if (fd < 0)
        return NULL;
    struct ff_journal *journal =
        ftruncate(fd, sizeof *journal) == 0
            ? mmap(NULL, sizeof *journal, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
            : MAP_FAILED;
    close(fd);
    if (journal == MAP_FAILED)
        return NULL;
    journal->header.tid = (uint64_t)tid;
    return journal;
}

static void release(handle env, void *data, void *hint)
{
    struct thread *thread = data;
    (void)env;
    (void)hint;
    munmap(thread->journal, sizeof *thread->journal);
    free(thread);
}

handle napi_register_module_v1(handle env, handle exports)
{
    static const struct {
        const char *name;
        callback *run;
    } functions[] = {{"fingerprint", fingerprint}, {"enter", enter}, {"publish", publish}};
    struct thread *thread = malloc(sizeof *thread);
    if (!thread || !(thread->journal = map_journal())) {
        free(thread);
        napi_throw_error(env, NULL, "cannot map memory for the journal");
        return NULL;
    }
    thread->used = 1;
    napi_set_instance_data(env, thread, release, NULL);
    for (size_t i = 0; i < FF_COUNT(functions); i++) {
        handle function;
        if (napi_create_function(env, functions[i].name, strlen(functions[i].name),
                                 functions[i].run, thread, &function) == 0)
            napi_set_named_property(env, exports, functions[i].name, function);
    }
    return exports;
}
