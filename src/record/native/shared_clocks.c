#include "record/native/shared_clocks.h"

#include "base/clock.h"
#include "record/access.h"

/* At lower rates a switch seldom sets the hardware's timer, and exits are noticed late. */
#define MAX_PERIOD (FF_SECOND / 400)
enum { MAX_EXITS_WHILE_SHARING = 4 };

static const struct perf_event_attr idle_event = {.type = PERF_TYPE_SOFTWARE,
                                                  .config = PERF_COUNT_SW_DUMMY,
                                                  .disabled = 1,
                                                  .exclude_kernel = 1,
                                                  .exclude_hv = 1};

/* Threads that were running before we attached cannot share. Time off the CPU is worked out from
 * each thread's own time on it. */
bool ff_clocks_are_shared(const struct ff_native *native)
{
    return native->recording->launch && native->period <= MAX_PERIOD &&
           !ff_native_wants_off_cpu(native);
}

/* The kernel never swaps an inherited event whose samples would hold its thread's own count. */
int ff_keep_clocks_apart(pid_t tid)
{
    struct perf_event_attr attr = idle_event;
    attr.inherit = 1;
    attr.sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID;
    return ff_perf_event_open(&attr, tid, -1, 0);
}

void ff_shared_clocks_note_birth(struct ff_task *starter, struct ff_task *born)
{
    born->starter = starter->tid;
    if (starter->apart_fd < 0)
        born->shares_clocks = starter->shares_clocks = true;
}

/* Only threads with the very same events swap them, so one that is not inherited prevents it. Those
 * that the thread starts can still share with their own. */
struct ff_task *ff_shared_clocks_note_exit(struct ff_tasks *tasks, const struct ff_task *ended)
{
    struct ff_task *starter = ended->starter ? ff_task_find(tasks, ended->starter) : NULL;
    if (!starter || starter->gone || ++starter->exits_of_started != MAX_EXITS_WHILE_SHARING)
        return NULL;
    starter->apart_fd = ff_perf_event_open(&idle_event, starter->tid, -1, 0);
    return starter->apart_fd >= 0 ? starter : NULL;
}
