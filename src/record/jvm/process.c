/* What can be learned about a JVM without attaching to it. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "os/process.h"
#include "record/jvm/attach.h"

static const char *const option_variables[] = {"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS",
                                               "_JAVA_OPTIONS"};

bool ff_jvm_mapped(pid_t pid, const char *part, struct ff_buf *path)
{
    struct ff_buf maps = {0};
    path->len = 0;
    ff_process_read_maps(pid, &maps);
    struct ff_span rest = ff_buf_view(&maps);
    for (struct ff_process_mapping mapping;
         !path->len && ff_process_next_mapping(&rest, &mapping);) {
        ff_span_eat_end(&mapping.path, " (deleted)");
        if (ff_span_has(mapping.path, part))
            ff_buf_span(path, mapping.path);
    }
    ff_buf_free(&maps);
    return path->len;
}

bool ff_jvm_read_file(pid_t pid, const char *path, struct ff_buf *text)
{
    int place = ff_process_open(pid, path, O_PATH);
    if (place < 0)
        return false;
    struct stat status;
    bool ok = fstat(place, &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= 2 << 20 &&
              ff_read_small_file(text, "/proc/self/fd/%d", place);
    close(place);
    return ok;
}

bool ff_is_jvm(pid_t pid)
{
    struct ff_buf path = {0};
    /* OpenJ9 has a libjvm too, but another way to attach. */
    bool found = ff_jvm_mapped(pid, "/libjvm.so", &path) && !ff_jvm_mapped(pid, "/libj9vm", &path);
    ff_buf_free(&path);
    return found;
}

bool ff_launches_jvm(const struct ff_launch *launch)
{
    return launch && ff_span_ends(ff_span_of(launch->program), "/java");
}

static bool has_word(struct ff_span text, const char *word)
{
    while (text.len)
        if (ff_span_is(ff_span_word(&text), word))
            return true;
    return false;
}

static bool variable_has_option(struct ff_span variable, const char *option)
{
    struct ff_span name = ff_span_split(&variable, '=');
    for (size_t i = 0; i < FF_COUNT(option_variables); i++)
        if (ff_span_is(name, option_variables[i]))
            return has_word(variable, option);
    return false;
}

bool ff_jvm_has_option(pid_t pid, const char *option)
{
    struct ff_buf text = {0};
    bool found = false;
    ff_read_small_file(&text, "/proc/%d/cmdline", pid);
    for (struct ff_span rest = ff_buf_view(&text); rest.len && !found;)
        found = ff_span_is(ff_span_split(&rest, '\0'), option);
    ff_read_small_file(&text, "/proc/%d/environ", pid);
    for (struct ff_span rest = ff_buf_view(&text); rest.len && !found;)
        found = variable_has_option(ff_span_split(&rest, '\0'), option);
    ff_buf_free(&text);
    return found;
}

bool ff_launch_has_jvm_option(const struct ff_launch *launch, const char *option)
{
    for (size_t i = 0; i < launch->arguments.count; i++)
        if (strcmp(launch->arguments.items[i], option) == 0)
            return true;
    for (size_t i = 0; i < launch->environment.count; i++)
        if (variable_has_option(ff_span_of(launch->environment.items[i]), option))
            return true;
    return false;
}

int ff_jvm_open_own(const struct ff_jvm *jvm, int directory, const char *name, int flags)
{
    int place = openat(directory, name, O_PATH | O_NOFOLLOW | O_CLOEXEC), fd = -1;
    if (place < 0)
        return -1;
    struct stat status;
    char path[40];
    snprintf(path, sizeof path, "/proc/self/fd/%d", place);
    if (fstat(place, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == jvm->uid)
        fd = open(path, flags | O_CLOEXEC);
    close(place);
    return fd;
}

bool ff_jvm_open(struct ff_jvm *jvm, pid_t pid, struct ff_error *err)
{
    struct ff_proc_status status;
    *jvm = (struct ff_jvm){.pid = pid, .tmp = -1, .timeout = 60 * FF_SECOND};
    if (!ff_proc_status(pid, &status))
        return ff_fail(err, "there is no process %d", pid);
    jvm->inner_pid = status.inner_pid;
    jvm->uid = status.uid;
    jvm->gid = status.gid;
    if (geteuid() != 0 && (geteuid() != jvm->uid || getegid() != jvm->gid))
        return ff_fail(err, "JVM %d answers only to user %u in group %u", pid, jvm->uid,
                       jvm->gid) ||
               ff_way_out(err, "run as that user or root");
    jvm->tmp = ff_process_open(jvm->pid, "/tmp", O_PATH | O_DIRECTORY);
    return jvm->tmp >= 0 || ff_fail_errno(err, "cannot open the /tmp of JVM %d", pid);
}

void ff_jvm_close(struct ff_jvm *jvm)
{
    if (jvm->tmp >= 0)
        close(jvm->tmp);
    jvm->tmp = -1;
}

/* The counters that a JVM publishes tell of options from files too. The value follows the name. */
static bool counters_forbid_attach(const struct ff_jvm *jvm)
{
    static const char counter[] = "sun.rt.jvmCapabilities";
    struct ff_buf text = {0};
    bool forbidden = false;
    if (ff_jvm_mapped(jvm->pid, "/hsperfdata_", &text) &&
        ff_jvm_read_file(jvm->pid, ff_buf_string(&text), &text)) {
        struct ff_span rest = ff_buf_view(&text);
        rest = ff_span_from(ff_span_from(rest, ff_span_find(rest, counter)), sizeof counter);
        while (rest.len && !rest.ptr[0])
            rest = ff_span_from(rest, 1);
        forbidden = ff_span_starts(rest, "0");
    }
    ff_buf_free(&text);
    return forbidden;
}

static bool has_thread(pid_t pid, const char *name)
{
    ff_pids threads = {0};
    struct ff_buf text = {0};
    bool found = false;
    ff_proc_threads(pid, &threads);
    for (size_t i = 0; i < threads.count && !found; i++)
        found = ff_read_small_file(&text, "/proc/%d/task/%d/comm", pid, threads.items[i]) &&
                ff_span_starts(ff_buf_view(&text), name);
    ff_buf_free(&text);
    free(threads.items);
    return found;
}

bool ff_jvm_takes_signal(const struct ff_jvm *jvm)
{
    pid_t pid = jvm->pid;
    struct ff_buf text = {0};
    uint64_t caught = 0;
    bool known = ff_read_small_file(&text, "/proc/%d/status", pid) &&
                 ff_span_hex_to_u64(ff_proc_field(ff_buf_view(&text), "SigCgt:"), &caught);
    ff_buf_free(&text);
    return known && (caught >> (SIGQUIT - 1) & 1);
}

enum ff_jvm_state ff_jvm_state(const struct ff_jvm *jvm, struct ff_error *why)
{
    struct ff_proc_status status;
    pid_t pid = jvm->pid;
    if (!ff_proc_is_running(pid) || !ff_proc_status(pid, &status)) {
        ff_fail(why, "JVM %d has exited", pid);
    } else if (status.state == 'T') {
        ff_fail(why, "JVM %d is stopped", pid);
        ff_way_out(why, "continue it with `kill -CONT %d`", pid);
    } else if (ff_jvm_has_option(pid, "-XX:+DisableAttachMechanism") ||
               counters_forbid_attach(jvm)) {
        ff_fail(why, "JVM %d runs with -XX:+DisableAttachMechanism", pid);
        ff_way_out(why, "start it without");
    } else if (ff_is_jvm(pid) && (ff_jvm_takes_signal(jvm) ? has_thread(pid, "Signal Dispatch")
                                                           : has_thread(pid, "Attach Listener"))) {
        return FF_JVM_READY;
    } else {
        ff_fail(why, "process %d is not a JVM that is ready for attach", pid);
        return FF_JVM_STARTING;
    }
    return FF_JVM_CLOSED;
}
