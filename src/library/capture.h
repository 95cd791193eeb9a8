/* The part of self-profiling that runs in a signal handler: it copies the interrupted thread's
 * registers and stack into a slot, for another thread to unwind. */
#ifndef FF_LIBRARY_CAPTURE_H
#define FF_LIBRARY_CAPTURE_H

#include <signal.h>
#include <stdatomic.h>

#include "arch/host.h"
#include "base/error.h"

/* Not SIGPROF: that one ends a program that resets its signals, and programs such as sort catch it
 * in order to clean up and die. This one is ignored by default. */
#define FF_CAPTURE_SIGNAL SIGURG
#define FF_CAPTURE_SIGNAL_TAKEN                                                                    \
    "this program handles SIGURG itself; use `flamefold record` from outside"
enum { FF_CAPTURE_SLOTS = 256, FF_CAPTURE_STACK = 64 << 10 };
enum ff_slot_state { FF_SLOT_FREE, FF_SLOT_FILLING, FF_SLOT_FULL };

struct ff_capture_slot {
    int64_t time;   /* on the wall clock */
    uint32_t ticks; /* timer periods that it stands for */
    pid_t tid;
    char thread[16];
    uint64_t registers[FF_HOST_REGISTERS];
    size_t size;
    char stack[FF_CAPTURE_STACK];
};

/* Zeroed, it is empty. Slots are taken lowest first, so few of its pages are ever touched. */
struct ff_capture {
    atomic_int states[FF_CAPTURE_SLOTS];
    atomic_uint_fast64_t lost;
    bool read_by_syscall;
    struct ff_capture_slot slots[FF_CAPTURE_SLOTS];
};

/* From now on, the signals of timers whose sigev_value points at `capture` fill it. Fails if
 * another capture is open or the program uses the signal itself. */
bool ff_capture_open(struct ff_capture *capture, struct ff_error *err);
/* Puts the handler back if the program has reset it, unless the program has set its own. */
enum ff_signal_state { FF_SIGNAL_KEPT, FF_SIGNAL_RESTORED, FF_SIGNAL_TAKEN };
enum ff_signal_state ff_capture_keep_signal(void);
/* Returns once no handler can touch the capture any more. The handler stays installed, since a
 * signal may still be on its way. */
void ff_capture_close(void);

#endif
