/* What the kernel lets this process do. Each test changes nothing, and after a refusal `why` gives
 * the cause, and as its way out the change that would allow it. */
#ifndef FF_RECORD_ACCESS_H
#define FF_RECORD_ACCESS_H

#include <linux/perf_event.h>
#include <sys/types.h>

#include "base/error.h"

/* perf_event_open(), with close-on-exec. */
int ff_perf_event_open(const struct perf_event_attr *attr, pid_t pid, int cpu, unsigned long flags);

/* Raises the soft limit on open files to the hard one. A command forked before keeps its own. */
void ff_allow_many_files(void);

enum ff_perf_scope {
    FF_SCOPE_USER,   /* a process's time in user space */
    FF_SCOPE_KERNEL, /* its time and stacks in the kernel too */
    FF_SCOPE_CPU,    /* whatever runs on a CPU */
};

/* In each of these, a `pid` of 0 stands for a command that we would start. */
bool ff_may_use_perf(pid_t pid, enum ff_perf_scope scope, struct ff_error *why);
/* Reading where blocked threads are, and their stacks. */
bool ff_may_inspect(pid_t pid, struct ff_error *why);
bool ff_may_ptrace(pid_t pid, struct ff_error *why);
/* Whether Yama allows those two on a process of this user's that we did not start. */
bool ff_may_inspect_others(struct ff_error *why);

#endif
