/* `flamefold doctor`: what can be recorded here, and what would allow the rest. */
#include <sys/utsname.h>
#include <unistd.h>

#include "base/escape.h"
#include "cli/command.h"
#include "cli/console.h"
#include "os/proc.h"
#include "record/access.h"
#include "record/engine.h"
#include "record/event_names.h"
#include "record/native/rings.h"

enum { WANTED_RING = 4 << 20 };

struct doctor_options {
    long pid;
};

static const struct ff_option options[] = {
    {"pid", 'p', FF_OPTION_COUNT, offsetof(struct doctor_options, pid), "PID",
     "ask about attaching to this process"},
};

static const struct ff_option_group group = {"Options", options, FF_COUNT(options)};

struct report {
    struct ff_buf text;
    bool color;
};

static void add_reason(struct report *report, const char *label, struct ff_span text)
{
    if (!text.len)
        return;
    ff_buf_printf(&report->text, "         %s ", label);
    ff_escape_plain(&report->text, text);
    ff_buf_byte(&report->text, '\n');
}

static bool verdict(struct report *report, bool works, const char *what, const struct ff_error *why)
{
    const char *word = works ? "yes" : "no ";
    if (report->color)
        ff_buf_printf(&report->text, "  \033[1;%dm%s\033[0m  %s\n", works ? 32 : 31, word, what);
    else
        ff_buf_printf(&report->text, "  %s  %s\n", word, what);
    if (!works) {
        add_reason(report, "why:", ff_span_of(why->cause));
        add_reason(report, "fix:", ff_span_of(why->way_out));
    }
    return works;
}

static bool has_counters(struct ff_error *why)
{
    struct perf_event_attr attr = {.type = PERF_TYPE_HARDWARE,
                                   .config = PERF_COUNT_HW_CPU_CYCLES,
                                   .sample_period = 1000000,
                                   .disabled = 1,
                                   .exclude_kernel = 1,
                                   .exclude_hv = 1};
    int fd = ff_perf_event_open(&attr, 0, -1, 0);
    if (fd >= 0)
        close(fd);
    return fd >= 0 || ff_fail(why, "the processor's counters are not available") ||
           ff_way_out(why, "in a virtual machine, turn on its virtual PMU");
}

static bool has_kernel_names(struct ff_error *why)
{
    struct ff_buf symbols = {0};
    uint64_t address = 0;
    ff_read_small_file(&symbols, "/proc/kallsyms");
    for (struct ff_span rest = ff_buf_view(&symbols); rest.len && !address;) {
        struct ff_span line = ff_span_split(&rest, '\n');
        ff_span_hex_to_u64(ff_span_word(&line), &address);
    }
    ff_buf_free(&symbols);
    return address || ff_fail(why, "/proc/kallsyms hides the kernel's addresses") ||
           ff_way_out(why, "use CAP_SYSLOG with kernel.kptr_restrict below 2, or run `sudo sysctl "
                           "kernel.kptr_restrict=0 kernel.perf_event_paranoid=1`");
}

static bool has_room(struct ff_error *why)
{
    struct ff_rings rings;
    bool ok = ff_rings_open(&rings, WANTED_RING, why);
    size_t size = rings.size, cpus = rings.all.count;
    ff_rings_close(&rings);
    size_t wanted = FF_MIN(WANTED_RING, FF_MAX_IN_ALL_RINGS / FF_MAX(cpus, 1) / 2);
    return ok &&
           (size >= wanted ||
            ff_fail(why, "only %zu KiB a CPU may be locked, so bursts can be lost", size >> 10) ||
            ff_way_out(
                why,
                "run `sudo sysctl kernel.perf_event_mlock_kb=4100`, or raise `ulimit -l` to %zu",
                cpus * (WANTED_RING >> 10)));
}

static void describe_machine(struct report *report, const struct ff_proc_status *target)
{
    struct utsname machine;
    struct ff_proc_status self;
    uname(&machine);
    ff_buf_printf(&report->text, "Linux %s on %s, as user %u%s\n\n", machine.release,
                  machine.machine, geteuid(),
                  ff_proc_status(getpid(), &self) && self.seccomp ? ", under a seccomp filter"
                                                                  : "");
    if (!target->pid) {
        ff_buf_text(&report->text, "Recording a command, or a process of your own:\n");
        return;
    }
    ff_buf_printf(&report->text, "Recording process %d (", target->pid);
    ff_escape_plain(&report->text, ff_span_of(target->name));
    ff_buf_text(&report->text, "):\n");
}

/* Returns whether any CPU profile can be had. */
static bool examine(struct report *report, pid_t pid)
{
    struct ff_error why = {0};
    bool perf = verdict(report, ff_may_use_perf(pid, FF_SCOPE_USER, &why),
                        "cpu and page-faults, with the perf engine", &why);
    bool ptrace = verdict(report, ff_may_ptrace(pid, &why), "cpu, with the ptrace engine", &why);
    verdict(report, (perf || ptrace) && ff_may_inspect(pid, &why), "wall and offcpu", &why);
    if (!pid && ptrace)
        verdict(report, ff_may_inspect_others(&why), "wall, offcpu and the ptrace engine with -p",
                &why);
    if (!perf)
        return ptrace;
    bool kernel = verdict(report, ff_may_use_perf(0, FF_SCOPE_KERNEL, &why),
                          "kernel stacks and context-switches", &why);
    verdict(report, kernel && ff_find_tracepoints(&why), "tracepoints", &why);
    if (kernel)
        verdict(report, has_kernel_names(&why), "names for kernel frames", &why);
    verdict(report, has_counters(&why), "hardware counters, such as cycles", &why);
    verdict(report, ff_may_use_perf(0, FF_SCOPE_CPU, &why), "--cgroup and -a", &why);
    verdict(report, has_room(&why), "sample buffers of the full size", &why);
    return true;
}

static void list_engines(struct report *report, pid_t pid)
{
    ff_buf_text(&report->text, "\nEngines, in order of preference (--engine picks one):\n");
    struct ff_recording recording = {
        .options = {.pid = pid}, .events = {"cpu"}, .event_count = 1, .pid = pid};
    for (size_t i = 0; i < ff_engine_count; i++) {
        const struct ff_engine *engine = ff_engines[i];
        ff_buf_printf(&report->text, "  %-16s%s\n", engine->name, engine->summary);
        struct ff_error why = {0};
        enum ff_fit fit = pid ? engine->fit(&recording, &why) : FF_FIT_YES;
        if (fit == FF_FIT_NO || fit == FF_FIT_DENIED)
            add_reason(report,
                       "         not for its CPU time:", ff_span_of(ff_error_text(&why).text));
    }
}

static int run_doctor(struct ff_invocation *invocation)
{
    long pid = ((const struct doctor_options *)invocation->own)->pid;
    struct ff_proc_status target = {0};
    if (invocation->arguments.count) {
        ff_fail_usage(invocation->err, "doctor takes no arguments");
        ff_way_out(invocation->err, "-p PID asks about a process");
        return FF_EXIT_FAILED;
    }
    if (pid && !ff_proc_status((pid_t)pid, &target)) {
        ff_fail(invocation->err, "there is no process %ld", pid);
        return FF_EXIT_FAILED;
    }
    struct report report = {.color = ff_wants_color(STDOUT_FILENO)};
    describe_machine(&report, &target);
    bool can_record = examine(&report, target.pid);
    list_engines(&report, target.pid);
    int status = ff_print(&report.text, invocation->err);
    return can_record ? status : FF_EXIT_FAILED;
}

const struct ff_command ff_doctor_command = {
    .name = "doctor",
    .summary = "say what can be recorded here, and how to allow the rest",
    .usage = "[-p PID]",
    .about = "Tries each way of sampling, and for those that are refused gives the cause and the "
             "change that would allow it. It changes nothing. The exit status is 1 if neither the "
             "perf engine nor the ptrace engine works.",
    .examples = "flamefold doctor\n"
                "flamefold doctor -p 1234",
    .options = &group,
    .options_size = sizeof(struct doctor_options),
    .run = run_doctor,
};
