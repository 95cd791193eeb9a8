/* A thread cannot be stopped at a page fault or an allocation. For such events, this has CPython
 * call each function through a trampoline of its own, which it lists in a perf map. */
#include <stdio.h>

#include "os/process.h"
#include "record/event_names.h"
#include "record/perf_maps/leftovers.h"
#include "record/perf_maps/perf_maps.h"
#include "record/perf_maps/strangers.h"
#include "runtime/python/names.h"

#define VARIABLE "PYTHONPERFSUPPORT"
/* Python reads the variable as a number and ignores the option's value, so these spellings tell our
 * request from the user's. */
#define OUR_VALUE "01"
#define OUR_OPTION "perf=flamefold"

/* Versions are 100 * major + minor. */
enum { NOT_PYTHON = -1, UNKNOWN_VERSION = 0, FIRST_WITH_MAPS = 312 };

struct state {
    struct ff_leftovers *leftovers;
    bool said;
    struct ff_error danger; /* why the map was left off */
};

struct flags {
    bool ours, users, ignores_environment;
};

static int take_digits(struct ff_span *text)
{
    int number = 0;
    for (; text->len && ff_is_digit(text->ptr[0]) && number < 100; *text = ff_span_from(*text, 1))
        number = number * 10 + text->ptr[0] - '0';
    return number;
}

/* `text` starts like "3.12". */
static int parse_version(struct ff_span text)
{
    int major = take_digits(&text);
    return major && ff_span_eat(&text, ".") ? 100 * major + take_digits(&text) : UNKNOWN_VERSION;
}

static int version_by_name(const struct ff_program *program)
{
    struct ff_span version = ff_span_from(ff_program_name(program), strlen("python"));
    return ff_program_is_python(program) ? parse_version(version) : NOT_PYTHON;
}

/* A copy in a virtual environment has no version in its name, and uWSGI no "python" at all. */
static int version_of_process(const struct ff_program *program, pid_t pid)
{
    static const char *const signs[] = {"/libpython", "/lib/python"};
    int version = version_by_name(program);
    struct ff_buf maps = {0};
    if (version <= UNKNOWN_VERSION && ff_process_read_maps(pid, &maps))
        for (size_t i = 0; i < (version == NOT_PYTHON ? 1 : FF_COUNT(signs)); i++) {
            struct ff_span text = ff_buf_view(&maps);
            text = ff_span_from(text, ff_span_find(text, signs[i]));
            if (ff_span_eat(&text, signs[i]) && parse_version(text))
                version = parse_version(text);
        }
    ff_buf_free(&maps);
    return version;
}

/* `word` is a run of one-letter options, of which the last may take a value. False once the options
 * have ended. */
static bool note_options(struct flags *flags, struct ff_span word, struct ff_span *rest)
{
    for (size_t i = 0; i < word.len; i++) {
        char letter = word.ptr[i];
        if (letter == 'c' || letter == 'm')
            return false;
        flags->ignores_environment |= letter == 'E' || letter == 'I';
        if (letter != 'X' && letter != 'W')
            continue;
        struct ff_span value =
            i + 1 < word.len ? ff_span_from(word, i + 1) : ff_span_split(rest, 0);
        if (letter == 'X' && ff_span_is(value, OUR_OPTION))
            flags->ours = true;
        else if (letter == 'X')
            flags->users |= ff_span_is(ff_span_split(&value, '='), "perf");
        break;
    }
    return true;
}

static struct flags flags_of(const struct ff_program *program)
{
    struct flags flags = {0};
    struct ff_span rest = ff_program_arguments(program), word = ff_span_split(&rest, 0);
    while (version_by_name(program) != NOT_PYTHON && ff_span_eat(&word, "-") &&
           (ff_span_starts(word, "-") || note_options(&flags, word, &rest)))
        word = ff_span_split(&rest, 0);
    struct ff_span value = ff_program_getenv(program, VARIABLE);
    if (!flags.ignores_environment && ff_span_is(value, OUR_VALUE))
        flags.ours = true;
    else if (!flags.ignores_environment)
        flags.users |= value.len && !ff_span_is(value, "0");
    return flags;
}

/* Other runtimes write maps too, and inherit the variable. */
static unsigned judge(const struct ff_program *program, pid_t pid)
{
    if (version_of_process(program, pid) == NOT_PYTHON)
        return 0;
    struct flags flags = flags_of(program);
    return flags.users ? FF_LEFTOVER_USERS : flags.ours ? FF_LEFTOVER_MAP : 0;
}

static void announce(struct ff_recording *recording, const struct state *state, int version,
                     struct flags flags, pid_t pid)
{
    char name[40] = "Python";
    if (version)
        snprintf(name, sizeof name, "Python %d.%d", version / 100, version % 100);
    const char *event = ff_recording_other_event(recording, FF_TIME_EVENTS);
    if (flags.users || (!recording->launch && ff_process_has_map(pid)))
        ff_note(recording->diag, "%s: naming functions from its own perf map, which is kept", name);
    else if (!event)
        ff_note(
            recording->diag,
            "%s: reading its frames from outside, by stopping each running thread for an instant",
            name);
    else if (flags.ours && (!version || version >= FIRST_WITH_MAPS))
        ff_note(recording->diag,
                "%s: turned on its perf map, which %s needs for whole stacks; " VARIABLE
                "=0 leaves it off, if deep recursion fails",
                name, event);
    else if (state->danger.kind)
        ff_warn(recording->diag,
                "%s: left its perf map off, so %s will show only some Python functions: %s", name,
                event, ff_error_text(&state->danger).text);
    else
        ff_note(recording->diag,
                "%s: %s will show only the Python functions that each sample confirms; Python 3.12 "
                "or later with -X perf gives them all",
                name, event);
}

static bool prepare(struct ff_recording *recording, void *context, struct ff_error *err)
{
    struct state *state = context;
    struct ff_launch *launch = recording->launch;
    if (!launch || !ff_recording_other_event(recording, FF_TIME_EVENTS))
        return true;
    const char *value = ff_launch_getenv(launch, VARIABLE);
    bool is_free = (!value || !*value) && ff_perf_maps_are_safe(&state->danger);
    if (is_free && !ff_launch_setenv(launch, VARIABLE, OUR_VALUE))
        return ff_fail_memory(err);
    struct ff_program program = {0};
    int version = ff_program_of_command(&program, launch) ? version_by_name(&program) : NOT_PYTHON;
    struct flags flags = flags_of(&program);
    bool is_script =
        !ff_span_is(ff_span_of(ff_buf_string(&program.arguments)), launch->arguments.items[0]);
    ff_program_free(&program);
    if (is_free && flags.ignores_environment && !flags.users && !is_script &&
        version >= FIRST_WITH_MAPS) {
        if (!ff_launch_insert(launch, 1, "-X" OUR_OPTION))
            return ff_fail_memory(err);
        flags.ours = true;
    }
    /* If the name has no version, it is found later from the running process. */
    state->said = version > UNKNOWN_VERSION;
    if (state->said)
        announce(recording, state, version, flags, 0);
    if (is_free)
        state->leftovers = ff_leftovers_new(
            judge, version >= FIRST_WITH_MAPS && !flags.users ? FF_LEFTOVER_MAP : 0);
    return !is_free || state->leftovers || ff_fail_memory(err);
}

static void process(struct ff_recording *recording, void *context, pid_t pid)
{
    struct state *state = context;
    if (state->leftovers)
        ff_leftovers_process(state->leftovers, pid);
    struct ff_program program = {0};
    if (!state->said && recording->pid && ff_program_of_process(&program, pid)) {
        int version = version_of_process(&program, pid);
        state->said = version != NOT_PYTHON;
        if (state->said)
            announce(recording, state, version, flags_of(&program), pid);
    }
    ff_program_free(&program);
}

/* `symbol` is like "py::Router.match:/srv/app.py". */
static bool rename_jit(void *state, struct ff_span symbol, struct ff_buf *name, enum ff_kind *kind)
{
    (void)state;
    if (!ff_span_eat(&symbol, "py::"))
        return false;
    ff_buf_span(name, ff_span_split(&symbol, ':'));
    ff_python_add_file(name, symbol);
    *kind = FF_KIND_INTERPRETED;
    return true;
}

static void release(struct ff_recording *recording, void *context)
{
    (void)recording;
    ff_leftovers_free(((struct state *)context)->leftovers);
}

const struct ff_perf_map_runtime ff_python_perf_map = {
    .state_size = sizeof(struct state),
    .prepare = prepare,
    .process = process,
    .rename_jit = rename_jit,
    .release = release,
};
