#include "cli/record/record.h"

#include <sys/stat.h>

#include "pipeline/emit.h"
#include "record/side_by_side.h"

#define AT(field) offsetof(struct ff_record_settings, field)
#define ENGINE_AT(field) AT(record.engine.field)

enum { ALWAYS_ON_HERTZ = 99 };

static const struct ff_option options[] = {
    {"pid", 'p', FF_OPTION_COUNT, AT(record.pid), "PID",
     "record a running process, its threads and its children"},
    {"cgroup", 0, FF_OPTION_PATH, AT(record.cgroup), "PATH", "record a container or a service"},
    {"system-wide|all-cpus", 'a', FF_OPTION_FLAG, AT(record.all), NULL, "record every process"},
    {"event", 'e', FF_OPTION_TEXTS, AT(events), "NAME,...", "what to sample (default: cpu)"},
    {"duration", 'd', FF_OPTION_DURATION, AT(record.duration), "TIME", "stop after this long"},
    {"frequency|freq", 'F', FF_OPTION_COUNT, AT(record.frequency), "HZ",
     "samples a second (default: 999; --async: 499; Python, ptrace: 199; --loop: 99)"},
    {"period", 'c', FF_OPTION_COUNT, AT(record.period), "N",
     "for counted events, take a sample every N; for native alloc, every N bytes"},
    {"stack-size", 0, FF_OPTION_SIZE, AT(record.stack_size), "SIZE",
     "copy this much stack for each sample (default: up to 64k)"},
    FF_ENGINE_OPTION_ROWS(ENGINE_AT),
    {"loop", 0, FF_OPTION_DURATION, AT(record.interval), "TIME",
     "write a pprof chunk this often into the directory of -o"},
    {"keep", 0, FF_OPTION_TEXTS, AT(keep), "AGE|SIZE",
     "with --loop, delete the chunks beyond 24h, or beyond 2G"},
    {"exec", 0, FF_OPTION_TEXT, AT(exec), "COMMAND",
     "with --loop, run this on each chunk, with its path as the argument"},
};

static const struct ff_option_group group = {"Recording", options, FF_COUNT(options)};

/* The outputs that hold several events get them as they are. The others get them side by side. */
static bool emit(struct ff_profile *profile, const struct ff_plan *plan,
                 const struct ff_invocation *invocation)
{
    const struct ff_settings *settings = &invocation->settings;
    struct ff_plan parts[2] = {{.wants = plan->wants}, {.wants = plan->wants}};
    bool ok = true;
    for (size_t i = 0; ok && i < plan->targets.count; i++) {
        struct ff_target target = plan->targets.items[i];
        const struct ff_writer *writer = ff_writer_for(target.format, settings->output.view, false);
        bool single = !(ff_writer_wants(writer, settings) & FF_WANT_COLUMNS);
        ok = FF_PUSH(parts[single && profile->columns.count > 1].targets, target) ||
             ff_fail_memory(invocation->err);
    }
    size_t written = 0;
    ok = ok && ff_emit_counting(profile, &parts[0], settings, &written, invocation->diag,
                                invocation->err);
    if (parts[1].targets.count) {
        bool failed_before = !ok && invocation->err->kind != FF_ERROR_CLOSED_PIPE;
        struct ff_error why = {0};
        ff_put_side_by_side(profile);
        if (!ff_emit_counting(profile, &parts[1], settings, &written, invocation->diag, &why)) {
            if (!failed_before)
                ok = ff_fail_as(invocation->err, &why, NULL);
            else if (why.kind != FF_ERROR_CLOSED_PIPE)
                ff_warn(invocation->diag, "%s", ff_error_text(&why).text);
        }
    }
    if (!written)
        ff_record_rescue(profile, invocation->diag);
    else if (written < plan->targets.count)
        ff_note(invocation->diag, "wrote %zu of the %zu outputs", written, plan->targets.count);
    ff_plan_free(&parts[0]);
    ff_plan_free(&parts[1]);
    return ok;
}

static void summarize(const struct ff_record_run *run, const struct ff_plan *plan)
{
    struct ff_buf paths = {0};
    for (size_t i = 0; i < plan->targets.count; i++) {
        const char *path = plan->targets.items[i].path;
        ff_buf_printf(&paths, "%s%s", i ? ", " : "",
                      strcmp(path, "-") == 0 ? "to standard output" : path);
    }
    ff_record_run_summary(run, ff_buf_string(&paths));
    ff_buf_free(&paths);
}

/* Refuse an output path that would overwrite the program being recorded. */
static bool spares_program(const struct ff_plan *plan, const char *const *command,
                           struct ff_error *err)
{
    struct stat program, output;
    if (!command || !strchr(command[0], '/') || stat(command[0], &program) != 0)
        return true;
    for (size_t i = 0; i < plan->targets.count; i++) {
        const char *path = plan->targets.items[i].path;
        if (stat(path, &output) == 0 && output.st_dev == program.st_dev &&
            output.st_ino == program.st_ino)
            return ff_fail_usage(err, "-o %s would overwrite the program to be recorded", path);
    }
    return true;
}

static int record_once(struct ff_invocation *invocation)
{
    const struct ff_record_settings *own = invocation->own;
    const struct ff_settings *settings = &invocation->settings;
    if (own->keep.count || own->exec) {
        ff_fail_usage(invocation->err, "--keep and --exec need --loop");
        return FF_EXIT_FAILED;
    }
    struct ff_plan plan;
    bool is_svg = !settings->output.to || strcmp(settings->output.to, "svg") == 0;
    if (!ff_plan_outputs(&plan, settings, "svg", is_svg ? "flamegraph.svg" : "-", invocation->err))
        return FF_EXIT_FAILED;
    struct ff_record_run run = {0};
    struct ff_profile profile = {0};
    bool ok = spares_program(&plan, own->record.command, invocation->err) &&
              ff_record_run_start(&run, invocation, plan.wants) &&
              ff_record_run_until(&run, INT64_MAX) && ff_record_run_take(&run, &profile) &&
              emit(&profile, &plan, invocation);
    if (ok)
        summarize(&run, &plan);
    ff_profile_free(&profile);
    ff_plan_free(&plan);
    return ff_record_run_finish(&run, ok);
}

static int run_record(struct ff_invocation *invocation)
{
    struct ff_record_settings *own = invocation->own;
    const struct ff_read_options *read = &invocation->settings.read;
    struct ff_buf events = {0};
    for (size_t i = 0; i < own->events.count; i++)
        ff_buf_printf(&events, "%s%s", i ? "," : "", own->events.items[i]);
    own->record.events = own->events.count ? ff_buf_string(&events) : "cpu";
    own->record.command = invocation->arguments.count ? invocation->arguments.items : NULL;
    own->record.naming = (struct ff_stacks_options){.symbols = read->symbols,
                                                    .tid = read->tid,
                                                    .addrs = read->addrs,
                                                    .srcline = read->srcline,
                                                    .offsets = read->text.offsets,
                                                    .threads = read->threads};
    if (own->record.interval && !own->record.frequency)
        own->record.frequency = ALWAYS_ON_HERTZ;
    int status = own->record.interval ? ff_record_loop(invocation) : record_once(invocation);
    ff_buf_free(&events);
    return status;
}

const struct ff_command ff_record_command = {
    .name = "record",
    .summary = "sample a command or a running process",
    .usage = "[OPTION...] -- COMMAND [ARGUMENT...]\n"
             "[OPTION...] -p PID | --cgroup PATH | -a",
    .about = "Samples a program, with its threads and children, and draws flamegraph.svg unless -o "
             "names other outputs. It needs no frame pointers and no root. -d, Ctrl-C or the "
             "target's exit ends the recording, and a command's exit status is passed on. The "
             "events are cpu, wall and offcpu, which measure time; page-faults, major-faults, "
             "context-switches and cpu-migrations; hardware counters such as cycles, instructions, "
             "cache-misses and branch-misses; tracepoints such as syscalls:sys_enter_write; "
             "alloc, for allocated bytes; and lock, for a JVM. "
             "`flamefold doctor` says what this machine allows.",
    .examples = "flamefold record -- ./app --its-option\n"
                "flamefold record -p 1234 -d 30s -e wall -o app.svg -o app.pb.gz\n"
                "flamefold record -e cpu,offcpu -- make\n"
                "flamefold record -p 1234 --loop 1m --keep 24h -o profiles/",
    .arguments = FF_ARGUMENTS_COMMAND,
    .options = &group,
    .options_size = sizeof(struct ff_record_settings),
    .groups = FF_SHOW_GROUP(OUTPUT),
    .runs_long = true,
    .run = run_record,
};
