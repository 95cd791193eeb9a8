#include "record/access.h"

#include <errno.h>
#include <limits.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/proc.h"
#include "os/retry.h"

#define PARANOID "/proc/sys/kernel/perf_event_paranoid"
#define PTRACE_SCOPE "/proc/sys/kernel/yama/ptrace_scope"

int ff_perf_event_open(const struct perf_event_attr *attr, pid_t pid, int cpu, unsigned long flags)
{
    struct perf_event_attr copy = *attr;
    copy.size = sizeof copy;
    return (int)syscall(SYS_perf_event_open, &copy, pid, cpu, -1, flags | PERF_FLAG_FD_CLOEXEC);
}

void ff_allow_many_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static bool is_filtered(void)
{
    struct ff_proc_status self;
    return ff_proc_status(getpid(), &self) && self.seccomp;
}

/* The errno of a call that is bound to fail. A seccomp filter may answer a call by killing the
 * caller, so under one a child makes it. */
static int errno_of(long call, long first, long second)
{
    pid_t child = is_filtered() ? fork() : -1;
    if (child <= 0) {
        if (child == 0)
            prctl(PR_SET_DUMPABLE, 0);
        int cause = syscall(call, first, second, 0L, 0L, 0L) < 0 ? errno : 0;
        if (child < 0)
            return cause;
        syscall(SYS_exit_group, cause);
    }
    int status;
    if (FF_RETRY(waitpid(child, &status, 0)) < 0)
        return syscall(call, first, second, 0L, 0L, 0L) < 0 ? errno : 0;
    return WIFEXITED(status) ? WEXITSTATUS(status) : EPERM;
}

static int try_perf(pid_t pid, enum ff_perf_scope scope)
{
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                   .config = PERF_COUNT_SW_DUMMY,
                                   .disabled = 1,
                                   .exclude_kernel = scope == FF_SCOPE_USER,
                                   .exclude_hv = 1};
    int fd = scope == FF_SCOPE_CPU ? ff_perf_event_open(&attr, -1, sched_getcpu(), 0)
                                   : ff_perf_event_open(&attr, pid, -1, 0);
    if (fd < 0)
        return errno;
    close(fd);
    return 0;
}

static bool refuse_process(pid_t pid, struct ff_error *why)
{
    struct ff_proc_status status;
    if (ff_proc_status(pid, &status) && status.uid != geteuid() && geteuid() != 0)
        return ff_fail(why, "process %d belongs to user %u", pid, status.uid) ||
               ff_way_out(why, "record as that user or as root");
    return ff_fail(why, "process %d is protected from inspection", pid) ||
           ff_way_out(why, "record as root with CAP_SYS_PTRACE (Docker: --cap-add SYS_PTRACE)");
}

bool ff_may_use_perf(pid_t pid, enum ff_perf_scope scope, struct ff_error *why)
{
    static const char *const forbidden[] = {"perf events", "sampling the kernel",
                                            "sampling a cgroup or all processes"};
    int64_t paranoid, needed = 2 - (int64_t)scope;
    if (!ff_read_number(PARANOID, &paranoid))
        paranoid = -1;
    /* Level 3 is a patch of Debian's, and CAP_PERFMON does not pass it. */
    const char *capability = paranoid > 2 ? "CAP_SYS_ADMIN" : "CAP_PERFMON";
    /* perf_event_open() with NULL attributes fails with EFAULT unless a filter blocks it first. */
    int cause = errno_of(SYS_perf_event_open, 0, 0);
    if (cause != EFAULT && !(cause == EACCES && paranoid > 2) && is_filtered())
        return ff_fail(why, "a seccomp filter denies perf_event_open") ||
               ff_way_out(why,
                          "allow that call (Docker: --cap-add %s, systemd: "
                          "SystemCallFilter=perf_event_open)",
                          capability + strlen("CAP_"));
    if (cause == ENOSYS)
        return ff_fail(why, "this kernel has no perf events") ||
               ff_way_out(why, "use one with CONFIG_PERF_EVENTS");
    if ((cause = try_perf(0, scope)) && paranoid > needed)
        return ff_fail(why, "kernel.perf_event_paranoid=%d forbids %s", (int)paranoid,
                       forbidden[scope]) ||
               ff_way_out(why, "use root or %s, or run `sudo sysctl kernel.perf_event_paranoid=%d`",
                          capability, (int)needed);
    if (cause)
        return ff_fail(why, "perf_event_open fails (%s)", strerror(cause)) ||
               ff_way_out(why, "check the SELinux or AppArmor policy");
    cause = pid ? try_perf(pid, scope) : 0;
    return (cause != EACCES && cause != EPERM) || refuse_process(pid, why);
}

static bool yama_allows(bool descendant, struct ff_error *why)
{
    int64_t scope = 0;
    ff_read_number(PTRACE_SCOPE, &scope);
    if (scope >= 3)
        return ff_fail(why, "kernel.yama.ptrace_scope=3 forbids looking into other processes") ||
               ff_way_out(why, "lower it in /etc/sysctl.d and reboot");
    struct ff_proc_status self;
    if (scope <= (descendant ? 1 : 0) ||
        (ff_proc_status(getpid(), &self) && (self.capabilities >> CAP_SYS_PTRACE & 1)))
        return true;
    return ff_fail(why, "kernel.yama.ptrace_scope=%d forbids looking into %s", (int)scope,
                   scope == 1 ? "a process that we did not start" : "other processes") ||
           ff_way_out(
               why, "use root or CAP_SYS_PTRACE, or run `sudo sysctl kernel.yama.ptrace_scope=0`");
}

bool ff_may_inspect_others(struct ff_error *why)
{
    return yama_allows(false, why);
}

bool ff_may_inspect(pid_t pid, struct ff_error *why)
{
    struct ff_buf text = {0};
    bool allowed = ff_read_small_file(&text, "/proc/%d/syscall", pid ? pid : getpid());
    int cause = errno;
    ff_buf_free(&text);
    if (!allowed && cause == ENOENT)
        return ff_fail(why, "there is no /proc/PID/syscall") ||
               ff_way_out(why, "mount /proc, on a Linux kernel");
    if (!pid || allowed)
        return pid || yama_allows(true, why);
    struct ff_proc_status target;
    bool ours = ff_proc_status(pid, &target) && target.uid == geteuid();
    return (!ours || yama_allows(false, why)) && refuse_process(pid, why);
}

bool ff_may_ptrace(pid_t pid, struct ff_error *why)
{
    if (errno_of(SYS_ptrace, PTRACE_SEIZE, INT_MAX) != ESRCH)
        return ff_fail(why, "a seccomp filter denies ptrace") ||
               ff_way_out(why, "allow that call (Docker: --cap-add SYS_PTRACE, systemd: "
                               "SystemCallFilter=ptrace)");
    if (pid == getpid())
        return ff_fail(why, "a process cannot trace itself") ||
               ff_way_out(why, "record it from another");
    return ff_may_inspect(pid, why);
}
