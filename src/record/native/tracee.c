#include "record/native/tracee.h"

#include <errno.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <unistd.h>

#include "os/proc.h"
#include "os/process.h"

/* The same on both processors, and missing from older headers. */
enum { EPOLL_PWAIT2 = 441, IO_URING_ENTER = 426 };

#if !FF_HOST_SUPPORTED

bool ff_tracee_read(pid_t tid, bool by_signal, uint64_t registers[FF_HOST_REGISTERS],
                    struct ff_raw_stack *stack)
{
    (void)tid, (void)by_signal, (void)registers, (void)stack;
    return false;
}

#elif defined(__x86_64__)

/* A call that fails with this code is started again unless a signal handler runs. */
enum { KERNEL_ERESTARTNOHAND = 514, CODE_SEGMENT_32 = 0x23 };

/* These fail with EINTR on any stop, having done nothing, where other calls start again. */
static bool fails_when_stopped(unsigned long long call)
{
    static const unsigned short calls[] = {
        SYS_epoll_wait, SYS_epoll_pwait,  EPOLL_PWAIT2,   SYS_rt_sigtimedwait, SYS_semop,
        SYS_semtimedop, SYS_io_getevents, IO_URING_ENTER, SYS_accept,          SYS_accept4,
        SYS_read,       SYS_readv,        SYS_recvfrom,   SYS_recvmsg,         SYS_recvmmsg,
        SYS_write,      SYS_writev,       SYS_sendto,     SYS_sendmsg,         SYS_sendmmsg,
    };
    for (size_t i = 0; i < FF_COUNT(calls); i++)
        if (calls[i] == call)
            return true;
    return false;
}

bool ff_tracee_read(pid_t tid, bool by_signal, uint64_t registers[FF_HOST_REGISTERS],
                    struct ff_raw_stack *stack)
{
    (void)by_signal;
    struct user_regs_struct r;
    if (ptrace(PTRACE_GETREGS, tid, NULL, &r) != 0)
        return false;
    stack->narrow = r.cs == CODE_SEGMENT_32;
    /* It was running when we looked, but may have blocked since. */
    if (!stack->narrow && (long long)r.rax == -EINTR && fails_when_stopped(r.orig_rax))
        ptrace(PTRACE_POKEUSER, tid, offsetof(struct user_regs_struct, rax),
               (long)-KERNEL_ERESTARTNOHAND);
    stack->pc = r.rip;
    stack->sp = ff_host_registers_from_ptrace(registers, &r);
    return true;
}

#else

enum { SVC = 0xd4000001, SVC_SIZE = 4, NO_CALL = -1 };

static bool set_registers(pid_t tid, long kind, void *values, size_t size)
{
    return ptrace(PTRACE_SETREGSET, tid, kind, &(struct iovec){values, size}) == 0;
}

/* The result has overwritten the first argument. /proc shows the kernel's copy of that, but only
 * while the thread has a call's number, which the kernel has already dropped. */
static bool read_first_argument(pid_t tid, int call, uint64_t *argument)
{
    struct ff_buf text = {0};
    bool ok = set_registers(tid, NT_ARM_SYSTEM_CALL, &call, sizeof call) &&
              ff_read_small_file(&text, "/proc/%d/syscall", tid);
    set_registers(tid, NT_ARM_SYSTEM_CALL, &(int){NO_CALL}, sizeof call);
    struct ff_span rest = ff_buf_view(&text);
    ff_span_word(&rest);
    struct ff_span word = ff_span_word(&rest);
    ok = ok && ff_span_eat(&word, "0x") && ff_span_hex_to_u64(word, argument);
    ff_buf_free(&text);
    return ok;
}

static bool is_open_as(pid_t tid, int fd, const char *kind)
{
    char entry[32], target[32];
    snprintf(entry, sizeof entry, "fd/%d", fd);
    ssize_t len = readlink(ff_process_path(tid, entry).text, target, sizeof target);
    return len > 0 && ff_span_is((struct ff_span){target, (size_t)len}, kind);
}

/* This kernel decides whether to start a call again before it stops the thread, so we step back to
 * the call ourselves. A thread that has just left a signal handler looks the same, but then the
 * argument is junk. So only calls whose argument can be checked are started again. */
static void restart_call(pid_t tid, struct user_regs_struct r)
{
    int call = (int)r.regs[8];
    const char *kind = call == SYS_epoll_pwait || call == EPOLL_PWAIT2 ? "anon_inode:[eventpoll]"
                       : call == IO_URING_ENTER                        ? "anon_inode:[io_uring]"
                                                                       : NULL;
    uint64_t fd, blocked;
    r.pc -= SVC_SIZE;
    if (!kind || (uint32_t)ptrace(PTRACE_PEEKTEXT, tid, r.pc, NULL) != SVC ||
        !read_first_argument(tid, call, &fd) || fd > INT32_MAX || !is_open_as(tid, (int)fd, kind))
        return;
    /* This ends the call's own signal mask now, so that a signal for it waits for the new call. */
    if (ptrace(PTRACE_GETSIGMASK, tid, sizeof blocked, &blocked) != 0 ||
        ptrace(PTRACE_SETSIGMASK, tid, sizeof blocked, &blocked) != 0)
        return;
    r.regs[0] = fd;
    set_registers(tid, NT_PRSTATUS, &r, sizeof r);
}

bool ff_tracee_read(pid_t tid, bool by_signal, uint64_t registers[FF_HOST_REGISTERS],
                    struct ff_raw_stack *stack)
{
    union {
        struct user_regs_struct wide;
        uint32_t narrow[16]; /* r13 is SP, and r15 is PC */
    } r;
    struct iovec room = {&r, sizeof r};
    if (ptrace(PTRACE_GETREGSET, tid, (long)NT_PRSTATUS, &room) != 0)
        return false;
    stack->narrow = room.iov_len < sizeof r.wide;
    if (stack->narrow)
        r.wide = (struct user_regs_struct){.sp = r.narrow[13], .pc = r.narrow[15]};
    else if (!by_signal && (long long)r.wide.regs[0] == -EINTR)
        restart_call(tid, r.wide);
    stack->pc = r.wide.pc;
    stack->sp = ff_host_registers_from_ptrace(registers, &r.wide);
    return true;
}

#endif
