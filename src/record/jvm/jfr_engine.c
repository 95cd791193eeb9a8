/* Drives the JVM's own Flight Recorder. */
#include <stdio.h>

#include "base/clock.h"
#include "record/event_names.h"
#include "record/jvm/choice.h"
#include "record/jvm/engine.h"

#define STACK_DEPTH "stackdepth=2048"
/* It instruments some of the JDK's classes, and these JDKs then recompile everything. */
enum { FIRST_TO_DISCARD_CODE = 11, LAST_TO_DISCARD_CODE = 21 };

#define WITH_STACK "<setting name=\"stackTrace\">true</setting>"
#define LONGER_THAN(time) WITH_STACK "<setting name=\"threshold\">" time "</setting>"

/* Nothing else is turned on: the stock settings also record the environment, and the command lines
 * of other processes. jdk.ObjectAllocationSample would be cheaper than the TLAB events, but its
 * first weight on each thread holds all that was allocated before the recording. */
static const struct {
    const char *name, *needed_by, *settings;
} events[] = {
    {"ExecutionSample", "cpu wall", NULL},
    {"ObjectAllocationInNewTLAB", "alloc", WITH_STACK},
    {"ObjectAllocationOutsideTLAB", "alloc", WITH_STACK},
    {"JavaMonitorEnter", "lock offcpu wall", LONGER_THAN("100 us")},
    {"ThreadPark", "lock offcpu wall", LONGER_THAN("100 us")},
    {"JavaMonitorWait", "offcpu wall", LONGER_THAN("100 us")},
    {"ThreadSleep", "offcpu wall", LONGER_THAN("100 us")},
    {"SocketRead", "offcpu wall", LONGER_THAN("1 ms")},
    {"SocketWrite", "offcpu wall", LONGER_THAN("1 ms")},
    {"FileRead", "offcpu wall", LONGER_THAN("1 ms")},
    {"FileWrite", "offcpu wall", LONGER_THAN("1 ms")},
    {"FileForce", "offcpu wall", LONGER_THAN("1 ms")},
};

static bool is_needed(const struct ff_recording *recording, const char *needed_by)
{
    for (size_t i = 0; i < recording->event_count; i++)
        for (struct ff_span rest = ff_span_of(needed_by); rest.len;)
            if (ff_span_is(ff_span_word(&rest), recording->events[i]))
                return true;
    return false;
}

/* Settings on the command line would need JDK 17. */
static bool write_settings(struct ff_jvm_engine *engine, struct ff_error *err)
{
    struct ff_buf text = {0};
    ff_buf_text(&text, "<?xml version=\"1.0\"?>\n<configuration version=\"2.0\">\n");
    for (size_t i = 0; i < FF_COUNT(events); i++) {
        if (!is_needed(engine->recording, events[i].needed_by))
            continue;
        ff_buf_printf(&text, "<event name=\"jdk.%s\"><setting name=\"enabled\">true</setting>",
                      events[i].name);
        if (events[i].settings)
            ff_buf_text(&text, events[i].settings);
        else
            ff_buf_printf(&text, "<setting name=\"period\">%d ms</setting>",
                          (int)(engine->sampling.cpu_period / FF_MILLISECOND));
        ff_buf_text(&text, "</event>\n");
    }
    ff_buf_text(&text, "</configuration>\n");
    bool ok = text.failed ? ff_fail_memory(err)
                          : ff_jvm_scratch_write(&engine->scratch, &engine->jvm, "events.jfc",
                                                 ff_buf_view(&text), err);
    ff_buf_free(&text);
    return ok;
}

struct parameters {
    char text[256];
};

static struct parameters parameters_of(const struct ff_jvm_engine *engine, const char *prefix,
                                       unsigned part, char gap)
{
    struct parameters out;
    const char *name = engine->scratch.name;
    snprintf(out.text, sizeof out.text,
             "%sname=%s-%u%csettings=/tmp/%s/events.jfc%cfilename=/tmp/%s/%u.jfr%cduration=%ds"
             "%cdumponexit=true",
             prefix, name, part, gap, name, gap, name, part, gap, engine->lease, gap);
    return out;
}

static enum ff_fit fit(const struct ff_recording *recording, struct ff_error *why)
{
    enum ff_fit answer = ff_jvm_engine_fit(recording, why);
    /* A running JVM refuses by itself, but a command would fail to start. */
    if (answer == FF_FIT_NO || answer == FF_FIT_DENIED || !recording->launch ||
        !ff_jdk_release_of(recording).lacks_recorder)
        return answer;
    ff_fail(why, "this Java runtime lacks the module jdk.jfr");
    ff_way_out(why, "add it, or install async-profiler");
    return answer == FF_FIT_YES ? FF_FIT_DENIED : FF_FIT_NO;
}

static bool prepare_driver(struct ff_jvm_engine *engine, struct ff_error *err)
{
    struct ff_launch *launch = engine->recording->launch;
    int64_t *period = &engine->sampling.cpu_period;
    if (*period < FF_MILLISECOND)
        ff_note(engine->recording->diag, "Flight Recorder samples at most 1,000 times a second");
    if (engine->recording->options.period &&
        ff_recording_other_event(engine->recording, FF_TIME_EVENTS))
        ff_warn(engine->recording->diag,
                "-c has no effect on Flight Recorder, which picks its own samples");
    *period = FF_MAX((*period + FF_MILLISECOND / 2) / FF_MILLISECOND, 1) * FF_MILLISECOND;
    engine->sampling.clocks = &engine->clocks;
    if (!write_settings(engine, err))
        return false;
    long version = ff_jdk_release_of(engine->recording).version;
    if (!launch && version >= FIRST_TO_DISCARD_CODE && version <= LAST_TO_DISCARD_CODE)
        ff_warn(engine->recording->diag,
                "starting Flight Recorder for the first time makes JDK %ld discard its compiled "
                "code, so the JVM will be slow while it warms up again",
                version);
    if (!launch)
        return true;
    /* It would announce the recording on standard output. Older JVMs reject this option. */
    if (version >= 17 && !ff_jvm_add_option(launch, "-Xlog:jfr+startup=off", err))
        return false;
    return ff_jvm_add_option(launch, "-XX:FlightRecorderOptions=" STACK_DEPTH, err) &&
           ff_jvm_add_option(launch,
                             parameters_of(engine, "-XX:StartFlightRecording=", 1, ',').text, err);
}

static bool said(struct ff_jvm_engine *engine, const char *success, struct ff_error *err)
{
    struct ff_span reply = ff_span_trim(ff_buf_view(&engine->reply));
    if (ff_span_has(reply, success))
        return true;
    struct ff_span line = ff_span_split(&reply, '\n');
    return ff_fail(err, "JVM %d answered: %.*s", engine->jvm.pid, FF_SHOW(line));
}

static bool begin(struct ff_jvm_engine *engine, unsigned part, struct ff_error *err)
{
    /* This has an effect only before the JVM's first recording. */
    if (part == 1 &&
        !ff_jvm_command(&engine->jvm, &engine->reply, err, "JFR.configure " STACK_DEPTH) &&
        !engine->reply.len)
        return false;
    if (ff_jvm_command(&engine->jvm, &engine->reply, err, "%s",
                       parameters_of(engine, "JFR.start ", part, ' ').text) &&
        said(engine, "Started recording", err))
        return true;
    ff_error_prefix(err, "cannot start Flight Recorder (--engine perf works without it)");
    return false;
}

static bool end(struct ff_jvm_engine *engine, unsigned part, struct ff_error *err)
{
    return ff_jvm_command(&engine->jvm, &engine->reply, err, "JFR.stop name=%s-%u",
                          engine->scratch.name, part) &&
           said(engine, "Stopped recording", err);
}

const struct ff_jvm_driver ff_jfr_driver = {true, prepare_driver, begin, end};

static bool prepare(struct ff_recording *recording, struct ff_error *err)
{
    return ff_jvm_engine_prepare(recording, &ff_jfr_driver, err);
}

const struct ff_engine ff_jfr_engine = {
    .name = "jfr",
    .summary = "a JVM's own Flight Recorder",
    .fit = fit,
    .prepare = prepare,
    FF_JVM_ENGINE_STEPS,
};
