#include "runtime/jvm/jvm.h"

#include <errno.h>

#include "arch/host.h"
#include "runtime/jvm/hotspot.h"

static const struct ff_hotspot_processor *const processors[] = {&ff_hotspot_x86_64,
                                                                &ff_hotspot_aarch64};

static bool recognises(struct ff_binary *binary)
{
    struct ff_span name = ff_span_basename(ff_span_of(ff_binary_path(binary)));
    ff_span_eat_end(&name, " (deleted)");
    return ff_span_is(name, "libjvm.so");
}

static void *read_build(struct ff_binary *binary, struct ff_error *err)
{
    return ff_hotspot_layout_new(binary, err);
}

static void detach(void *process)
{
    struct ff_hotspot *vm = process;
    ff_hotspot_cache_free(&vm->cache);
    ff_hotspot_threads_free(&vm->threads);
    free(vm->stubs.items);
    free(vm->method_entries.items);
    ff_buf_free(&vm->text);
    ff_buf_free(&vm->name);
    free(vm);
}

static bool may_read(struct ff_hotspot *vm, struct ff_error *err)
{
    ff_hotspot_word(vm, vm->load_bias + vm->layout->table_symbols[0]);
    int cause = vm->memory.cause;
    return (cause != EPERM && cause != EACCES) || ff_fail(err, "its memory may not be read") ||
           ff_way_out(err, "run as root, or as its user with kernel.yama.ptrace_scope=0");
}

static bool is_understood(struct ff_hotspot *vm, struct ff_error *err)
{
    for (size_t i = 0; i < FF_COUNT(processors); i++)
        if (processors[i]->machine == vm->arch->machine)
            vm->processor = processors[i];
    if (!vm->processor)
        return ff_fail(err, "its frames are not known for this processor");
    vm->version = (int)ff_hotspot_variable(vm, HS_VERSION);
    if (vm->version < FF_OLDEST_JDK || vm->version > FF_NEWEST_JDK)
        return ff_fail(err, "it is JDK %d, and only %d to %d are understood", vm->version,
                       FF_OLDEST_JDK, FF_NEWEST_JDK);
    vm->call_stub_return = ff_hotspot_variable(vm, HS_CALL_STUB_RETURN);
    return (ff_hotspot_read_heaps(vm) && ff_hotspot_heap_at(vm, vm->call_stub_return)) ||
           ff_fail(err, "its code cache is not understood");
}

static enum ff_runtime_attach attach(void *build, const struct ff_runtime_target *target,
                                     void **process, struct ff_error *err)
{
    struct ff_hotspot *vm = calloc(1, sizeof *vm);
    if (!vm) {
        ff_fail_memory(err);
        return FF_ATTACH_FAILED;
    }
    vm->layout = build;
    vm->arch = FF_HOST_ARCH;
    vm->binary = target->binary;
    vm->load_bias = target->load_bias;
    ff_hotspot_memory_open(&vm->memory, target->pid);
    enum ff_runtime_attach result =
        may_read(vm, err) ? ff_hotspot_layout_complete(build, &vm->memory, vm->load_bias, err)
                          : FF_ATTACH_FAILED;
    if (result == FF_ATTACH_DONE && !is_understood(vm, err))
        result = ff_hotspot_exited(&vm->memory) ? FF_ATTACH_LATER : FF_ATTACH_FAILED;
    if (result == FF_ATTACH_FAILED)
        ff_error_prefix(err, "the frames of JVM %d cannot be read", target->pid);
    if (result != FF_ATTACH_DONE) {
        detach(vm);
        return result;
    }
    ff_hotspot_watch_unloading(vm);
    *process = vm;
    return result;
}

static bool reserves(const void *process, uint64_t address)
{
    return ff_hotspot_heap_at(process, address) != NULL;
}

const struct ff_runtime ff_jvm_runtime = {
    .name = "jvm",
    .max_delay = FF_HOTSPOT_DELAY,
    .thrifty_delay = FF_HOTSPOT_THRIFTY_DELAY,
    .threads_are_labels = true,
    .recognises = recognises,
    .read_build = read_build,
    .free_build = free,
    .attach = attach,
    .detach = detach,
    .reserves = reserves,
    .step = ff_hotspot_step,
    .finish = ff_hotspot_finish,
    .describe = ff_hotspot_describe,
    .thread_name = ff_hotspot_thread_name,
};
