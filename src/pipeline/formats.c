#include "pipeline/formats.h"

extern const struct ff_writer ff_folded_writer;
extern const struct ff_writer ff_flame_writer;
extern const struct ff_writer ff_diff_picture_writer;
extern const struct ff_writer ff_diff_page_writer;
extern const struct ff_writer ff_heatmap_writer;
extern const struct ff_writer ff_sandwich_writer;
extern const struct ff_writer ff_callgraph_writer;
extern const struct ff_writer ff_text_flame_writer;
extern const struct ff_writer ff_html_writer;
extern const struct ff_writer ff_pprof_writer;
extern const struct ff_writer ff_pyroscope_writer;
extern const struct ff_writer ff_jfr_writer;
extern const struct ff_writer ff_speedscope_writer;
extern const struct ff_writer ff_firefox_writer;
extern const struct ff_writer ff_perf_script_writer;
extern const struct ff_writer ff_top_writer;
extern const struct ff_writer ff_diff_report_writer;

#define PICTURES                                                                                   \
    {                                                                                              \
        &ff_flame_writer, &ff_diff_picture_writer, &ff_heatmap_writer, &ff_callgraph_writer,       \
            &ff_diff_page_writer, &ff_sandwich_writer                                              \
    }
#define TABLES                                                                                     \
    {                                                                                              \
        &ff_top_writer, &ff_diff_report_writer                                                     \
    }

/* The first extension that a path ends in wins, so .speedscope.json comes before .json. */
const struct ff_format ff_formats[] = {
    {"folded",
     ".folded|.collapsed",
     "text/plain",
     "folded stacks; two columns for a diff",
     FF_FORMAT_TEXT,
     {&ff_folded_writer}},
    {"svg", ".svg", "image/svg+xml", "a picture with zoom and search", FF_FORMAT_TEXT, PICTURES},
    {"png", ".png", "image/png", "a picture in pixels", FF_FORMAT_BINARY, PICTURES},
    {"pdf", ".pdf", "application/pdf", "a picture for print, with real text", FF_FORMAT_BINARY,
     PICTURES},
    {"html",
     ".html|.htm",
     "text/html",
     "the explorer, as one offline page",
     FF_FORMAT_TEXT,
     {&ff_html_writer}},
    {"terminal",
     "",
     "text/plain",
     "a flame graph in characters",
     FF_FORMAT_TEXT,
     {&ff_text_flame_writer}},
    {"dot",
     ".dot|.gv",
     "text/vnd.graphviz",
     "the call graph, for Graphviz",
     FF_FORMAT_TEXT,
     {&ff_callgraph_writer}},
    {"pprof",
     ".pb.gz|.pprof",
     "application/octet-stream",
     "pprof's profile.proto",
     FF_FORMAT_GZIPPED,
     {&ff_pprof_writer}},
    {"pyroscope",
     "",
     "application/octet-stream",
     "pprof, summed to fit a Pyroscope server's limits",
     FF_FORMAT_GZIPPED,
     {&ff_pyroscope_writer}},
    {"jfr",
     ".jfr",
     "application/octet-stream",
     "Java Flight Recorder",
     FF_FORMAT_BINARY,
     {&ff_jfr_writer}},
    {"speedscope",
     ".speedscope.json",
     "application/json",
     "speedscope's JSON",
     FF_FORMAT_TEXT,
     {&ff_speedscope_writer}},
    {"firefox",
     ".firefox.json",
     "application/json",
     "the Firefox Profiler's JSON",
     FF_FORMAT_TEXT,
     {&ff_firefox_writer}},
    {"perf-script",
     ".perf",
     "text/plain",
     "perf script text, for FlameScope and the Firefox Profiler",
     FF_FORMAT_TEXT,
     {&ff_perf_script_writer}},
    {"text", "", "text/plain", "the table of functions, or the report of a diff", FF_FORMAT_TEXT,
     TABLES},
    {"json", ".json", "application/json", "the same as JSON", FF_FORMAT_TEXT, TABLES},
    {"csv", ".csv", "text/csv", "the same as CSV", FF_FORMAT_TEXT, TABLES},
    {"markdown", ".md", "text/markdown", "the same as Markdown", FF_FORMAT_TEXT, TABLES},
};

const size_t ff_format_count = FF_COUNT(ff_formats);
