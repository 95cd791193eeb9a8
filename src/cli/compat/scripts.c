/* What each drop-in script runs. mk/compat.mk lists the same names. */
#include "cli/compat/compat.h"
#include "cli/console.h"

#define SWITCH(flag, text)                                                                         \
    {                                                                                              \
        .name = (flag), .help = (text), .on = "--" flag                                            \
    }
#define VALUE(flag, what, text, first)                                                             \
    {                                                                                              \
        .name = (flag), .argument = (what), .help = (text), .on = "--" flag, .preset = (first)     \
    }

static const struct ff_script_flag drawing_flags[] = {
    VALUE("title", "TEXT", "the heading", NULL),
    VALUE("subtitle", "TEXT", "a line under the heading", NULL),
    VALUE("width", "PIXELS", "the width of the picture", "1200"),
    VALUE("height", "PIXELS", "the height of one frame", "16"),
    VALUE("minwidth", "PIXELS|P%", "leave out narrower frames", "0.1"),
    VALUE("fonttype", "FONT", "the font family", "Verdana"),
    VALUE("fontsize", "PIXELS", "the size of labels", "12"),
    VALUE("fontwidth", "N", "a character's width as a share of its size", NULL),
    VALUE("countname", "TEXT", "the unit of the counts", "samples"),
    VALUE("nametype", "TEXT", "what hover calls a name", "Function:"),
    VALUE("nameattr", "FILE", "links and SVG attributes by name", NULL),
    VALUE("total", "N", "the count that the full width stands for", NULL),
    VALUE("factor", "N", "multiply the counts shown", NULL),
    VALUE("colors", "PALETTE", "mem, io, wakeup, chain, java, js, perl or a hue", "hot"),
    VALUE("bgcolors", "COLOR", "yellow, blue, green, grey or #rrggbb", NULL),
    VALUE("notes", "TEXT", "a comment to keep in the file", NULL),
    VALUE("encoding", "NAME", "the encoding that the file declares", NULL),
    SWITCH("hash", "colour by name"),
    SWITCH("random", "pick other colours on each run"),
    SWITCH("cp", "keep each name's colour in ./palette.map"),
    SWITCH("reverse", "merge stacks from the leaves"),
    SWITCH("inverted", "put the root at the top"),
    SWITCH("flamechart", "keep the order of the input"),
    SWITCH("negate", "swap the colours of a differential graph"),
    {0},
};
_Static_assert(FF_COUNT(drawing_flags) <= FF_MAX_SCRIPT_FLAGS, "a request has room for each flag");

/* Tools that automate flamegraph.pl show its output whatever happens, and know its status 2. */
static int draw_nothing(struct ff_invocation *invocation)
{
    struct ff_buf picture = {0};
    ff_buf_text(&picture, "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"1200\" height=\"60\">"
                          "<text x=\"600\" y=\"34\" text-anchor=\"middle\" "
                          "font-family=\"sans-serif\">ERROR: No valid input: there are no samples "
                          "to draw.</text></svg>\n");
    ff_print(&picture, &(struct ff_error){0});
    invocation->err->kind = FF_ERROR_USAGE;
    /* The way out names options that the script does not take. */
    invocation->err->way_out[0] = '\0';
    return FF_EXIT_FAILED;
}

static int draw(struct ff_invocation *invocation)
{
    struct ff_draw_options *options = &invocation->settings.draw;
    if (!options->title)
        options->title = options->flamechart ? "Flame Chart"
                         : options->inverted ? "Icicle Graph"
                                             : "Flame Graph";
    options->full_height = true;
    invocation->settings.filter.raw_names = true;
    options->total.given &= options->total.value > 0;
    int status = ff_run_pipeline(invocation, "svg");
    return status == FF_EXIT_FAILED && strstr(invocation->err->cause, ": no samples")
               ? draw_nothing(invocation)
               : status;
}

static void change_render(struct ff_command *command)
{
    command->run = draw;
}

static const struct ff_script_flag perf_flags[] = {
    SWITCH("pid", "add the process id to the root frame"),
    SWITCH("tid", "add the process and thread ids"),
    SWITCH("kernel", "mark kernel frames with _[k]"),
    SWITCH("jit", "mark JIT-compiled frames with _[j]"),
    SWITCH("all", "both of the above"),
    SWITCH("addrs", "show the address of unnamed frames"),
    SWITCH("inline", "add inlined functions, from the binaries' debug information"),
    SWITCH("context", "with --inline, add file and line to names"),
    SWITCH("srcline", "add the lines of perf script -F+srcline to names"),
    VALUE("event-filter", "EVENT", "the event to count, instead of the first", NULL),
    {0},
};

struct inlining {
    bool expand, context;
};

static int fold_perf(struct ff_invocation *invocation)
{
    const struct inlining *own = invocation->own;
    if (own->expand) {
        if (!ff_check_has_input(invocation) ||
            !ff_expand_inlines(&invocation->arguments, own->context, invocation->diag,
                               invocation->err))
            return FF_EXIT_FAILED;
        invocation->arguments.count = 0;
    }
    return ff_run_pipeline(invocation, "folded");
}

static void change_fold(struct ff_command *command)
{
    static const struct ff_option options[] = {
        {"inline", 0, FF_OPTION_FLAG, offsetof(struct inlining, expand), NULL, NULL},
        {"context", 0, FF_OPTION_FLAG, offsetof(struct inlining, context), NULL, NULL},
    };
    static const struct ff_option_group group = {"Options", options, FF_COUNT(options)};
    command->options = &group;
    command->options_size = sizeof(struct inlining);
    command->run = fold_perf;
}

static const struct ff_script_flag diff_flags[] = {
    {.name = "n", .help = "scale the first file to the second's total", .on = "--normalize"},
    {.name = "s", .help = "rewrite addresses in names as 0x...", .on = "--strip-hex"},
    {0},
};

static const struct ff_script_flag elfutils_flags[] = {
    SWITCH("pid", "put PID=N at the root"),
    SWITCH("tid", "put TID=N at the root"),
    {0},
};

static const struct ff_script_flag jstack_flags[] = {
    {"include-tname", NULL, "put the thread's name at the root", NULL, "--no-thread-names", "",
     true},
    {"include-tid", NULL, "keep the -N that ends a thread's name", "--tid", NULL, NULL, true},
    {"shorten-pkgs", NULL, "write java.util.Map as j.u.Map", "--short-packages", NULL, NULL, true},
    {0},
};

#define COLLAPSE(script, ...)                                                                      \
    .name = (script), .usage = "[OPTION...] [FILE...] > FOLDED",                                   \
    .words = {"fold", "--allow-empty", __VA_ARGS__}

const struct ff_script ff_scripts[] = {
    {.name = "flamegraph.pl",
     .usage = "[OPTION...] [FOLDED...] > SVG",
     .words = {"render"},
     .flags = drawing_flags,
     .change = change_render},
    {.name = "difffolded.pl",
     .usage = "[-ns] BEFORE AFTER | flamegraph.pl > SVG",
     .words = {"diff", "--allow-empty"},
     .flags = diff_flags,
     .bundles = true},
    {COLLAPSE("stackcollapse.pl", "--from=dtrace")},
    {COLLAPSE("stackcollapse-perf.pl", "--from=perf"), .flags = perf_flags, .change = change_fold},
    {COLLAPSE("stackcollapse-bpftrace.pl", "--from=bpftrace", "--offsets", "--keep-arguments")},
    {COLLAPSE("stackcollapse-gdb.pl", "--from=gdb")},
    {COLLAPSE("stackcollapse-jstack.pl", "--from=jstack"), .flags = jstack_flags},
    {COLLAPSE("stackcollapse-elfutils.pl", "--from=eu-stack", "--keep-arguments"),
     .flags = elfutils_flags},
    {COLLAPSE("stackcollapse-stap.pl", "--from=stap")},
    {COLLAPSE("stackcollapse-recursive.pl", "--fold-recursion")},
    {0},
};
