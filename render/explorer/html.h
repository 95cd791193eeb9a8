/* The explorer's page. */
#ifndef FF_RENDER_EXPLORER_HTML_H
#define FF_RENDER_EXPLORER_HTML_H

#include "base/buf.h"

/* The page without data, which it fetches from the server that it came from. */
void ff_html_served_page(struct ff_buf *out);

#endif
