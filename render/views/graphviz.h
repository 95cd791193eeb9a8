/* Laying a graph out by running Graphviz. */
#ifndef FF_RENDER_VIEWS_GRAPHVIZ_H
#define FF_RENDER_VIEWS_GRAPHVIZ_H

#include "base/buf.h"

/* Runs `dot` from PATH on `graph`, and appends its svg, png or pdf to `out`. */
bool ff_run_dot(struct ff_span graph, const char *format, struct ff_buf *out, struct ff_error *err);

#endif
