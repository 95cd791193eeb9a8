/* The table of engines, and the choice among them. */
#include "arch/host.h"
#include "record/engine.h"
#include "record/event_names.h"

extern const struct ff_engine ff_async_profiler_engine, ff_jfr_engine, ff_malloc_engine,
    ff_perf_engine, ff_ptrace_engine, ff_inspector_engine;

const struct ff_engine *const ff_engines[] = {
    &ff_async_profiler_engine, &ff_jfr_engine,    &ff_malloc_engine,
    &ff_perf_engine,           &ff_ptrace_engine, &ff_inspector_engine,
};

const size_t ff_engine_count = FF_COUNT(ff_engines);

bool ff_recording_has_event(const struct ff_recording *recording, const char *name)
{
    for (size_t i = 0; i < recording->event_count; i++)
        if (strcmp(recording->events[i], name) == 0)
            return true;
    return false;
}

const char *ff_recording_other_event(const struct ff_recording *recording, const char *names)
{
    for (size_t i = 0; i < recording->event_count; i++) {
        bool listed = false;
        for (struct ff_span rest = ff_span_of(names); rest.len && !listed;)
            listed = ff_span_is(ff_span_split(&rest, '|'), recording->events[i]);
        if (!listed)
            return recording->events[i];
    }
    return NULL;
}

static const struct ff_engine *engine_named(const char *name, struct ff_error *err)
{
    for (size_t i = 0; i < ff_engine_count; i++)
        if (strcmp(ff_engines[i]->name, name) == 0)
            return ff_engines[i];
    struct ff_buf names = {0};
    for (size_t i = 0; i < ff_engine_count; i++)
        ff_buf_printf(&names, "%s%s", i ? ", " : "", ff_engines[i]->name);
    ff_fail_usage(err, "unknown engine '%s'", name);
    ff_way_out(err, "there are %s", ff_buf_string(&names));
    ff_buf_free(&names);
    return NULL;
}

static const struct ff_engine *first_that_fits(const struct ff_recording *recording,
                                               struct ff_error *err)
{
    const struct ff_engine *denied = NULL;
    struct ff_error denial = {0};
    for (size_t i = 0; i < ff_engine_count; i++) {
        const struct ff_engine *engine = ff_engines[i];
        struct ff_error why = {0};
        enum ff_fit fit = engine->fit(recording, &why);
        if (fit == FF_FIT_YES) {
            if (denied)
                ff_note(recording->diag,
                        "using the %s engine, because %s; `flamefold doctor` says more",
                        engine->name, denial.cause);
            else if (engine != &ff_perf_engine)
                ff_note(recording->diag, "using the %s engine", engine->name);
            return engine;
        }
        if (fit == FF_FIT_DENIED && !denied) {
            denied = engine;
            denial = why;
        }
        /* This engine supports the most events, so its error best explains an unknown event name.
         */
        if (engine == &ff_perf_engine)
            *err = why;
    }
    if (denied)
        *err = denial;
    return NULL;
}

const struct ff_engine *ff_choose_engine(const struct ff_recording *recording, struct ff_error *err)
{
    const char *name = recording->options.engine.name;
    if (!FF_HOST_SUPPORTED) {
        ff_fail(err, "recording needs an x86-64 or aarch64 processor");
        ff_way_out(err, "use `perf record -g`, and then `perf script | flamefold`");
        return NULL;
    }
    if (recording->options.period && !ff_recording_other_event(recording, FF_TIME_EVENTS))
        ff_warn(recording->diag,
                "-c has no effect on events of time; -F sets how often they are sampled");
    if (!name || strcmp(name, "auto") == 0)
        return first_that_fits(recording, err);
    const struct ff_engine *engine = engine_named(name, err);
    if (!engine)
        return NULL;
    enum ff_fit fit = engine->fit(recording, err);
    if (fit == FF_FIT_YES || fit == FF_FIT_IF_ASKED)
        return engine;
    ff_error_prefix(err, "--engine %s", name);
    return NULL;
}
