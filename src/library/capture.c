#include "library/capture.h"

#include <errno.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <ucontext.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/span.h"

enum { PAGE = 4096 };

static _Atomic(struct ff_capture *) open_capture;
static atomic_int handlers_running;

#if FF_HOST_SUPPORTED
/* The kernel reads the signal set before it rejects the request, so this tests the address. */
static bool is_readable(uintptr_t page)
{
    return syscall(SYS_rt_sigprocmask, ~0, page, NULL, _NSIG / 8) == 0 || errno != EFAULT;
}

/* A seccomp filter may kill the process for process_vm_readv(), so under one we copy ourselves. A
 * thread's descriptor lies at the top of its stack; what follows it could be unmapped meanwhile. */
static size_t copy_directly(char *into, uintptr_t from)
{
    uintptr_t limit = from + FF_CAPTURE_STACK, descriptor = (uintptr_t)pthread_self(), end = from;
    if (descriptor > from)
        limit = FF_MIN(limit, descriptor);
    while (end < limit && end >= PAGE && is_readable(end / PAGE * PAGE))
        end = FF_MIN(limit, (end / PAGE + 1) * PAGE);
    ff_host_copy_stack(into, from, end - from);
    return end - from;
}

static size_t copy_stack(const struct ff_capture *capture, char *into, uintptr_t from)
{
    struct iovec local = {into, FF_CAPTURE_STACK}, remote = {(void *)from, FF_CAPTURE_STACK};
    long size = capture->read_by_syscall
                    ? syscall(SYS_process_vm_readv, gettid(), &local, 1, &remote, 1, 0)
                    : -1;
    return size > 0 ? (size_t)size : copy_directly(into, from);
}

static void fill(const struct ff_capture *capture, struct ff_capture_slot *slot,
                 const ucontext_t *context)
{
    uint64_t sp = ff_host_registers_from_ucontext(slot->registers, context);
    slot->size = copy_stack(capture, slot->stack, sp);
    slot->time = ff_now(CLOCK_REALTIME);
    slot->tid = gettid();
    prctl(PR_GET_NAME, slot->thread);
}

static void take(struct ff_capture *capture, uint32_t ticks, const ucontext_t *context)
{
    for (size_t i = 0; i < FF_CAPTURE_SLOTS; i++) {
        int free = FF_SLOT_FREE;
        if (atomic_compare_exchange_strong(&capture->states[i], &free, FF_SLOT_FILLING)) {
            capture->slots[i].ticks = ticks;
            fill(capture, &capture->slots[i], context);
            capture->states[i] = FF_SLOT_FULL;
            return;
        }
    }
    capture->lost++;
}
#endif

static void on_signal(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    int saved = errno;
    handlers_running++;
#if FF_HOST_SUPPORTED
    struct ff_capture *capture = open_capture;
    if (capture && info->si_code == SI_TIMER && info->si_value.sival_ptr == capture)
        take(capture, 1 + (uint32_t)info->si_overrun, context);
#else
    (void)info, (void)context;
#endif
    handlers_running--;
    errno = saved;
}

/* Timers and the other threads stay with the parent. */
static void forget_in_child(void)
{
    open_capture = NULL;
    handlers_running = 0;
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, forget_in_child);
}

enum ff_signal_state ff_capture_keep_signal(void)
{
    struct sigaction old,
        ours = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    sigaction(FF_CAPTURE_SIGNAL, NULL, &old);
    if (old.sa_handler != SIG_DFL && old.sa_handler != SIG_IGN)
        return old.sa_sigaction == on_signal ? FF_SIGNAL_KEPT : FF_SIGNAL_TAKEN;
    /* A handler that never returns, as with longjmp, must not start inside ours. */
    sigfillset(&ours.sa_mask);
    sigaction(FF_CAPTURE_SIGNAL, &ours, &old);
    if (old.sa_handler == SIG_DFL || old.sa_handler == SIG_IGN || old.sa_sigaction == on_signal)
        return FF_SIGNAL_RESTORED;
    /* The program set one at that very moment. */
    sigaction(FF_CAPTURE_SIGNAL, &old, NULL);
    return FF_SIGNAL_TAKEN;
}

bool ff_capture_open(struct ff_capture *capture, struct ff_error *err)
{
    if (!FF_HOST_SUPPORTED)
        return ff_fail(err, "a process can profile itself only on x86-64 and aarch64");
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    if (ff_capture_keep_signal() == FF_SIGNAL_TAKEN)
        return ff_fail(err, FF_CAPTURE_SIGNAL_TAKEN);
    struct ff_capture *none = NULL;
    bool filtered = prctl(PR_GET_SECCOMP) != 0;
    if (!atomic_compare_exchange_strong(&open_capture, &none, capture))
        return ff_fail(err, "another sampler is running in this process") ||
               ff_way_out(err, "stop it first");
    capture->read_by_syscall = !filtered;
    return true;
}

void ff_capture_close(void)
{
    open_capture = NULL;
    while (handlers_running)
        nanosleep(&(struct timespec){0, 50 * FF_MICROSECOND}, NULL);
}
