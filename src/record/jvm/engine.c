#include "record/jvm/engine.h"

#include <endian.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "record/jvm/choice.h"

#define PART_LENGTH (60 * FF_SECOND)
#define LEASE_MARGIN (60 * FF_SECOND)
#define LOOK_INTERVAL (50 * FF_MILLISECOND)
#define EXIT_PATIENCE (10 * FF_SECOND)
enum { DEFAULT_HERTZ = 100, DEFAULT_WALL_HERTZ = 50, LOOK_COST_FACTOR = 100 };
/* Time that was not sampled is mentioned from this much, and from this share, on. */
enum { NOTABLE_UNSAMPLED = 100 * FF_MILLISECOND, NOTABLE_PERCENT = 20 };
/* Offsets in the header of a JFR chunk. */
enum { JFR_CHUNK_SIZE = 8, JFR_CHUNK_START = 32, JFR_CHUNK_HEADER = 68 };

static bool is_asked_for(const struct ff_recording *recording)
{
    const char *name = recording->options.engine.name;
    return name && strcmp(name, "auto") != 0;
}

enum ff_fit ff_jvm_engine_fit(const struct ff_recording *recording, struct ff_error *why)
{
    const struct ff_launch *launch = recording->launch;
    const char *other = ff_recording_other_event(recording, "cpu|wall|offcpu|alloc|lock");
    if (launch ? !ff_launches_jvm(launch) : !recording->pid || !ff_is_jvm(recording->pid)) {
        ff_fail(why, "the target is not a HotSpot JVM that we may inspect");
        ff_way_out(why, "give -p PID of one, as its user or root, or `-- java ...`");
        return FF_FIT_NO;
    }
    if (other) {
        ff_fail(why, "it cannot record '%s'", other);
        ff_way_out(why, "it has cpu, wall, offcpu, alloc and lock");
        return FF_FIT_NO;
    }
    if (!is_asked_for(recording) && ff_jvm_suits_native_engine(recording, &(struct ff_error){0}))
        return FF_FIT_IF_ASKED;
    if (recording->options.engine.live) {
        ff_fail(why, "--live does not follow Java objects");
        ff_way_out(why, "leave it out");
        return FF_FIT_DENIED;
    }
    if (launch && ff_launch_has_jvm_option(launch, "-XX:+DisableAttachMechanism")) {
        ff_fail(why, "the command has -XX:+DisableAttachMechanism");
        ff_way_out(why, "leave it out");
        return FF_FIT_DENIED;
    }
    if (launch)
        return FF_FIT_YES;
    struct ff_jvm jvm;
    bool ok = ff_jvm_open(&jvm, recording->pid, why) && ff_jvm_state(&jvm, why) != FF_JVM_CLOSED &&
              (faccessat(jvm.tmp, ".", W_OK, AT_EACCESS) == 0 ||
               ff_fail(why, "the JVM's /tmp cannot be written") ||
               ff_way_out(why, "mount a tmpfs there"));
    ff_jvm_close(&jvm);
    return ok ? FF_FIT_YES : FF_FIT_DENIED;
}

bool ff_jvm_add_option(struct ff_launch *launch, const char *option, struct ff_error *err)
{
    return ff_launch_insert(launch, 1, option) || ff_fail_memory(err);
}

bool ff_jvm_describe_inlining(const struct ff_recording *recording, struct ff_error *err)
{
    struct ff_launch *launch = recording->launch;
    if (ff_launch_has_jvm_option(launch, "-XX:+DebugNonSafepoints") ||
        ff_launch_has_jvm_option(launch, "-XX:-DebugNonSafepoints"))
        return true;
    ff_note(recording->diag, "adding -XX:+DebugNonSafepoints, so that small inlined methods show; "
                             "it changes no compiled code");
    return ff_jvm_add_option(launch, "-XX:+DebugNonSafepoints", err) &&
           ff_jvm_add_option(launch, "-XX:+UnlockDiagnosticVMOptions", err);
}

static void set_part(struct ff_jvm_engine *engine, unsigned part)
{
    engine->now.part = part;
    engine->renew_at = ff_now(CLOCK_MONOTONIC) + PART_LENGTH;
    ff_jvm_scratch_tell(&engine->scratch, &engine->now, sizeof engine->now);
}

/* In the janitor. Flight Recorder's parts have our name on them, so it is safe to try those that
 * we may have been in the middle of. async-profiler might by then be somebody else's. */
static void abandon(void *news)
{
    struct ff_jvm_engine *engine = news;
    struct ff_jvm_news now = engine->now;
    struct ff_error ignored;
    engine->jvm.pid = now.pid;
    engine->jvm.inner_pid = now.inner_pid;
    if (now.pid && now.part)
        now.driver->end(engine, now.part, &ignored);
    if (now.pid && now.driver->built_in)
        now.driver->end(engine, now.part + 1, &ignored);
}

bool ff_jvm_engine_prepare(struct ff_recording *recording, const struct ff_jvm_driver *driver,
                           struct ff_error *err)
{
    struct ff_jvm_engine *engine = recording->state;
    const struct ff_record_options *options = &recording->options;
    int64_t length = options->duration ? FF_MIN(options->duration, PART_LENGTH) : PART_LENGTH;
    long hertz = options->frequency;
    struct ff_error why = {0};
    if (!is_asked_for(recording) && !ff_jvm_suits_native_engine(recording, &why) && why.kind)
        ff_note(recording->diag, "working inside the JVM, because %s", ff_error_text(&why).text);
    engine->recording = recording;
    engine->now.driver = driver;
    engine->sampling.coverage = &engine->coverage;
    engine->lease = (int)((length + LEASE_MARGIN) / FF_SECOND);
    engine->sampling.cpu_period = FF_SECOND / (hertz ? hertz : DEFAULT_HERTZ);
    engine->sampling.wall_period = FF_SECOND / (hertz ? hertz : DEFAULT_WALL_HERTZ);
    if (!ff_jvm_open(&engine->jvm, recording->launch ? getpid() : recording->pid, err) ||
        !ff_jvm_scratch_make(&engine->scratch, &engine->jvm, err) ||
        !ff_jvm_scratch_guard(&engine->scratch, &engine->jvm, &engine->now, sizeof engine->now,
                              abandon, err))
        return false;
    if (recording->launch && !ff_jvm_describe_inlining(recording, err))
        return false;
    return driver->prepare(engine, err);
}

static bool look(struct ff_jvm_engine *engine, struct ff_error *err)
{
    const struct ff_recording *recording = engine->recording;
    if (!engine->sampling.clocks || !ff_recording_other_event(recording, "alloc|lock"))
        return true;
    return ff_jvm_clocks_look(&engine->clocks, recording->pid) || ff_fail_memory(err);
}

/* The last look of a part. */
static bool look_closely(struct ff_jvm_engine *engine, struct ff_error *err)
{
    struct ff_buf *dump = &engine->sampling.dump;
    struct ff_error ignored;
    if (!engine->sampling.clocks ||
        !ff_recording_other_event(engine->recording, "cpu|alloc|lock") ||
        !ff_jvm_ask(&engine->jvm, (const char *const[4]){"threaddump"}, dump, &ignored))
        dump->len = 0;
    return look(engine, err);
}

static bool begin_first_part(struct ff_jvm_engine *engine, struct ff_error *err)
{
    set_part(engine, 0);
    if (engine->now.driver->begin(engine, 1, err))
        return true;
    if (engine->now.driver->built_in || is_asked_for(engine->recording))
        return false;
    ff_note(engine->recording->diag, "using the jfr engine instead, because %s",
            ff_error_text(err).text);
    engine->now.driver = &ff_jfr_driver;
    set_part(engine, 0);
    return ff_jfr_driver.prepare(engine, err) && ff_jfr_driver.begin(engine, 1, err);
}

bool ff_jvm_engine_start(struct ff_recording *recording, struct ff_error *err)
{
    struct ff_jvm_engine *engine = recording->state;
    struct ff_proc_status status;
    if (!ff_proc_status(recording->pid, &status))
        return ff_fail(err, "process %d has exited", recording->pid);
    engine->now.pid = engine->jvm.pid = recording->pid;
    engine->now.inner_pid = engine->jvm.inner_pid = status.inner_pid;
    engine->reachable = !recording->launch;
    if (!recording->launch && !begin_first_part(engine, err))
        return false;
    set_part(engine, 1);
    engine->sampling.since = ff_now(CLOCK_REALTIME);
    return look(engine, err);
}

struct file_name {
    char text[16];
};

static struct file_name file_of(unsigned part)
{
    struct file_name name;
    snprintf(name.text, sizeof name.text, "%u.jfr", part);
    return name;
}

/* -1 if the part has not begun. */
static off_t size_of(const struct ff_jvm_engine *engine, unsigned part)
{
    struct stat status;
    return fstatat(engine->scratch.directory, file_of(part).text, &status, AT_SYMLINK_NOFOLLOW) == 0
               ? status.st_size
               : -1;
}

/* A command's JVM makes the file of part 1 shortly before it begins it. */
static bool is_reachable(struct ff_jvm_engine *engine)
{
    struct ff_error ignored;
    if (engine->reachable || size_of(engine, 1) < 0)
        return engine->reachable;
    enum ff_jvm_state state = ff_jvm_state(&engine->jvm, &ignored);
    /* Do not wait if attaching is impossible: the next command reports the reason. */
    engine->reachable =
        state == FF_JVM_CLOSED ||
        (state == FF_JVM_READY && (!engine->now.driver->built_in || size_of(engine, 1) > 0 ||
                                   (ff_jvm_command(&engine->jvm, &engine->reply, &ignored,
                                                   "JFR.check name=%s-1", engine->scratch.name) &&
                                    ff_span_has(ff_buf_view(&engine->reply), "(running)"))));
    return engine->reachable;
}

static uint64_t header_field(struct ff_span jfr_chunk, size_t offset)
{
    uint64_t field;
    memcpy(&field, jfr_chunk.ptr + offset, sizeof field);
    return be64toh(field);
}

/* The complete JFR chunks of a file that the previous part did not already hold. */
static struct ff_span new_jfr_chunks(struct ff_jvm_engine *engine, struct ff_span file)
{
    const char *first = file.ptr;
    uint64_t known = engine->last_jfr_chunk;
    while (file.len >= JFR_CHUNK_HEADER) {
        uint64_t size = header_field(file, JFR_CHUNK_SIZE),
                 start = header_field(file, JFR_CHUNK_START);
        if (size < JFR_CHUNK_HEADER || size > file.len)
            break;
        file = ff_span_from(file, size);
        first = start == known ? file.ptr : first;
        engine->last_jfr_chunk = start;
    }
    return ff_span_between(first, file.ptr);
}

static bool collect(struct ff_jvm_engine *engine, unsigned part, struct ff_error *err)
{
    struct ff_buf file = {0};
    ff_jvm_scratch_read(&engine->scratch, &engine->jvm, file_of(part).text, &file);
    unlinkat(engine->scratch.directory, file_of(part).text, 0);
    struct ff_span jfr_chunks = new_jfr_chunks(engine, ff_buf_view(&file));
    if (!file.len || jfr_chunks.ptr + jfr_chunks.len != file.data + file.len)
        ff_warn(engine->recording->diag,
                "JVM %d did not write out its last samples, of up to a minute: it was killed, "
                "failed to start, or its /tmp is full",
                engine->jvm.pid);
    if (jfr_chunks.len)
        engine->sampling.since =
            FF_MAX(engine->sampling.since, (int64_t)header_field(jfr_chunks, JFR_CHUNK_START));
    bool ok =
        !jfr_chunks.len || ff_jvm_add_samples(engine->recording, jfr_chunks, engine->sampling, err);
    ff_buf_free(&file);
    return ok && (ff_jvm_clocks_forget(&engine->clocks) || ff_fail_memory(err));
}

/* A JVM that is shutting down refuses commands, and writes the part by itself. So has one whose
 * part ran out while we were suspended. */
static bool end_part(struct ff_jvm_engine *engine, unsigned part, struct ff_error *err)
{
    if (!ff_proc_is_running(engine->jvm.pid) || engine->now.driver->end(engine, part, err))
        return true;
    int64_t now = ff_now(CLOCK_MONOTONIC), deadline = now + EXIT_PATIENCE, changed = now;
    for (off_t size = -1; ff_proc_is_running(engine->jvm.pid); now = ff_now(CLOCK_MONOTONIC)) {
        off_t grown = size_of(engine, part);
        changed = grown == size ? changed : now;
        size = grown;
        if (size > 0 && now - changed > FF_SECOND)
            return true;
        if (now > deadline)
            return false;
        poll(NULL, 0, 10);
    }
    return true;
}

static bool next_part(struct ff_jvm_engine *engine, struct ff_error *err)
{
    const struct ff_jvm_driver *driver = engine->now.driver;
    unsigned part = engine->now.part;
    struct ff_error failure = {0};
    if (!part || !ff_proc_is_running(engine->jvm.pid) || !is_reachable(engine))
        return true;
    if (!driver->built_in && !end_part(engine, part, err))
        return false;
    bool begun = driver->begin(engine, part + 1, &failure);
    if (driver->built_in && !end_part(engine, part, err))
        return false;
    set_part(engine, begun ? part + 1 : 0);
    if (!look_closely(engine, err) || !collect(engine, part, err))
        return false;
    int64_t deadline = ff_now(CLOCK_MONOTONIC) + EXIT_PATIENCE;
    while (!begun && ff_proc_is_running(engine->jvm.pid) && ff_now(CLOCK_MONOTONIC) < deadline)
        poll(NULL, 0, 10);
    if (!begun && ff_proc_is_running(engine->jvm.pid))
        ff_warn(engine->recording->diag, "the recording ends early: %s",
                ff_error_text(&failure).text);
    engine->recording->ended |= !begun;
    return true;
}

bool ff_jvm_engine_poll(struct ff_recording *recording, int64_t *next, struct ff_error *err)
{
    struct ff_jvm_engine *engine = recording->state;
    int64_t now = ff_now(CLOCK_MONOTONIC), before = ff_now(CLOCK_THREAD_CPUTIME_ID);
    if (!look(engine, err))
        return false;
    int64_t cost = ff_now(CLOCK_THREAD_CPUTIME_ID) - before;
    if (engine->sampling.clocks)
        *next = now + FF_MAX(LOOK_INTERVAL, cost * LOOK_COST_FACTOR);
    return now < engine->renew_at || next_part(engine, err);
}

static void advise(const struct ff_jvm_engine *engine)
{
    struct ff_jvm_coverage coverage = engine->coverage;
    double all = coverage.sampled + coverage.unsampled;
    if (coverage.unsampled < NOTABLE_UNSAMPLED || coverage.unsampled * 100 < all * NOTABLE_PERCENT)
        return;
    ff_warn(engine->recording->diag,
            "%.0f%% of the CPU time is [not sampled]: Flight Recorder misses native code, "
            "intrinsics, the collector and the compilers; async-profiler sees them, and so does "
            "--engine perf on JDK 11 or later",
            100 * coverage.unsampled / all);
}

bool ff_jvm_engine_stop(struct ff_recording *recording, struct ff_error *err)
{
    struct ff_jvm_engine *engine = recording->state;
    unsigned part = engine->now.part;
    if (!part)
        return true;
    /* A command that is still starting would go on to record with nobody to end it. */
    int64_t deadline = ff_now(CLOCK_MONOTONIC) + engine->jvm.timeout;
    while (!is_reachable(engine) && !recording->launch->held &&
           ff_proc_is_running(recording->pid) && ff_now(CLOCK_MONOTONIC) < deadline)
        poll(NULL, 0, 50);
    if (recording->launch && recording->launch->held)
        return true;
    if (!look_closely(engine, err) || !end_part(engine, part, err))
        return false;
    set_part(engine, 0);
    if (!collect(engine, part, err))
        return false;
    advise(engine);
    return true;
}

bool ff_jvm_engine_flush(struct ff_recording *recording, struct ff_error *err)
{
    ff_jvm_add_columns(recording);
    return recording->stopped || next_part(recording->state, err);
}

void ff_jvm_engine_release(struct ff_recording *recording)
{
    struct ff_jvm_engine *engine = recording->state;
    if (!engine->recording)
        return;
    ff_jvm_scratch_remove(&engine->scratch, &engine->jvm);
    ff_jvm_close(&engine->jvm);
    ff_jvm_clocks_free(&engine->clocks);
    ff_buf_free(&engine->sampling.dump);
    ff_buf_free(&engine->reply);
    ff_buf_free(&engine->library);
}
