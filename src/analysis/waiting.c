#include "analysis/waiting.h"

#include <strings.h>

#include "profile/kind.h"

static bool is_among(struct ff_span word, const char *words)
{
    for (struct ff_span rest = ff_span_of(words); rest.len;) {
        struct ff_span known = ff_span_split(&rest, ' ');
        if (known.len == word.len && strncasecmp(known.ptr, word.ptr, word.len) == 0)
            return true;
    }
    return false;
}

enum ff_waits ff_column_waits(const struct ff_profile *profile, ff_column_id column)
{
    if (column >= profile->columns.count)
        return FF_WAITS_NEVER;
    struct ff_span name = ff_string(profile, profile->columns.items[column].name);
    if (is_among(name, "offcpu off-cpu offcpu-time lock nativelock delay contentions "
                       "sched:sched_stat_sleep sched:sched_stat_wait sched:sched_stat_blocked "
                       "sched:sched_stat_iowait"))
        return FF_WAITS_ALWAYS;
    return is_among(name, "wall wall-time walltime") || ff_span_has(name, "offcpu")
               ? FF_WAITS_SOMETIMES
               : FF_WAITS_NEVER;
}

/* The kernel has hundreds of functions that block, but names them with few words. */
static bool kernel_function_blocks(struct ff_span name)
{
    while (name.len)
        if (is_among(ff_span_split(&name, '_'),
                     "wait waitid schedule sleep nanosleep msleep futex poll select pause accept "
                     "sigtimedwait sigsuspend semtimedop slowpath"))
            return true;
    return false;
}

/* Takes `Unsafe.park`, `__GI___poll` and `epoll_wait@plt` down to their last word or name. */
static struct ff_span bare_function(struct ff_span name)
{
    name = ff_span_head(name, FF_MIN(ff_span_index(name, '@'), ff_span_index(name, '(')));
    name = ff_span_trim_end(name);
    for (const char *mark = ".:`"; *mark; mark++)
        name = ff_span_from(name, ff_span_last_index(name, *mark) + 1);
    while (ff_span_eat(&name, "_") || ff_span_eat(&name, "GI_") || ff_span_eat(&name, "libc_"))
        ;
    return name;
}

static bool frame_blocks(const struct ff_profile *profile, ff_frame_id id)
{
    struct ff_span name = ff_frame_name(profile, id);
    enum ff_kind marked = ff_take_kind_suffix(&name);
    if (ff_span_is(name, "[waiting for CPU]"))
        return true;
    if ((marked ? marked : profile->frames.items[id].kind) == FF_KIND_KERNEL)
        return kernel_function_blocks(name) ||
               is_among(name, "pipe_read pipe_write anon_pipe_read anon_pipe_write n_tty_read "
                              "eventfd_read inotify_read unix_stream_read_generic "
                              "jbd2_log_wait_commit");
    return is_among(bare_function(name),
                    "accept accept4 clock_nanosleep epoll_pwait epoll_pwait2 epoll_wait epollWait "
                    "fdatasync fsync futex futex_wait futex_abstimed_wait_common "
                    "futex_abstimed_wait_common64 futex_abstimed_wait_cancelable64 gopark kevent "
                    "lll_lock_wait nanosleep park pause poll ppoll pselect pthread_cond_timedwait "
                    "pthread_cond_wait pthread_join read read0 recv recvfrom recvmsg select "
                    "sem_wait sigsuspend sigtimedwait sigwait sleep sleep0 socketRead0 "
                    "syscall_cancel_arch usleep wait wait0 wait4 waitid waitpid");
}

bool *ff_waiting_nodes(const struct ff_profile *profile, ff_column_id column)
{
    enum ff_waits waits = ff_column_waits(profile, column);
    bool *waiting = ff_zeroed(profile->nodes.count, sizeof *waiting);
    if (!waiting || waits != FF_WAITS_SOMETIMES)
        return waiting ? memset(waiting, waits == FF_WAITS_ALWAYS, profile->nodes.count) : NULL;
    bool apart = ff_span_has(ff_string(profile, profile->columns.items[column].name), "offcpu");
    uint32_t *verdicts = ff_unset_ids(profile->frames.count);
    for (size_t id = 1; verdicts && id < profile->nodes.count; id++) {
        const struct ff_node *node = &profile->nodes.items[id];
        uint32_t *verdict = &verdicts[node->frame];
        if (*verdict == FF_NONE)
            *verdict = apart ? ff_span_is(ff_frame_name(profile, node->frame), "[offcpu]")
                             : frame_blocks(profile, node->frame);
        waiting[id] = *verdict || (apart && waiting[node->parent]);
    }
    if (!verdicts) {
        free(waiting);
        return NULL;
    }
    free(verdicts);
    return waiting;
}
