#include "symbols/options.h"

#define AT(field) offsetof(struct ff_symbol_options, field)

static const struct ff_option options[] = {
    {"no-inline", 0, FF_OPTION_FLAG, AT(no_inline), NULL, "leave out inlined frames"},
    {"no-demangle", 0, FF_OPTION_FLAG, AT(no_demangle), NULL, "keep C++ and Rust names mangled"},
    {"symfs", 0, FF_OPTION_PATH, AT(symfs), "DIR", "look for binaries under this directory"},
    {"debug-dir", 0, FF_OPTION_PATHS, AT(debug_dirs), "DIR",
     "look for debug files here, as well as in /usr/lib/debug"},
    {"buildid-dir", 0, FF_OPTION_PATH, AT(build_id_dir), "DIR",
     "perf's build-id cache (default: ~/.debug)"},
    {"kallsyms", 0, FF_OPTION_PATH, AT(kallsyms), "FILE",
     "a copy of the recorded machine's /proc/kallsyms"},
    {"debuginfod", 0, FF_OPTION_FLAG, AT(debuginfod), NULL,
     "download missing debug files from $DEBUGINFOD_URLS"},
};

const struct ff_option_group ff_symbol_option_group = {"Symbols (perf.data, pprof and record)",
                                                       options, FF_COUNT(options)};
