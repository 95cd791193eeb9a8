/* Which fields a perf script text has, learnt from its start, and where its samples begin. */
#ifndef FF_READ_PERF_LAYOUT_H
#define FF_READ_PERF_LAYOUT_H

#include "filters/read/perf_header.h"
#include "filters/read/reader.h"

struct ff_perf_layout {
    enum ff_match match;
    enum ff_perf_anchor anchor; /* that its headers have */
    bool headers, names, ids, call_graphs;
};

struct ff_perf_layout ff_perf_learn_layout(struct ff_span head, bool whole);
/* The length of the whole samples at the start of `text`. */
size_t ff_perf_whole_samples(struct ff_span text);
/* What follows "PERF_RECORD_" on a line that reports no sample; `ptr` is NULL on other lines. */
struct ff_span ff_perf_side_band(struct ff_span line);

#endif
