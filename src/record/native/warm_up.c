/* Loads symbols before a command starts. Samples wait while symbols load, which would lose the
 * start of the command where threads are stopped or watched, or a runtime's frames are read. */
#include <limits.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/files.h"
#include "record/maps.h"
#include "record/native/native.h"
#include "record/program.h"
#include "symbols/linked.h"

/* Loads the symbols of the files that this process maps, if their paths have `part` in them. */
static void load_own(struct ff_native *native, const char *part)
{
    pid_t self = getpid();
    ff_read_small_file(&native->text, "/proc/self/maps");
    struct ff_span rest = ff_buf_view(&native->text);
    for (struct ff_stacks_mapping mapping; ff_next_code_mapping(&rest, &mapping);) {
        if (!ff_span_has(mapping.path, part))
            continue;
        ff_stacks_add_mapping(native->stacks, self, &mapping);
        uint64_t middle = mapping.start + (mapping.end - mapping.start) / 2;
        uint64_t chain[] = {PERF_CONTEXT_KERNEL, (uint64_t)INT32_MIN, PERF_CONTEXT_USER, middle};
        size_t skipped = native->samples_kernel && ff_native_wants_on_cpu(native) ? 0 : 2;
        ff_stacks_locate(native->stacks, &(struct ff_raw_stack){.pid = self,
                                                                .tid = self,
                                                                .chain = chain + skipped,
                                                                .depth = 4 - skipped});
    }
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
    load_own(native, real);
    ff_stacks_read_builds(native->stacks, getpid());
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

void ff_native_warm_up(struct ff_native *native)
{
    struct ff_program program = {0};
    ff_program_of_command(&program, native->recording->launch);
    const char *library = ff_program_is_node(&program)     ? "libnode.so."
                          : ff_program_is_python(&program) ? "libpython"
                                                           : NULL;
    if (library || !native->tracked || ff_native_wants_off_cpu(native)) {
        /* It will most likely use the C library and loader that we do. */
        load_own(native, "/libc.so");
        load_own(native, "/ld-linux");
        if (library)
            load_interpreter(native, ff_buf_string(&program.path), library);
        ff_stacks_exit(native->stacks, getpid(), getpid());
    }
    ff_program_free(&program);
}
