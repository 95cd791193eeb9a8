#include "filters/read/perf_command.h"

#include "profile/origin.h"

/* The options of `perf record` that choose other processes, and those that take a value. */
#define TARGET_LETTERS "apCGtu"
#define TARGET_NAMES "all-cpus pid cpu cgroup tid uid"
#define VALUE_LETTERS "cCDeFGjkmoprtu"
#define VALUE_NAMES                                                                                \
    "affinity branch-filter call-graph clockid control count delay event filter freq max-size "    \
    "mmap-flush mmap-pages num-thread-synthesize output proc-map-timeout realtime "                \
    "switch-max-files switch-output-event synth vmlinux"
/* These take a value only in the same word. */
#define OPTIONAL_LETTERS "ISz"

static bool is_among(struct ff_span name, const char *names)
{
    for (struct ff_span rest = ff_span_of(names); rest.len;)
        if (ff_span_equal(ff_span_split(&rest, ' '), name))
            return true;
    return false;
}

/* Removes the option's value from `rest`, if it is there. Returns whether it chooses a target. */
static bool skip_option(struct ff_span option, struct ff_span *rest)
{
    if (ff_span_eat(&option, "--")) {
        if (is_among(option, VALUE_NAMES))
            ff_span_word(rest);
        return is_among(ff_span_split(&option, '='), TARGET_NAMES);
    }
    for (size_t i = 1; i < option.len && !strchr(OPTIONAL_LETTERS, option.ptr[i]); i++) {
        if (strchr(TARGET_LETTERS, option.ptr[i]))
            return true;
        if (!strchr(VALUE_LETTERS, option.ptr[i]))
            continue;
        if (i + 1 == option.len)
            ff_span_word(rest);
        break;
    }
    return false;
}

static struct ff_span workload_of(struct ff_span rest)
{
    while (rest.len && !ff_span_is(ff_span_word(&rest), "record"))
        ;
    while (ff_span_starts(rest = ff_span_trim_start(rest), "-")) {
        struct ff_span option = ff_span_word(&rest);
        if (ff_span_is(option, "--"))
            break;
        if (skip_option(option, &rest))
            return FF_SPAN("");
    }
    return ff_span_trim(rest);
}

void ff_set_perf_command(struct ff_profile *profile, struct ff_span line)
{
    struct ff_span workload = workload_of(line);
    ff_set_command(profile, workload.len ? workload : line, ' ');
}
