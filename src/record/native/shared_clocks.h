/* Whether threads may hand their perf clocks to each other.
 *
 * When a CPU goes from a thread to one that it started, or to a sibling, the kernel can swap their
 * events and leave the timer running. Otherwise it stops one timer and starts another, which takes
 * 10 µs in a virtual machine, and costs a program with a thread pool more than its samples do.
 *
 * But the time towards the next sample then dies with a thread that exits. So a thread that keeps
 * starting others is set apart, and so is every thread where its own time must be exact. */
#ifndef FF_RECORD_NATIVE_SHARED_CLOCKS_H
#define FF_RECORD_NATIVE_SHARED_CLOCKS_H

#include "record/native/native.h"

/* Whether the recording starts with its clocks shared. */
bool ff_clocks_are_shared(const struct ff_native *native);
/* For as long as the descriptor is open, neither the thread nor any that descends from it shares.
 * -1, with errno set, on failure; EINVAL before Linux 6.12. */
int ff_keep_clocks_apart(pid_t tid);

/* Call it for each thread or process that `starter` starts. */
void ff_shared_clocks_note_birth(struct ff_task *starter, struct ff_task *born);
/* Returns the thread that started `ended` if this sets that one apart, and otherwise NULL. */
struct ff_task *ff_shared_clocks_note_exit(struct ff_tasks *tasks, const struct ff_task *ended);

#endif
