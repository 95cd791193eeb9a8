#include "record/jvm/choice.h"

#include <limits.h>
#include <unistd.h>

#include "os/process.h"
#include "record/access.h"
#include "record/event_names.h"
#include "record/jvm/attach.h"
#include "record/maps.h"
#include "runtime/jvm/jvm.h"

extern const struct ff_engine ff_perf_engine, ff_ptrace_engine;

static bool read_in_home(pid_t pid, struct ff_span home, const char *name, struct ff_buf *text)
{
    struct ff_buf path = {0};
    ff_buf_printf(&path, "%.*s/%s", (int)home.len, home.ptr, name);
    bool found = ff_jvm_read_file(pid, ff_buf_string(&path), text);
    ff_buf_free(&path);
    return found;
}

/* The launcher is HOME/bin/java, or in JDK 8 perhaps HOME/jre/bin/java. */
struct ff_jdk_release ff_jdk_release_of(const struct ff_recording *recording)
{
    char path[PATH_MAX] = "";
    pid_t pid = recording->launch ? getpid() : recording->pid;
    if (recording->launch ? !realpath(recording->launch->program, path)
                          : readlink(ff_process_path(pid, "exe").text, path, sizeof path - 1) < 0)
        return (struct ff_jdk_release){0};
    struct ff_span home = ff_span_of(path);
    home = ff_span_head(home, ff_span_last_index(home, '/'));
    ff_span_eat_end(&home, "/bin");
    ff_span_eat_end(&home, "/jre");
    struct ff_buf file = {0};
    /* Some builds of JDK 8 have no release file. Later JDKs have no directory for the processor. */
    if (read_in_home(pid, home, "jre/lib/amd64/jvm.cfg", &file) ||
        read_in_home(pid, home, "lib/amd64/jvm.cfg", &file)) {
        ff_buf_free(&file);
        return (struct ff_jdk_release){.version = 8};
    }
    read_in_home(pid, home, "release", &file);
    struct ff_span all = ff_span_of(ff_buf_string(&file));
    struct ff_span modules = ff_proc_field(all, "MODULES=");
    struct ff_span version = ff_proc_field(all, "JAVA_VERSION=\"");
    struct ff_jdk_release release = {version.len ? strtol(version.ptr, NULL, 10) : 0,
                                     modules.len && !ff_span_has(modules, "jdk.jfr")};
    ff_buf_free(&file);
    return release;
}

bool ff_jvm_is_readable(const struct ff_recording *recording, struct ff_error *why)
{
    long version = ff_jdk_release_of(recording).version;
    if (version && (version < FF_OLDEST_JDK || version > FF_NEWEST_JDK))
        return ff_fail(why, "this is JDK %ld, and frames are read from outside only on %d to %d",
                       version, FF_OLDEST_JDK, FF_NEWEST_JDK);
    if (recording->launch)
        return ff_may_inspect(0, why);
    return ff_probe_runtime(recording->pid, &ff_jvm_runtime, why) != FF_RUNTIME_FAILED;
}

bool ff_jvm_suits_native_engine(const struct ff_recording *recording, struct ff_error *why)
{
    struct ff_error ptrace_denied;
    if (ff_recording_other_event(recording, FF_TIME_EVENTS) || !ff_jvm_is_readable(recording, why))
        return false;
    return ff_perf_engine.fit(recording, why) == FF_FIT_YES ||
           ff_ptrace_engine.fit(recording, &ptrace_denied) == FF_FIT_YES;
}
