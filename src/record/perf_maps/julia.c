/* Has any Julia that a command starts write a jitdump, and removes those afterwards. */
#include <dirent.h>
#include <fcntl.h>
#include <sys/random.h>
#include <unistd.h>

#include "record/perf_maps/perf_maps.h"
#include "record/program.h"

#define SWITCH "ENABLE_JITPROFILING"
#define DIRECTORY "JITDUMPDIR"
/* LLVM writes DIRECTORY/.debug/jit/llvm-IR-jit-DATE-RANDOM/jit-PID.dump. */
enum { LEVELS = 3 };

struct state {
    struct ff_buf directory; /* empty unless it is ours */
    bool said;
};

static void announce(struct ff_recording *recording, struct state *state,
                     const struct ff_program *program)
{
    if (state->said || !ff_span_is(ff_program_name(program), "julia"))
        return;
    state->said = true;
    struct ff_span value = ff_program_getenv(program, SWITCH);
    if (!value.len || ff_span_is(value, "0"))
        ff_note(recording->diag,
                "Julia: its jitdump is off, so the functions that it compiles have "
                "no names; start it with " SWITCH "=1");
    else if (state->directory.len)
        ff_note(recording->diag,
                "Julia: turned on its jitdump through " SWITCH ", to name its functions");
    else
        ff_note(recording->diag, "Julia: naming its functions from its jitdump, which is kept");
}

/* Julia makes the directory, so other commands leave nothing even if we are killed. Nobody can make
 * it first, since its name cannot be guessed. */
static bool choose_directory(struct ff_buf *directory, struct ff_error *err)
{
    uint64_t random[2];
    if (getrandom(random, sizeof random, 0) != sizeof random)
        return ff_fail_errno(err, "cannot get random bytes");
    const char *parent = getenv("TMPDIR");
    ff_buf_printf(directory, "%s/flamefold-%016jx%016jx",
                  parent && *parent == '/' ? parent : "/tmp", (uintmax_t)random[0],
                  (uintmax_t)random[1]);
    return !directory->failed || ff_fail_memory(err);
}

static bool prepare(struct ff_recording *recording, void *context, struct ff_error *err)
{
    struct state *state = context;
    struct ff_launch *launch = recording->launch;
    if (!launch || ff_launch_getenv(launch, SWITCH))
        return true;
    if (!ff_launch_getenv(launch, DIRECTORY) && !choose_directory(&state->directory, err))
        return false;
    return (ff_launch_setenv(launch, SWITCH, "1") &&
            (!state->directory.len ||
             ff_launch_setenv(launch, DIRECTORY, ff_buf_string(&state->directory)))) ||
           ff_fail_memory(err);
}

static void process(struct ff_recording *recording, void *context, pid_t pid)
{
    struct state *state = context;
    struct ff_program program = {0};
    if (!state->said && recording->pid && ff_program_of_process(&program, pid))
        announce(recording, state, &program);
    ff_program_free(&program);
}

/* The tree may belong to another user, so no link is followed and no path is walked twice. */
static void remove_tree(int parent, const char *name, int levels)
{
    int fd =
        levels < 0 ? -1 : openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *directory = fd < 0 ? NULL : fdopendir(fd);
    for (const struct dirent *entry; directory && (entry = readdir(directory));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            remove_tree(fd, entry->d_name, levels - 1);
    if (directory)
        closedir(directory);
    else if (fd >= 0)
        close(fd);
    unlinkat(parent, name, fd < 0 ? 0 : AT_REMOVEDIR);
}

static void release(struct ff_recording *recording, void *context)
{
    (void)recording;
    struct state *state = context;
    if (state->directory.len && !state->directory.failed)
        remove_tree(AT_FDCWD, ff_buf_string(&state->directory), LEVELS);
    ff_buf_free(&state->directory);
}

const struct ff_perf_map_runtime ff_julia_perf_map = {
    .state_size = sizeof(struct state),
    .prepare = prepare,
    .process = process,
    .release = release,
};
