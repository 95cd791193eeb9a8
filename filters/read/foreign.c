#include "filters/read/foreign.h"

#include "filters/read/json/input.h"

/* Marks must lie this near the start. */
enum { MARK_LOOK = 4 << 10, MAX_MARKS = 3 };

/* What a format's marks are. All of them must be there. */
enum marks {
    MAGIC,      /* the first bytes of the input; '?' stands for a zero byte */
    FIRST_LINE, /* the start of the first line, then text anywhere in it */
    TITLE,      /* text anywhere in the first line */
    LINES,      /* each the start of some line */
    JSON_KEYS,
};

struct ff_foreign_format {
    const char *what, *way_out;
    enum marks kind;
    const char *marks[MAX_MARKS];
    bool no_profile;
};

#define PPROF_REPORT "a report that pprof printed", "give the profile that it was made from"
#define INSTRUMENTS                                                                                \
    "a call tree from Instruments with unknown columns", "export the trace with `xctrace export`"

/* The first row that fits names the format. Giving a format a reader removes its rows. */
static const struct ff_foreign_format formats[] = {
    {"a PNG picture", NULL, MAGIC, {"\x89PNG"}, true},
    {"a PDF document", NULL, MAGIC, {"%PDF"}, true},
    {"a program", "profile it with `flamefold record -- PROGRAM`", MAGIC, {"\177ELF"}, true},
    {"a zip archive", "unpack it first", MAGIC, {"PK\3\4"}, true},
    {"xz data", "pipe it through `xz -dc`", MAGIC, {"\3757zXZ"}, true},
    {"bzip2 data", "pipe it through `bzip2 -dc`", MAGIC, {"BZh"}, true},
    {"Prometheus metrics", NULL, LINES, {"# HELP ", "# TYPE "}, true},
    {"a Graphviz graph", NULL, FIRST_LINE, {"digraph ", "{"}, true},

    {"a gprof profile", NULL, MAGIC, {"gmon\1???"}, false},
    {"a simpleperf report",
     "give the perf.data that it was made from",
     MAGIC,
     {"SIMPLEPERF"},
     false},
    {"an Android method trace", NULL, MAGIC, {"*version\n"}, false},
    {"an Android method trace", NULL, MAGIC, {"SLOW\363?"}, false},
    {"Ruby Marshal data, such as a stackprof dump",
     "convert it with `stackprof --json`",
     MAGIC,
     {"\4\b{"},
     false},
    {"a Java heap dump", NULL, MAGIC, {"JAVA PROFILE 1.0"}, false},
    {"a Go execution trace",
     "make a profile of it with `go tool trace -pprof`",
     FIRST_LINE,
     {"go 1.", " trace"},
     false},

    {PPROF_REPORT, LINES, {"PeriodType: ", "Samples:"}, false},
    {PPROF_REPORT, LINES, {"Showing nodes accounting for "}, false},
    {PPROF_REPORT, LINES, {"-----------+-------------------"}, false},
    {PPROF_REPORT, TITLE, {": Total ", " of ", "%)"}, false},
    {"a report that perf printed",
     "give perf.data, or the output of `perf script`",
     LINES,
     {"# Samples: ", "# Event count (approx.): "},
     false},
    {"a Massif heap profile", NULL, LINES, {"time_unit: ", "snapshot="}, false},
    {"a gprof report", NULL, LINES, {"Flat profile:", "Each sample counts as "}, false},
    {"a GHC profiling report",
     "run the program with +RTS -pj",
     TITLE,
     {"Time and Allocation Profiling Report"},
     false},
    {"a Papyrus script profile", NULL, TITLE, {" log opened (PC"}, false},
    {"a Visual Studio call tree", NULL, FIRST_LINE, {"Level,Function Name,"}, false},
    {INSTRUMENTS, TITLE, {"\tSymbol Name"}, false},

    {"a profile of Cleopatra, the first Firefox Profiler",
     "open it in the Firefox Profiler and save it",
     JSON_KEYS,
     {"format", "meta", "profileJSON"},
     false},
    {"a DHAT heap profile", NULL, JSON_KEYS, {"dhatFileVersion"}, false},
    {"a V8 heap snapshot",
     "record with `node --heap-prof`",
     JSON_KEYS,
     {"snapshot", "node_fields"},
     false},
    {"a Pyroscope flame graph", "export it as pprof", JSON_KEYS, {"flamebearer"}, false},
    {"an OpenTelemetry profile", NULL, JSON_KEYS, {"resourceProfiles"}, false},
};

static bool starts_json(struct ff_span head)
{
    head = ff_span_trim_start(head);
    ff_span_eat(&head, "[");
    head = ff_span_trim_start(head);
    return ff_span_eat(&head, "{") && ff_span_starts(ff_span_trim_start(head), "\"");
}

static bool has_magic(struct ff_span head, struct ff_span magic)
{
    for (size_t i = 0; i < magic.len; i++)
        if (i == head.len || head.ptr[i] != (magic.ptr[i] == '?' ? '\0' : magic.ptr[i]))
            return false;
    return true;
}

static bool starts_some_line(struct ff_span head, const char *mark)
{
    while (head.len)
        if (ff_span_starts(ff_span_split(&head, '\n'), mark))
            return true;
    return false;
}

static bool has_mark(const struct ff_foreign_format *format, size_t index, struct ff_span head)
{
    const char *mark = format->marks[index];
    struct ff_span rest = ff_span_trim_start(head), first = ff_span_split(&rest, '\n');
    switch (format->kind) {
    case MAGIC:
        return has_magic(head, ff_span_of(mark));
    case FIRST_LINE:
        return index ? ff_span_has(first, mark) : ff_span_starts(first, mark);
    case TITLE:
        return ff_span_has(first, mark);
    case LINES:
        return starts_some_line(head, mark);
    default:
        return starts_json(head) && ff_json_has_key(head, mark);
    }
}

const struct ff_foreign_format *ff_foreign_format_of(struct ff_span head)
{
    head = ff_span_head(head, MARK_LOOK);
    for (const struct ff_foreign_format *row = formats; row < formats + FF_COUNT(formats); row++) {
        bool fits = true;
        for (size_t i = 0; fits && i < MAX_MARKS && row->marks[i]; i++)
            fits = has_mark(row, i, head);
        if (fits)
            return row;
    }
    return NULL;
}

static bool is_printable(char c)
{
    return (unsigned char)c >= 0x20 || c == '\t';
}

bool ff_is_binary(struct ff_span head)
{
    enum { MIN_CONTROLS = 4, BYTES_PER_CONTROL = 50 };
    /* A crash can leave zeros at the end of a text file. */
    while (head.len && !head.ptr[head.len - 1])
        head.len--;
    size_t controls = 0;
    for (size_t i = 0; i < head.len; i++)
        controls +=
            !is_printable(head.ptr[i]) && !ff_is_space(head.ptr[i]) && head.ptr[i] != '\033';
    return controls >= MIN_CONTROLS && controls * BYTES_PER_CONTROL > head.len;
}

bool ff_refuse_input(struct ff_span head, struct ff_error *err)
{
    const char *advice = "`flamefold formats` lists what is read, and --from overrides detection";
    const struct ff_foreign_format *format = ff_foreign_format_of(head);
    if (format && format->no_profile)
        return ff_fail(err, "not a profile: it looks like %s", format->what) ||
               ff_way_out(err, "%s", format->way_out ? format->way_out : "");
    if (format)
        return ff_fail(err, "no samples: it looks like %s, a format that is not read",
                       format->what) ||
               ff_way_out(err, "%s", format->way_out ? format->way_out : advice);
    if (head.len >= FF_MAX_LINE && ff_span_index(head, '\n') == FF_NOT_FOUND)
        return ff_fail(err, "line 1 is longer than the limit of %zu MiB", FF_MAX_LINE >> 20);
    head = ff_span_trim_start(head);
    struct ff_span rest = head, line = ff_span_head(ff_span_trim(ff_span_split(&rest, '\n')), 80);
    if (!ff_span_all(line, is_printable) || ff_is_binary(ff_span_head(head, MARK_LOOK)))
        ff_fail(err, "no samples: binary data of no known format");
    else if (starts_json(head))
        ff_fail(err, "no samples: JSON of no known format");
    else
        ff_fail(err, "no samples: text of no known format, starting \"%.*s\"", FF_SHOW(line));
    return ff_way_out(err, "%s", advice);
}
