#include "record/native/interrupt.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "arch/host.h"
#include "base/clock.h"
#include "os/proc.h"
#include "os/process.h"
#include "record/native/tracee.h"

static bool copy_thread(struct ff_task *task, struct ff_snapshot *snapshot)
{
    void *bytes = (void *)snapshot->stack.bytes;
    struct ff_raw_stack stack = {.pid = task->pid,
                                 .tid = task->tid,
                                 .registers = snapshot->registers,
                                 .register_mask = FF_HOST_ARCH->perf_mask,
                                 .bytes = bytes};
    if (!ff_tracee_read(task->tid, snapshot->registers, &stack, &snapshot->in_call))
        return false;
    stack.size = ff_process_read(task->tid, stack.sp, bytes, snapshot->stack.size);
    snapshot->stack = stack;
    return ff_task_read_clocks(task, &snapshot->clocks);
}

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

static enum ff_interruption seize(pid_t tid, pid_t child, bool (*work)(void *), void *context)
{
    if (ptrace(PTRACE_SEIZE, tid, NULL, NULL) != 0)
        return errno == EPERM ? FF_INTERRUPT_DENIED : FF_INTERRUPT_MISSED;
    int status = 0;
    if (stop(tid, child, &status) != STOPPED)
        return FF_INTERRUPT_GONE;
    bool done = work(context);
    if (!detach(tid, status))
        return FF_INTERRUPT_GONE;
    return done ? FF_INTERRUPT_TAKEN : FF_INTERRUPT_MISSED;
}

enum ff_interruption ff_interrupt_for(pid_t tid, pid_t child, bool (*work)(void *), void *context)
{
    sigset_t old;
    hold_signals(&old);
    enum ff_interruption result = seize(tid, child, work, context);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    return result;
}

struct request {
    struct ff_task *task;
    struct ff_snapshot *snapshot;
};

static bool take_snapshot(void *context)
{
    struct ff_task *task = ((struct request *)context)->task;
    struct ff_snapshot *snapshot = ((struct request *)context)->snapshot;
    snapshot->own_time = ff_now(CLOCK_THREAD_CPUTIME_ID);
    bool taken = copy_thread(task, snapshot);
    snapshot->stack.captured = taken && ff_stacks_capture(snapshot->stacks, task->pid, task->tid);
    return taken;
}

enum ff_interruption ff_interrupt(struct ff_task *task, pid_t child, struct ff_snapshot *snapshot)
{
    return ff_interrupt_for(task->tid, child, take_snapshot, &(struct request){task, snapshot});
}
