/* Loads symbols before sampling starts. Samples wait while symbols load, which would lose the start
 * of a recording in which threads are stopped or watched, or a runtime's frames are read. */
#include <limits.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/files.h"
#include "os/process.h"
#include "record/access.h"
#include "record/maps.h"
#include "record/native/native.h"
#include "symbols/linked.h"

static void load_kernel(struct ff_native *native)
{
    struct ff_error ignored;
    uint64_t chain[] = {PERF_CONTEXT_KERNEL, (uint64_t)INT32_MIN};
    if (native->tracked && ff_native_wants_on_cpu(native) &&
        ff_may_use_perf(0, FF_SCOPE_KERNEL, &ignored))
        ff_stacks_locate(
            native->stacks,
            &(struct ff_raw_stack){.pid = getpid(), .tid = getpid(), .chain = chain, .depth = 2});
}

static void load_process(struct ff_native *native, pid_t pid)
{
    if (!ff_process_read_maps(pid, &native->text))
        return;
    ff_add_proc_mappings(native->stacks, pid, ff_buf_view(&native->text));
    ff_stacks_load_ahead(native->stacks, pid);
}

/* The file is mapped for a moment, so that it is known just as the command's mapping will show it.
 */
static bool load_file(struct ff_native *native, const char *path)
{
    char real[PATH_MAX];
    struct stat file;
    int fd = realpath(path, real) ? ff_open_regular(real) : -1;
    if (fd < 0)
        return false;
    void *memory = fstat(fd, &file) == 0
                       ? mmap(NULL, (size_t)file.st_size, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0)
                       : MAP_FAILED;
    close(fd);
    if (memory == MAP_FAILED)
        return false;
    load_process(native, getpid());
    munmap(memory, (size_t)file.st_size);
    return true;
}

/* A library that is in none of the usual places is loaded when the command maps it. */
static void load_interpreter(struct ff_native *native, const char *program, const char *library)
{
    static const char *const places[] = {"lib", "lib64", "lib/x86_64-linux-gnu",
                                         "lib/aarch64-linux-gnu"};
    struct ff_buf name = {0}, path = {0};
    struct ff_span directory = ff_span_of(program);
    directory.len -= ff_span_basename(directory).len;
    bool is_linked = ff_linked_library(program, library, &name);
    for (size_t i = 0; is_linked && i < FF_COUNT(places); i++) {
        path.len = 0;
        ff_buf_span(&path, directory);
        ff_buf_printf(&path, "../%s/%s", places[i], ff_buf_string(&name));
        if (load_file(native, ff_buf_string(&path)))
            break;
    }
    if (!is_linked)
        load_file(native, program);
    ff_buf_free(&name);
    ff_buf_free(&path);
}

/* Shells and other programs whose job is to run one may be on their way to any runtime. A JDK's
 * tools are told by the JVM beside them. */
static bool may_start_runtime(const struct ff_program *program)
{
    static const char *const starters[] = {
        "sh",      "dash",   "bash",  "zsh",    "busybox", "env",  "make",
        "gmake",   "ninja",  "ctest", "xargs",  "time",    "nice", "timeout",
        "taskset", "setsid", "nohup", "stdbuf", "sudo",    "uv",   "uvx"};
    struct ff_span name = ff_program_name(program);
    for (size_t i = 0; i < FF_COUNT(starters); i++)
        if (ff_span_is(name, starters[i]))
            return true;
    struct ff_buf jvm = {0};
    ff_buf_span(&jvm, ff_span_head(ff_buf_view(&program->path), program->path.len - name.len));
    ff_buf_text(&jvm, "../lib/server/libjvm.so");
    bool found = access(ff_buf_string(&jvm), F_OK) == 0;
    ff_buf_free(&jvm);
    return found;
}

static uint64_t key_of(const struct ff_program *program)
{
    return ff_hash(program->path.data, program->path.len);
}

bool ff_native_is_warm(const struct ff_native *native, const struct ff_program *program)
{
    return ff_map_get(&native->warm, key_of(program), 0) != FF_NONE;
}

void ff_native_warm_up(struct ff_native *native, struct ff_program *program)
{
    const struct ff_recording *recording = native->recording;
    const char *library = ff_program_is_node(program)     ? "libnode.so."
                          : ff_program_is_python(program) ? "libpython"
                                                          : NULL;
    bool has_time = ff_native_wants_on_cpu(native) || ff_native_wants_off_cpu(native);
    bool is_watched = !native->tracked || ff_native_wants_off_cpu(native);
    if (!library && !(recording->launch && has_time && (is_watched || may_start_runtime(program))))
        return;
    if (library)
        ff_map_put(&native->warm, key_of(program), 0, 0);
    load_kernel(native);
    /* A command will most likely use the C library and loader that we do. */
    load_process(native, recording->launch ? getpid() : recording->pid);
    if (recording->launch && library)
        load_interpreter(native, ff_buf_string(&program->path), library);
    ff_stacks_exit(native->stacks, getpid(), getpid());
}
