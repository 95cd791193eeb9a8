/* Which fields a perf script text has, learnt from its start, and where its samples begin. */
#ifndef FF_READ_PERF_SCRIPT_LAYOUT_H
#define FF_READ_PERF_SCRIPT_LAYOUT_H

#include "filters/read/perf_script/header.h"
#include "filters/read/reader.h"

struct ff_perf_layout {
    enum ff_match match;
    struct ff_perf_fields fields;
    bool headers, names, call_graphs, source_rows;
};

struct ff_perf_layout ff_perf_learn_layout(struct ff_span head, bool whole);
/* The length of the whole samples at the start of `text`. */
size_t ff_perf_whole_samples(struct ff_span text);
/* What follows "PERF_RECORD_" on a line that reports no sample; `ptr` is NULL on other lines. */
struct ff_span ff_perf_side_band(struct ff_span line, const struct ff_perf_header *header);
/* Whether `line` is what -F+srcline prints below a frame. */
bool ff_perf_is_source_row(struct ff_span line);
/* Whether `line`, which is not empty, is of --header or -F+srccode. A name may start with '#'. */
bool ff_perf_is_comment(struct ff_span line);

#endif
