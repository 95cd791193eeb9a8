/* Stops one thread for an instant, to copy its registers and stack.
 *
 * The thread is traced only during that instant. So its signals never wait for us, a debugger can
 * attach, and if we are killed the kernel lets it go on. */
#ifndef FF_RECORD_NATIVE_INTERRUPT_H
#define FF_RECORD_NATIVE_INTERRUPT_H

#include "arch/host.h"
#include "record/native/threads.h"

struct ff_snapshot {
    struct ff_stacks *stacks; /* set it: its runtimes may read the thread while that is stopped */
    uint64_t registers[FF_HOST_REGISTERS];
    struct ff_thread_clocks clocks;
    bool in_call;              /* it was in a system call */
    int64_t own_time;          /* the CPU time of the calling thread, once the other had stopped */
    struct ff_raw_stack stack; /* set `bytes` and `size` to the room for the copy */
};

enum ff_interruption {
    FF_INTERRUPT_TAKEN,
    FF_INTERRUPT_MISSED,
    FF_INTERRUPT_DENIED,
    /* The thread exited, or called exec and took the first thread's id. It may still be ours: call
     * ff_interrupt_let_go() on both ids until it is true. */
    FF_INTERRUPT_GONE,
};

/* `child` is a process whose exit status is not ours to take, or 0. All must be called on one
 * thread throughout. */
enum ff_interruption ff_interrupt(struct ff_task *task, pid_t child, struct ff_snapshot *snapshot);
/* Calls `work` instead while the thread is stopped. If that returns false, it was MISSED. */
enum ff_interruption ff_interrupt_for(pid_t tid, pid_t child, bool (*work)(void *), void *context);
bool ff_interrupt_let_go(pid_t tid, pid_t child);

#endif
