#include "record/native/interrupt.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "arch/host.h"
#include "base/clock.h"
#include "os/proc.h"
#include "os/process.h"

#ifdef __x86_64__

/* A call that fails with this code is started again unless a signal handler runs. */
enum { KERNEL_ERESTARTNOHAND = 514, CODE_SEGMENT_32 = 0x23 };

/* These fail with EINTR on any stop, having done nothing, where other calls start again. */
static bool fails_when_stopped(unsigned long long call)
{
    static const unsigned short calls[] = {
        SYS_epoll_wait, SYS_epoll_pwait,  SYS_epoll_pwait2,   SYS_rt_sigtimedwait, SYS_semop,
        SYS_semtimedop, SYS_io_getevents, SYS_io_uring_enter, SYS_accept,          SYS_accept4,
        SYS_read,       SYS_readv,        SYS_recvfrom,       SYS_recvmsg,         SYS_recvmmsg,
        SYS_write,      SYS_writev,       SYS_sendto,         SYS_sendmsg,         SYS_sendmmsg,
    };
    for (size_t i = 0; i < FF_COUNT(calls); i++)
        if (calls[i] == call)
            return true;
    return false;
}

static bool copy_thread(struct ff_task *task, struct ff_snapshot *snapshot)
{
    struct user_regs_struct r;
    if (ptrace(PTRACE_GETREGS, task->tid, NULL, &r) != 0)
        return false;
    bool narrow = r.cs == CODE_SEGMENT_32;
    /* It was running when we looked, but may have blocked since. */
    if (!narrow && (long long)r.rax == -EINTR && fails_when_stopped(r.orig_rax))
        ptrace(PTRACE_POKEUSER, task->tid, offsetof(struct user_regs_struct, rax),
               (long)-KERNEL_ERESTARTNOHAND);
    uint64_t sp = ff_host_registers_from_ptrace(snapshot->registers, &r);
    void *bytes = (void *)snapshot->stack.bytes;
    snapshot->stack = (struct ff_raw_stack){
        .pid = task->pid,
        .tid = task->tid,
        .registers = snapshot->registers,
        .register_mask = FF_HOST_ARCH->perf_mask,
        .pc = r.rip,
        .sp = sp,
        .narrow = narrow,
        .bytes = bytes,
        .size = ff_process_read(task->tid, sp, bytes, snapshot->stack.size),
    };
    return ff_task_read_clocks(task, &snapshot->clocks);
}

#else

static bool copy_thread(struct ff_task *task, struct ff_snapshot *snapshot)
{
    (void)task, (void)snapshot;
    return false;
}

#endif

enum tracee { RUNNING, STOPPED, NOT_OURS };

static enum tracee check(pid_t tid, pid_t child, int *status)
{
    siginfo_t info = {0};
    if (waitid(P_PID, (id_t)tid, &info, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL) != 0)
        return NOT_OURS;
    if (!info.si_pid)
        return RUNNING;
    *status = info.si_status;
    if (info.si_code == CLD_TRAPPED)
        return STOPPED;
    /* The real parent is notified of the exit only after the tracer has waited for it. */
    if (tid != child && info.si_code != CLD_STOPPED)
        waitid(P_PID, (id_t)tid, &info, WEXITED | WNOHANG | __WALL);
    return NOT_OURS;
}

/* A stop that is no ptrace event was for a signal, which the thread must still get. */
static bool detach(pid_t tid, int status)
{
    return ptrace(PTRACE_DETACH, tid, NULL, (long)(status >> 8 ? 0 : status)) == 0;
}

/* RUNNING if the thread is a zombie that cannot be reaped yet: a first thread that has exited
 * before the others. A plain wait would not end for that one. */
static enum tracee stop(pid_t tid, pid_t child, int *status)
{
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGCHLD);
    ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
    enum tracee tracee;
    while ((tracee = check(tid, child, status)) == RUNNING) {
        struct ff_proc_status thread;
        if (sigtimedwait(&stops, NULL, &(struct timespec){0, FF_MILLISECOND}) >= 0)
            continue;
        if (!ff_proc_status(tid, &thread) || thread.tracer != gettid())
            return NOT_OURS;
        if (thread.state == 'Z')
            return check(tid, child, status);
    }
    return tracee;
}

/* Ctrl-Z must not stop us while we hold a thread. */
static void hold_signals(sigset_t *old)
{
    sigset_t held;
    sigemptyset(&held);
    sigaddset(&held, SIGCHLD);
    sigaddset(&held, SIGTSTP);
    pthread_sigmask(SIG_BLOCK, &held, old);
}

bool ff_interrupt_let_go(pid_t tid, pid_t child)
{
    int status = 0;
    struct ff_proc_status thread;
    if (!ff_proc_status(tid, &thread) || thread.tracer != gettid())
        return true;
    sigset_t old;
    hold_signals(&old);
    enum tracee tracee =
        thread.state == 'Z' ? check(tid, child, &status) : stop(tid, child, &status);
    bool gone = tracee == NOT_OURS || (tracee == STOPPED && detach(tid, status));
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    return gone;
}

static enum ff_interruption seize(struct ff_task *task, pid_t child, struct ff_snapshot *snapshot)
{
    if (ptrace(PTRACE_SEIZE, task->tid, NULL, NULL) != 0)
        return errno == EPERM ? FF_INTERRUPT_DENIED : FF_INTERRUPT_MISSED;
    int status = 0;
    if (stop(task->tid, child, &status) != STOPPED)
        return FF_INTERRUPT_GONE;
    bool taken = copy_thread(task, snapshot);
    snapshot->stack.captured = taken && ff_stacks_capture(snapshot->stacks, task->pid, task->tid);
    if (!detach(task->tid, status))
        return FF_INTERRUPT_GONE;
    return taken ? FF_INTERRUPT_TAKEN : FF_INTERRUPT_MISSED;
}

enum ff_interruption ff_interrupt(struct ff_task *task, pid_t child, struct ff_snapshot *snapshot)
{
    sigset_t old;
    hold_signals(&old);
    enum ff_interruption result = seize(task, child, snapshot);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    return result;
}
