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
#include "record/async/module/fingerprint.h"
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

enum { STEPS = 1 << 13, EXACT_BITS_OF_DOUBLE = 53 };

struct thread {
    struct ff_journal *journal;
    size_t used;    /* of its texts */
    uint32_t chain; /* the one that caused what runs now */
    struct ff_fingerprints fingerprints;
    uint64_t last_print;
    /* A cache of what a chain becomes when a stack is added. */
    struct step {
        uint64_t key;
        uint32_t chain;
    } steps[STEPS];
};

static struct thread *open_call(handle env, handle call, handle *argument)
{
    void *thread = NULL;
    size_t count = 1;
    napi_get_cb_info(env, call, &count, argument, NULL, &thread);
    return thread;
}

static uint64_t last_key(const struct thread *thread)
{
    return ff_hash_pair(thread->last_print, thread->chain);
}

static struct step *step_of(struct thread *thread, uint64_t key)
{
    return &thread->steps[(key >> 32) % STEPS];
}

/* The current chain with the current stack added, or undefined if that is not in the cache. */
static handle recall(handle env, handle call)
{
    handle argument, result = NULL;
    struct thread *thread = open_call(env, call, &argument);
    thread->last_print = ff_fingerprint(&thread->fingerprints);
    uint64_t key = last_key(thread);
    const struct step *step = step_of(thread, key);
    if (step->key == key)
        napi_create_uint32(env, step->chain, &result);
    return result;
}

/* The fingerprint of the stack that recall() was last called from, or 0. */
static handle last_print(handle env, handle call)
{
    handle argument, result = NULL;
    uint64_t print = open_call(env, call, &argument)->last_print;
    napi_create_double(env, (double)(print >> (64 - EXACT_BITS_OF_DOUBLE)), &result);
    return result;
}

/* Takes the answer that recall() lacked. */
static handle remember(handle env, handle call)
{
    handle argument;
    struct thread *thread = open_call(env, call, &argument);
    struct step step = {.key = last_key(thread)};
    if (thread->last_print && napi_get_value_uint32(env, argument, &step.chain) == 0)
        *step_of(thread, step.key) = step;
    return NULL;
}

/* Notes that what runs from now on was caused by the given chain. */
static handle enter(handle env, handle call)
{
    handle argument;
    struct thread *thread = open_call(env, call, &argument);
    struct ff_journal *journal = thread->journal;
    napi_get_value_uint32(env, argument, &thread->chain);
    uint64_t count = journal->header.switch_count;
    journal->switches[count % FF_JOURNAL_SWITCHES] =
        ff_journal_switch(ff_now(CLOCK_MONOTONIC), thread->chain);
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
    } functions[] = {{"recall", recall},
                     {"lastPrint", last_print},
                     {"remember", remember},
                     {"enter", enter},
                     {"publish", publish}};
    struct thread *thread = calloc(1, sizeof *thread);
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
