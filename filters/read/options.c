#include "filters/read/options.h"

#define AT(field) offsetof(struct ff_read_options, field)

static const struct ff_option options[] = {
    {"from", 0, FF_OPTION_TEXT, AT(from), "FORMAT", "the input format, if detection fails"},
    {"event|event-filter", 'e', FF_OPTION_TEXT, AT(event), "NAME",
     "the event or value type to count"},
    {"weight", 0, FF_OPTION_CHOICE, AT(weight), "samples|period",
     "count samples, or what they stand for"},
    {"strict", 0, FF_OPTION_FLAG, AT(strict), NULL, "fail on an unreadable line"},
    {"allow-empty", 0, FF_OPTION_FLAG, AT(allow_empty), NULL, "accept input with no samples"},
    {"threads", 'j', FF_OPTION_COUNT, AT(threads), "N",
     "use this many threads (default: all cores)"},
    {"pid", 0, FF_OPTION_FLAG, AT(pid), NULL, "add the process id to the root frame"},
    {"tid", 0, FF_OPTION_FLAG, AT(tid), NULL, "add the process and thread ids to the root frame"},
    {"addrs", 0, FF_OPTION_FLAG, AT(addrs), NULL, "show the address of unnamed frames"},
    {"srcline", 0, FF_OPTION_FLAG, AT(srcline), NULL,
     "perf: add the lines of perf script -F+srcline to names"},
};

const struct ff_option_group ff_read_option_group = {"Input", options, FF_COUNT(options)};
