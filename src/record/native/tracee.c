#include "record/native/tracee.h"

#include <errno.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>

#include "base/array.h"
#include "os/process.h"

#if !FF_HOST_SUPPORTED

bool ff_tracee_read(pid_t tid, uint64_t registers[FF_HOST_REGISTERS], struct ff_raw_stack *stack,
                    bool *in_call)
{
    (void)tid, (void)registers, (void)stack, (void)in_call;
    return false;
}

#elif defined(__x86_64__)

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

bool ff_tracee_read(pid_t tid, uint64_t registers[FF_HOST_REGISTERS], struct ff_raw_stack *stack,
                    bool *in_call)
{
    struct user_regs_struct r;
    if (ptrace(PTRACE_GETREGS, tid, NULL, &r) != 0)
        return false;
    stack->narrow = r.cs == CODE_SEGMENT_32;
    /* It was running when we looked, but may have blocked since. */
    if (!stack->narrow && (long long)r.rax == -EINTR && fails_when_stopped(r.orig_rax))
        ptrace(PTRACE_POKEUSER, tid, offsetof(struct user_regs_struct, rax),
               (long)-KERNEL_ERESTARTNOHAND);
    *in_call = (long long)r.orig_rax >= 0;
    stack->pc = r.rip;
    stack->sp = ff_host_registers_from_ptrace(registers, &r);
    return true;
}

#else

#define SVC 0xd4000001

/* A call that the stop has made fail stays failed here. Its result has overwritten its first
 * argument, and the kernel shows a tracer no copy of that. */
bool ff_tracee_read(pid_t tid, uint64_t registers[FF_HOST_REGISTERS], struct ff_raw_stack *stack,
                    bool *in_call)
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
    /* It stands after the instruction, or at it if the call will start again. */
    uint32_t code[2] = {0};
    ff_process_read(tid, r.wide.pc - sizeof *code, code, sizeof code);
    *in_call = code[0] == SVC || code[1] == SVC;
    stack->pc = r.wide.pc;
    stack->sp = ff_host_registers_from_ptrace(registers, &r.wide);
    return true;
}

#endif
