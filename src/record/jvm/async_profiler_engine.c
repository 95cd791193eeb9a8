/* Loads the library of an installed async-profiler into the JVM, and has it write JFR. */
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/files.h"
#include "os/process.h"
#include "record/jvm/engine.h"

#define LIBRARY "libasyncProfiler.so"

/* It lies in ../lib from asprof. */
static bool find_library(char found[PATH_MAX])
{
    struct ff_launch asprof = {0};
    struct ff_error ignored;
    char program[PATH_MAX];
    struct ff_buf path = {0};
    bool ok = ff_launch_init(&asprof, (const char *const[]){"asprof", NULL}, &ignored) &&
              realpath(asprof.program, program);
    if (ok) {
        ff_buf_printf(&path, "%.*s/../lib/" LIBRARY, (int)(strrchr(program, '/') - program),
                      program);
        ok = realpath(ff_buf_string(&path), found);
    }
    ff_buf_free(&path);
    ff_launch_free(&asprof);
    return ok;
}

static enum ff_fit fit(const struct ff_recording *recording, struct ff_error *why)
{
    char library[PATH_MAX];
    if (find_library(library))
        return ff_jvm_engine_fit(recording, why);
    ff_fail(why, "async-profiler is not installed");
    ff_way_out(why, "put its asprof on PATH, with ../lib/" LIBRARY);
    return FF_FIT_NO;
}

static bool has_same_file(const struct ff_jvm *jvm, const char *path)
{
    struct stat ours, theirs;
    int fd = ff_process_open(jvm->pid, path, O_PATH);
    if (fd < 0)
        return false;
    bool same = stat(path, &ours) == 0 && fstat(fd, &theirs) == 0 && ours.st_dev == theirs.st_dev &&
                ours.st_ino == theirs.st_ino;
    close(fd);
    return same;
}

/* A JVM that has the library must not get a second copy. The loader knows the first by its path,
 * even once the file is gone. */
static bool place_library(struct ff_jvm_engine *engine, struct ff_error *err)
{
    char path[PATH_MAX];
    if (!engine->recording->launch && ff_jvm_mapped(engine->jvm.pid, "/" LIBRARY, &engine->library))
        return true;
    if (!find_library(path))
        return ff_fail(err, "cannot find " LIBRARY);
    if (engine->jvm.uid == geteuid() && has_same_file(&engine->jvm, path)) {
        ff_buf_text(&engine->library, path);
        return true;
    }
    struct ff_buf bytes = {0};
    ff_buf_printf(&engine->library, "/tmp/%s/" LIBRARY, engine->scratch.name);
    bool ok =
        (ff_read_regular(path, &bytes) || ff_fail_errno(err, "cannot read %s", path)) &&
        ff_jvm_scratch_write(&engine->scratch, &engine->jvm, LIBRARY, ff_buf_view(&bytes), err);
    ff_buf_free(&bytes);
    return ok;
}

static void add_start(struct ff_buf *out, const struct ff_jvm_engine *engine, unsigned part)
{
    const struct ff_recording *recording = engine->recording;
    const char *name = engine->scratch.name;
    ff_buf_printf(out, "start,quiet,jfr,file=/tmp/%s/%u.jfr,log=/tmp/%s/log,loglevel=error", name,
                  part, name);
    ff_buf_printf(out, ",timeout=%d", engine->lease);
    if (ff_recording_has_event(recording, "cpu"))
        ff_buf_printf(out, ",event=cpu,interval=%" PRId64, engine->sampling.cpu_period);
    if (ff_recording_has_event(recording, "wall") || ff_recording_has_event(recording, "offcpu"))
        ff_buf_printf(out, ",wall=%" PRId64, engine->sampling.wall_period);
    if (ff_recording_has_event(recording, "alloc"))
        ff_buf_printf(out, ",alloc=%ld", recording->options.period);
    if (ff_recording_has_event(recording, "lock"))
        ff_buf_text(out, ",lock");
}

static bool prepare_driver(struct ff_jvm_engine *engine, struct ff_error *err)
{
    struct ff_launch *launch = engine->recording->launch;
    if (!place_library(engine, err))
        return false;
    if (!launch)
        return true;
    struct ff_buf option = {0};
    ff_buf_printf(&option, "-agentpath:%s=", ff_buf_string(&engine->library));
    add_start(&option, engine, 1);
    bool ok = ff_jvm_add_option(launch, ff_buf_string(&option), err);
    ff_buf_free(&option);
    return ok;
}

/* The agent's status is "return code: 0", or before JDK 9 a bare number. */
static bool tell_agent(struct ff_jvm_engine *engine, const char *command, struct ff_error *err)
{
    const char *request[] = {"load", ff_buf_string(&engine->library), "true", command};
    if (ff_jvm_ask(&engine->jvm, request, &engine->reply, err)) {
        struct ff_span status = ff_span_trim(ff_buf_view(&engine->reply));
        ff_span_eat(&status, "return code: ");
        if (ff_span_is(status, "0"))
            return true;
        ff_fail(err, "%.*s", FF_SHOW(status));
        ff_jvm_scratch_read(&engine->scratch, &engine->jvm, "log", &engine->reply);
        struct ff_span log = ff_span_trim(ff_buf_view(&engine->reply));
        if (ff_span_eat(&log, "[ERROR] "))
            ff_fail(err, "%.*s", FF_SHOW(log));
    }
    ff_error_prefix(err, "async-profiler failed");
    return false;
}

static bool begin(struct ff_jvm_engine *engine, unsigned part, struct ff_error *err)
{
    struct ff_buf command = {0};
    add_start(&command, engine, part);
    bool ok = tell_agent(engine, ff_buf_string(&command), err);
    ff_buf_free(&command);
    return ok;
}

static bool end(struct ff_jvm_engine *engine, unsigned part, struct ff_error *err)
{
    (void)part;
    /* The janitor was forked before the library was placed. */
    if (!engine->library.len && !ff_jvm_mapped(engine->jvm.pid, "/" LIBRARY, &engine->library))
        return true;
    return tell_agent(engine, "stop,quiet,loglevel=none", err);
}

static bool prepare(struct ff_recording *recording, struct ff_error *err)
{
    static const struct ff_jvm_driver driver = {false, prepare_driver, begin, end};
    return ff_jvm_engine_prepare(recording, &driver, err);
}

const struct ff_engine ff_async_profiler_engine = {
    .name = "async-profiler",
    .summary = "async-profiler inside a JVM, if asprof is on PATH",
    .fit = fit,
    .prepare = prepare,
    FF_JVM_ENGINE_STEPS,
};
