/* Says what is wrong with many stacks, and what fixes it. */
#include <sys/stat.h>

#include "base/clock.h"
#include "stacks/chains.h"
#include "stacks/state.h"
#include "symbols/code.h"
#include "symbols/debug/debuginfod.h"
#include "symbols/jitdump/jitdump.h"

enum { MAX_MODULES = 3 };

#define MEMORY_CURE "memory ran out while it was opened; raise `ulimit -v`"

struct adviser {
    const struct ff_stacks *stacks;
    const char *source;
    const struct ff_diag *diag;
    struct ff_buf text;
};

static bool is_notable(const struct adviser *adviser, uint64_t count)
{
    return ff_fault_is_notable(count, adviser->stacks->builder.counts.samples);
}

static void begin(struct adviser *adviser, uint64_t count)
{
    adviser->text.len = 0;
    ff_add_share_of_stacks(&adviser->text, adviser->source, count,
                           adviser->stacks->builder.counts.samples);
}

static void say(struct adviser *adviser, const char *ending)
{
    ff_warn(adviser->diag, "%s%s", ff_buf_string(&adviser->text), ending);
}

/* Code that no file lists is put down to the process's perf map, but Julia never writes one. */
static bool is_unlisted_julia(const struct ff_stacks_module *module)
{
    return module->type == FF_MODULE_JIT && module->language == FF_LANGUAGE_JULIA &&
           !module->is_jitdump && ff_binary_state(module->binary) == FF_BINARY_MISSING;
}

static const char *module_name(const struct ff_stacks_module *module)
{
    if (is_unlisted_julia(module))
        return "code that Julia compiled";
    return module->type == FF_MODULE_NOWHERE  ? "unmapped memory"
           : module->type == FF_MODULE_KERNEL ? "the kernel"
                                              : module->path.ptr;
}

static bool worse(const struct ff_stacks_module *a, const struct ff_stacks_module *b,
                  enum ff_stacks_fault fault)
{
    if (a->faults[fault] != b->faults[fault])
        return a->faults[fault] > b->faults[fault];
    int order = ff_span_compare(a->path, b->path);
    return order ? order < 0 : a->id < b->id;
}

/* The module with the most of a fault, of those that come after `after`; NULL if none has any. */
static const struct ff_stacks_module *worst(const struct adviser *adviser,
                                            enum ff_stacks_fault fault,
                                            const struct ff_stacks_module *after)
{
    const struct ff_stacks_module *found = NULL;
    for (size_t i = 0; i < adviser->stacks->modules.all.count; i++) {
        const struct ff_stacks_module *module = adviser->stacks->modules.all.items[i];
        if (module->faults[fault] && (!after || worse(after, module, fault)) &&
            (!found || worse(module, found, fault)))
            found = module;
    }
    return found;
}

static uint64_t total_of(const struct adviser *adviser, enum ff_stacks_fault fault)
{
    uint64_t total = 0;
    for (size_t i = 0; i < adviser->stacks->modules.all.count; i++)
        total += adviser->stacks->modules.all.items[i]->faults[fault];
    return total;
}

static const char *cure_for_walk(const struct ff_stacks_module *module, enum ff_stacks_fault fault,
                                 bool live)
{
    switch (fault) {
    case FF_FAULT_SHORT_COPY:
        return live ? "raise --stack-size; only --engine ptrace can copy more than 64k"
                    : FF_SHORT_COPY_CURE;
    case FF_FAULT_CUT:
        return "their outermost callers are missing";
    case FF_FAULT_AT_LIMIT:
        return FF_AT_LIMIT_CURE;
    case FF_FAULT_AT_BPF_LIMIT:
        return "`flamefold record -e offcpu` keeps their outermost callers";
    case FF_FAULT_NARROW:
        return live ? "record it with `perf record -g`, and draw perf.data"
                    : "build with -fno-omit-frame-pointer and follow frame pointers";
    case FF_FAULT_NO_CHAIN:
        return "record with `perf record -g` or `--call-graph dwarf`";
    default:
        break;
    }
    if (module->type == FF_MODULE_RUNTIME)
        return "the callers of some of its frames could not be found";
    if (module->type == FF_MODULE_JIT)
        return module->language == FF_LANGUAGE_JAVA ? FF_JAVA_POINTER_CURE : FF_JIT_POINTER_CURE;
    if (fault == FF_FAULT_NO_POINTER)
        return live ? "build with -fno-omit-frame-pointer, or unwind with DWARF"
                    : FF_NO_POINTER_CURE;
    if (module->binary && ff_binary_state(module->binary) == FF_BINARY_NO_MEMORY)
        return MEMORY_CURE;
    return !module->binary || ff_binary_machine(module->binary)
               ? "build with -fasynchronous-unwind-tables or -fno-omit-frame-pointer"
               : "unwinding needs the very file that ran: give a copy with --symfs";
}

static void advise_on_walks(struct adviser *adviser, enum ff_stacks_fault fault)
{
    static const char *const symptoms[] = {
        [FF_FAULT_SHORT_COPY] = (FF_SHORT_COPY_SYMPTOM ", and start at [truncated]"),
        [FF_FAULT_CUT] = "are too deep to hold, and start at [truncated]",
        [FF_FAULT_AT_LIMIT] = FF_AT_LIMIT_SYMPTOM,
        [FF_FAULT_AT_BPF_LIMIT] = "were cut at the 32 frames that `perf record --off-cpu` keeps",
        [FF_FAULT_NO_POINTER] = FF_NO_POINTER_SYMPTOM,
        [FF_FAULT_NO_RULE] = "are broken for lack of unwind tables",
        [FF_FAULT_NARROW] = "are of 32-bit programs, which are not unwound",
        [FF_FAULT_NO_CHAIN] = "have no callers, since call graphs were not recorded",
    };
    uint64_t total = total_of(adviser, fault);
    const struct ff_stacks_module *module = worst(adviser, fault, NULL);
    if (!module || !is_notable(adviser, total))
        return;
    begin(adviser, total);
    ff_buf_text(&adviser->text, symptoms[fault]);
    if (fault != FF_FAULT_NO_CHAIN)
        ff_add_faulty_module(&adviser->text, module_name(module), module->faults[fault], total);
    ff_buf_text(&adviser->text, "; ");
    say(adviser, cure_for_walk(module, fault, adviser->stacks->options.live));
}

/* It may append the start of the cure to `text`. */
static const char *cure_for_jit(const struct ff_stacks_module *module, struct ff_buf *text)
{
    switch (ff_binary_state(module->binary)) {
    case FF_BINARY_UNREADABLE:
        return ", which cannot be read, or is not a regular file of the process's user, root or "
               "you; check its owner and permissions, or trust it with --symfs /";
    case FF_BINARY_CHANGED:
        return ", which a later process has overwritten; record again";
    case FF_BINARY_NAMED:
        return module->is_jitdump
                   ? ", which does not list that code; if the runtime holds back what "
                     "it writes, record with `perf record -k mono`, and read perf.data "
                     "once it has exited"
                   : ", which does not list that JIT code; have the runtime write it again";
    default:
        break;
    }
    if (module->is_jitdump)
        return ", which was not found; give the directory that holds a copy with --symfs";
    const char *cure = ff_languages[module->language].jit_cure;
    ff_buf_text(text, is_unlisted_julia(module) ? ", since it wrote no jitdump; "
                                                : ", which the JIT did not write; ");
    return cure ? cure : ff_languages[0].jit_cure;
}

static const char *cure_for_names(const struct ff_stacks_module *module)
{
    if (module->type == FF_MODULE_RUNTIME)
        return ", whose frames had changed or could not be read; they are marked as unknown";
    if (!module->binary)
        return "; the records of its mapping may have been lost";
    enum ff_binary_state state = ff_binary_state(module->binary);
    if (module->type == FF_MODULE_KERNEL)
        return state == FF_BINARY_CHANGED
                   ? ", which is not known to be the one running here; give its /proc/kallsyms "
                     "with --kallsyms"
                   : "; run as root, lower the sysctl kernel.kptr_restrict, or give --kallsyms";
    if (state == FF_BINARY_CHANGED && !module->has_id)
        return ff_span_is(module->path, "[vdso]")
                   ? ", which is a part of a kernel that is not known to be the one running here"
                   : ", which was overwritten before it could be read";
    switch (state) {
    case FF_BINARY_MISSING:
        return ", which was not found; give the directory that holds a copy with --symfs";
    case FF_BINARY_CHANGED:
        return ", which has changed since (its build id differs); record again, or give the "
               "directory that holds the old file with --symfs";
    case FF_BINARY_UNREADABLE:
        return ", which cannot be read as an ELF file; check its permissions, or use --symfs";
    case FF_BINARY_NO_MEMORY:
        return ": " MEMORY_CURE;
    case FF_BINARY_STRIPPED:
        return ", which is stripped; install its debug package (-dbg, -dbgsym or -debuginfo), or "
               "use --debug-dir or --debuginfod";
    default:
        return ", whose symbols do not cover that code; --addrs shows where it is";
    }
}

static void advise_on_names(struct adviser *adviser)
{
    bool many = is_notable(adviser, total_of(adviser, FF_FAULT_UNNAMED));
    const struct ff_stacks_module *module = NULL;
    for (size_t rank = 0; rank < MAX_MODULES; rank++) {
        module = worst(adviser, FF_FAULT_UNNAMED, module);
        if (!module)
            break;
        uint64_t count = module->faults[FF_FAULT_UNNAMED];
        /* However few its samples, the user may not know that the file was replaced. */
        bool changed = module->binary && ff_binary_state(module->binary) == FF_BINARY_CHANGED;
        if (changed || is_notable(adviser, count) || (many && !rank)) {
            begin(adviser, count);
            ff_buf_printf(&adviser->text, "%s names in %s", count == 1 ? "lacks" : "lack",
                          module_name(module));
            say(adviser, module->type == FF_MODULE_JIT ? cure_for_jit(module, &adviser->text)
                                                       : cure_for_names(module));
        }
    }
}

static void advise_on_languages(struct adviser *adviser)
{
    const uint64_t *walks = adviser->stacks->walker.walks;
    uint64_t all = 0;
    for (size_t row = 0; row < FF_LANGUAGE_COUNT; row++)
        all += walks[row];
    for (size_t row = 0; row < FF_LANGUAGE_COUNT; row++) {
        const struct ff_language *language = &ff_languages[row];
        if (language->profiler && ff_fault_is_notable(walks[row], all))
            ff_warn(
                adviser->diag,
                "%s%s%s functions cannot be read, so its stacks show only the interpreter's own "
                "code; profile it with %s, whose output flamefold reads",
                adviser->source ? adviser->source : "", adviser->source ? ": " : "", language->name,
                language->profiler);
    }
}

static void advise_on_jitdumps(struct adviser *adviser)
{
    for (size_t i = 0; i < adviser->stacks->modules.all.count; i++) {
        const struct ff_stacks_module *module = adviser->stacks->modules.all.items[i];
        if (module->is_jitdump && module->listed && ff_jitdump_has_guessed(module->binary)) {
            ff_warn(adviser->diag,
                    "the times in %s cannot be compared with the samples', so reused addresses are "
                    "named after their last code; record with `perf record -k mono`",
                    module->path.ptr);
            return;
        }
    }
}

/* How long before `time` the module's file was written, in nanoseconds. False if it is not there.
 */
static bool age_of(const struct ff_stacks_module *module, struct timespec time, double *age)
{
    struct stat file;
    if (module->type != FF_MODULE_FILE || !module->used || module->path.ptr[0] != '/' ||
        stat(module->path.ptr, &file) != 0)
        return false;
    *age = ((double)time.tv_sec - (double)file.st_mtim.tv_sec) * FF_SECOND +
           (double)(time.tv_nsec - file.st_mtim.tv_nsec);
    return true;
}

void ff_stacks_doubt_newer_files(const struct ff_stacks *stacks, struct timespec recorded,
                                 const char *source, const struct ff_diag *diag)
{
    size_t named = 0;
    for (size_t i = 0; !stacks->options.symbols.symfs && i < stacks->modules.all.count; i++) {
        const struct ff_stacks_module *module = stacks->modules.all.items[i];
        double age;
        if (!age_of(module, recorded, &age))
            continue;
        /* perf notes one build id for each path, when it ends. */
        double written = (double)stacks->last_time - age;
        if (age < 0 && !module->has_id && named++ < MAX_MODULES)
            ff_warn(diag,
                    "%s: %s is newer than the recording, which has no build id for it; if it was "
                    "rebuilt, its names are wrong: record again, or give the directory that holds "
                    "the old file with --symfs",
                    source, module->path.ptr);
        else if ((double)module->first_mapped < written && written < (double)module->last_mapped &&
                 named++ < MAX_MODULES)
            ff_warn(diag,
                    "%s: %s seems to have been replaced during the recording, so its earlier runs "
                    "may have the last build's names; record with `perf record --buildid-mmap` or "
                    "`flamefold record`",
                    source, module->path.ptr);
    }
}

void ff_stacks_advise(struct ff_stacks *stacks, const char *source, const struct ff_diag *diag)
{
    struct adviser adviser = {.stacks = stacks, .source = source, .diag = diag};
    ff_stacks_relay_wait(stacks);
    for (unsigned fault = FF_FAULT_NONE + 1; fault < FF_FAULT_UNNAMED; fault++)
        advise_on_walks(&adviser, fault);
    advise_on_names(&adviser);
    advise_on_languages(&adviser);
    advise_on_jitdumps(&adviser);
    if (stacks->throttles)
        ff_warn(diag,
                "%s%sthe kernel throttled sampling %ju time%s, so busy code has fewer samples than "
                "it should; lower -F, or raise -c or kernel.perf_event_max_sample_rate",
                source ? source : "", source ? ": " : "", (uintmax_t)stacks->throttles,
                ff_plural(stacks->throttles));
    struct ff_error *failure = &stacks->walker.runtimes.failure;
    if (failure->kind)
        ff_warn(diag, "%s", ff_error_text(failure).text);
    *failure = (struct ff_error){0};
    const char *obstacle = stacks->options.symbols.debuginfod ? ff_debuginfod_obstacle() : NULL;
    if (obstacle)
        ff_warn(diag, "--debuginfod downloaded nothing: %s", obstacle);
    ff_buf_free(&adviser.text);
}
