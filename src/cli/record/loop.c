/* `record --loop`: a pprof chunk for each interval. */
#include "base/clock.h"
#include "cli/record/record.h"
#include "pipeline/emit.h"
#include "record/loop/chunk_store.h"

#define MIN_INTERVAL (10 * FF_MILLISECOND)
#define MAX_INTERVAL (FF_SECOND * 3600 * 24 * 7)
enum { EXEC_POLL_MILLISECONDS = 20 };
/* --keep does not reach chunks that were saved elsewhere, so they must not fill that disk too. */
enum { MAX_RESCUES = 10 };

struct loop {
    struct ff_invocation *invocation;
    struct ff_record_run run;
    struct ff_plan plan;
    struct ff_chunk_store store;
    struct ff_exec_queue exec;
    uint64_t written, rescued, failed;
};

static bool check_options(struct loop *loop, struct ff_error *err)
{
    const struct ff_record_settings *own = loop->invocation->own;
    const struct ff_settings *settings = &loop->invocation->settings;
    const ff_strings *paths = &settings->output.paths;
    if (paths->count != 1 || !*paths->items[0] || strcmp(paths->items[0], "-") == 0)
        return ff_fail_usage(err, "--loop needs one directory for its chunks: -o DIR/");
    struct ff_span name = ff_span_of(paths->items[0]);
    if (ff_span_ends(name, ".svg") || ff_span_ends(name, ".gz") || ff_span_ends(name, ".html") ||
        (settings->output.to && strcmp(settings->output.to, "pprof") != 0))
        return ff_fail_usage(err, "--loop writes pprof chunks into a directory: give -o DIR/, and "
                                  "draw it with `flamefold render DIR`");
    if (own->record.interval < MIN_INTERVAL || own->record.interval > MAX_INTERVAL)
        return ff_fail_usage(err, "--loop must lie between 10ms and 7d");
    if (own->exec && !ff_span_trim(ff_span_of(own->exec)).len)
        return ff_fail_usage(err, "--exec needs a command");
    for (size_t i = 0; i < own->keep.count; i++)
        if (!ff_retention_add(&loop->store.retention, own->keep.items[i], err))
            return false;
    /* No path may look like an option to the command of --exec. */
    ff_buf_printf(&loop->store.directory, "%s%s%s", name.ptr[0] == '-' ? "./" : "", name.ptr,
                  ff_span_ends(name, "/") ? "" : "/");
    return !loop->store.directory.failed || ff_fail_memory(err);
}

static bool plan(struct loop *loop, struct ff_error *err)
{
    struct ff_settings settings = loop->invocation->settings;
    if (!ff_chunk_store_open(&loop->store, err))
        return false;
    const char *path = ff_chunk_store_path(&loop->store, 0, FF_SECOND);
    settings.output.paths = (ff_strings){&path, 1, 1};
    return ff_plan_outputs(&loop->plan, &settings, "pprof", path, err);
}

static bool write_chunk(struct loop *loop, struct ff_profile *profile, struct ff_error *err)
{
    const struct ff_invocation *invocation = loop->invocation;
    loop->plan.targets.items[0].path =
        ff_chunk_store_path(&loop->store, profile->timeline.start, profile->timeline.end);
    return ff_emit(profile, &loop->plan, &invocation->settings, invocation->diag, err);
}

/* A chunk that cannot be written is no reason to stop: there may be room for the next. */
static void save(struct loop *loop, struct ff_profile *profile)
{
    ff_chunk_store_label_host(&loop->store, profile);
    struct ff_error why;
    bool written = write_chunk(loop, profile, &why);
    if (!written) {
        ff_chunk_store_prune(&loop->store, &loop->exec);
        written =
            ff_chunk_store_make_directory(&loop->store, &why) && write_chunk(loop, profile, &why);
    }
    if (!written && loop->rescued < MAX_RESCUES &&
        ff_record_rescue(profile, loop->invocation->diag)) {
        ff_warn(loop->invocation->diag, "%s; recording goes on", ff_error_text(&why).text);
        loop->rescued++;
        return;
    }
    if (!written) {
        uint64_t count = profile->columns.items[profile->primary].count;
        ff_warn(loop->invocation->diag, "%s; its %lu sample%s lost, and recording goes on",
                ff_error_text(&why).text, (unsigned long)count, count == 1 ? " is" : "s are");
        loop->failed++;
        return;
    }
    loop->written++;
    ff_exec_add(&loop->exec, ff_buf_string(&loop->store.path));
    ff_exec_poll(&loop->exec);
    ff_chunk_store_prune(&loop->store, &loop->exec);
}

static bool record_until(struct loop *loop, int64_t deadline)
{
    for (int64_t until = 0; !loop->run.over && until < deadline; ff_exec_poll(&loop->exec)) {
        int64_t soon = ff_now(CLOCK_MONOTONIC) + EXEC_POLL_MILLISECONDS * FF_MILLISECOND;
        until = loop->exec.running ? FF_MIN(soon, deadline) : deadline;
        if (!ff_record_run_until(&loop->run, until))
            return false;
    }
    return true;
}

static bool record_chunks(struct loop *loop)
{
    int64_t interval = ((const struct ff_record_settings *)loop->invocation->own)->record.interval;
    while (!loop->run.over) {
        int64_t done = (ff_now(CLOCK_MONOTONIC) - loop->run.started) / interval;
        struct ff_profile profile = {0};
        bool ok = record_until(loop, loop->run.started + (done + 1) * interval) &&
                  ff_record_run_take(&loop->run, &profile);
        if (ok)
            save(loop, &profile);
        ff_profile_free(&profile);
        if (!ok)
            return false;
    }
    return true;
}

static bool conclude(struct loop *loop)
{
    while (loop->exec.running && !ff_record_run_signals(&loop->run, EXEC_POLL_MILLISECONDS))
        ff_exec_poll(&loop->exec);
    if (loop->exec.running)
        ff_warn(loop->invocation->diag, "--exec has not finished with the last %zu chunk%s",
                loop->exec.paths.count, ff_plural(loop->exec.paths.count));
    if (loop->exec.command)
        ff_chunk_store_prune(&loop->store, &loop->exec);
    const char *directory = ff_buf_string(&loop->store.directory);
    if (!loop->written)
        return ff_fail(loop->invocation->err, "no chunk could be written to %s", directory);
    struct ff_buf outputs = {0};
    ff_buf_printf(&outputs, "%lu chunk%s to %s", (unsigned long)loop->written,
                  ff_plural(loop->written), directory);
    if (loop->rescued)
        ff_buf_printf(&outputs, ", %lu elsewhere", (unsigned long)loop->rescued);
    if (loop->failed)
        ff_buf_printf(&outputs, " and lost %lu", (unsigned long)loop->failed);
    ff_record_run_summary(&loop->run, ff_buf_string(&outputs));
    ff_buf_free(&outputs);
    return true;
}

int ff_record_loop(struct ff_invocation *invocation)
{
    struct loop loop = {.invocation = invocation};
    loop.exec = (struct ff_exec_queue){
        .command = ((const struct ff_record_settings *)invocation->own)->exec,
        .mask = &loop.run.old_mask,
        .diag = invocation->diag};
    bool ok = check_options(&loop, invocation->err) && plan(&loop, invocation->err) &&
              ff_record_run_start(&loop.run, invocation, loop.plan.wants) && record_chunks(&loop) &&
              conclude(&loop);
    ff_exec_free(&loop.exec);
    ff_plan_free(&loop.plan);
    ff_chunk_store_free(&loop.store);
    return ff_record_run_finish(&loop.run, ok);
}
