/* The one form of a percentage for people. CSV and JSON write plain numbers instead. */
#ifndef FF_BASE_PERCENT_H
#define FF_BASE_PERCENT_H

#include "base/buf.h"

/* Two decimals ("3.33%"), or up to six where two would show only zeros ("0.001%"). None for "0%",
 * nor from "100%" up. A `whole` of 0 gives "0%". An exact half rounds away from zero. */
void ff_buf_percent(struct ff_buf *buf, double part, double whole);

#endif
