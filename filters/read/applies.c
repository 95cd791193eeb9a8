#include "filters/read/applies.h"

#define AT(field) offsetof(struct ff_read_options, field)
#define FROM_BINARIES "perf-data pprof gperftools pprof-text jemalloc v8-log firefox"
#define TRACERS "dtrace bpftrace bcc stap sample"

/* Every reading option that is not for all formats. The first three also depend on the input. */
enum { PID, TID, WEIGHT };

static const struct scope {
    const char *option;
    size_t offset;
    enum ff_option_type type;
    const char *formats;
} scopes[] = {
    [PID] = {"pid", AT(pid), FF_OPTION_FLAG, "perf perf-data bcc eu-stack"},
    [TID] = {"tid", AT(tid), FF_OPTION_FLAG, "perf perf-data gdb eu-stack jstack"},
    [WEIGHT] = {"weight", AT(weight), FF_OPTION_CHOICE, "jfr"},
    {"addrs", AT(addrs), FF_OPTION_FLAG, "perf " FROM_BINARIES},
    {"srcline", AT(srcline), FF_OPTION_FLAG, "perf perf-data"},
    {"offsets", AT(text.offsets), FF_OPTION_FLAG,
     "perf perf-data " TRACERS " pprof-text goroutines"},
    {"keep-arguments", AT(text.keep_arguments), FF_OPTION_FLAG,
     "perf " TRACERS " gdb eu-stack xctrace vtune callgrind instruments firefox"},
    {"state", AT(text.states), FF_OPTION_TEXTS, "jstack"},
    {"no-thread-names", AT(text.no_thread_names), FF_OPTION_FLAG, "jstack"},
    {"short-packages", AT(text.short_packages), FF_OPTION_FLAG, "jstack"},
    {"no-inline", AT(symbols.no_inline), FF_OPTION_FLAG, FROM_BINARIES},
    {"no-demangle", AT(symbols.no_demangle), FF_OPTION_FLAG, "perf " FROM_BINARIES},
    {"symfs", AT(symbols.symfs), FF_OPTION_PATH, FROM_BINARIES},
    {"debug-dir", AT(symbols.debug_dirs), FF_OPTION_PATHS, FROM_BINARIES},
    {"buildid-dir", AT(symbols.build_id_dir), FF_OPTION_PATH, FROM_BINARIES},
    {"kallsyms", AT(symbols.kallsyms), FF_OPTION_PATH, "perf-data"},
    {"debuginfod", AT(symbols.debuginfod), FF_OPTION_FLAG, FROM_BINARIES},
};
_Static_assert(FF_COUNT(scopes) <= 32, "each has a bit");

static bool is_given(const struct scope *scope, const struct ff_read_options *options)
{
    const void *field = (const char *)options + scope->offset;
    switch (scope->type) {
    case FF_OPTION_FLAG:
        return *(const bool *)field;
    case FF_OPTION_CHOICE:
        return *(const enum ff_weight *)field;
    case FF_OPTION_PATH:
        return *(const char *const *)field;
    default:
        return ((const ff_strings *)field)->count;
    }
}

static bool lists(const struct scope *scope, const char *format)
{
    for (struct ff_span rest = ff_span_of(scope->formats); rest.len;)
        if (ff_span_is(ff_span_word(&rest), format))
            return true;
    return false;
}

bool ff_reader_takes(const char *format, const char *option)
{
    for (size_t i = 0; i < FF_COUNT(scopes); i++)
        if (strcmp(scopes[i].option, option) == 0)
            return lists(&scopes[i], format);
    return true;
}

/* Whether the weights are what --weight asks for, or can be made so. */
static bool has_weight(const struct ff_profile *profile, enum ff_weight weight)
{
    for (ff_column_id id = 0; id < profile->columns.count; id++) {
        const char *unit = ff_column_unit(profile, id);
        if (weight == FF_WEIGHT_SAMPLES ? *unit || profile->columns.items[id].counted
                                        : *unit && strcmp(unit, "samples") != 0)
            return true;
    }
    return false;
}

static bool acted(size_t index, const struct ff_read *read)
{
    const struct scope *scope = &scopes[index];
    if (lists(scope, read->profile->format))
        return !read->idle_option || strcmp(read->idle_option, scope->option) != 0;
    if (index == WEIGHT)
        return has_weight(read->profile, read->options->weight);
    return index == PID ? read->named_by_pid : index == TID && read->named_by_tid;
}

void ff_note_option_use(struct ff_option_use *use, const struct ff_read *read)
{
    if (!read->profile->rows.count)
        return;
    for (size_t i = 0; i < FF_COUNT(scopes); i++)
        if (is_given(&scopes[i], read->options) && acted(i, read))
            use->applied |= 1U << i;
    const char *earlier = NULL;
    if (!atomic_compare_exchange_strong(&use->format, &earlier, read->profile->format) &&
        earlier != read->profile->format)
        use->format = "this";
}

void ff_warn_of_idle_options(struct ff_option_use *use, const struct ff_read_options *options,
                             const struct ff_diag *diag)
{
    static const char *const reasons[] = {
        [PID] = "no sample has a process id",
        [TID] = "no sample has a thread id",
        [WEIGHT] = "it has only one kind of weight",
    };
    const char *format = use->format;
    for (size_t i = 0; format && i < FF_COUNT(scopes); i++) {
        const struct scope *scope = &scopes[i];
        if (!is_given(scope, options) || (use->applied >> i & 1))
            continue;
        struct ff_buf why = {0};
        if (i < FF_COUNT(reasons)) {
            ff_buf_text(&why, reasons[i]);
        } else if (lists(scope, format)) {
            ff_buf_text(&why, "the input lacks what it would show");
        } else {
            for (struct ff_span rest = ff_span_of(scope->formats); rest.len;) {
                ff_buf_text(&why, why.len ? ", " : "it is for ");
                ff_buf_span(&why, ff_span_word(&rest));
            }
        }
        ff_warn(diag, "--%s does nothing for %s input: %s", scope->option, format,
                ff_buf_string(&why));
        ff_buf_free(&why);
    }
}
