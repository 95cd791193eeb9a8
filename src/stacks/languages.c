#include "stacks/languages.h"

const struct ff_language ff_languages[] = {
    {"", "", "have it write a perf map or a jitdump", NULL},
    [FF_LANGUAGE_JAVA] = {"Java", "libjvm",
                          "use `flamefold record`, or run Java with -XX:+UnlockDiagnosticVMOptions "
                          "-XX:+DumpPerfMapAtExit",
                          NULL},
    {"Node", "node nodejs libnode", "run Node with --perf-basic-prof", NULL},
    {"Python", "python libpython", "run Python with -X perf", NULL},
    [FF_LANGUAGE_JULIA] = {"Julia", "julia libjulia",
                           "start Julia under `flamefold record`, or with ENABLE_JITPROFILING=1",
                           NULL},
    {".NET", "libcoreclr", "start .NET with DOTNET_PerfMapEnabled=1", NULL},
    {"Erlang", "beam", "start Erlang with +JPperf true", NULL},
    {"Ruby", "ruby libruby", NULL, "`rbspy record --format speedscope`"},
    {"PHP", "php php-fpm php-cgi libphp", NULL, "the Excimer extension's formatCollapsed()"},
    {"Perl", "perl libperl", NULL, "Devel::NYTProf's nytprofcalls"},
    {"LuaJIT", "luajit libluajit", NULL, "`luajit -jp=G`"},
    {"R", "libR", NULL, "the proffer package's record_pprof()"},
};

_Static_assert(FF_COUNT(ff_languages) == FF_LANGUAGE_COUNT, "correct FF_LANGUAGE_COUNT");

/* "libruby-3.1.so.3.1.2" gives "libruby", and "php-fpm8.2" gives "php-fpm". */
static struct ff_span stem_of(struct ff_span path)
{
    struct ff_span name = ff_span_basename(path);
    ff_span_eat_end(&name, " (deleted)");
    size_t len = 0;
    while (len < name.len && name.ptr[len] != '.' && !ff_is_digit(name.ptr[len]))
        len++;
    name.len = len;
    ff_span_eat_end(&name, "-");
    return name;
}

uint8_t ff_language_of(struct ff_span path)
{
    struct ff_span stem = stem_of(path);
    for (size_t row = 1; row < FF_LANGUAGE_COUNT; row++)
        for (struct ff_span files = ff_span_of(ff_languages[row].files); files.len;)
            if (ff_span_equal(ff_span_split(&files, ' '), stem))
                return (uint8_t)row;
    return 0;
}
