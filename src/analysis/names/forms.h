/* The ever shorter ways to write one name. render/shared/names.js repeats this, and must agree. */
#ifndef FF_ANALYSIS_NAMES_FORMS_H
#define FF_ANALYSIS_NAMES_FORMS_H

#include "base/buf.h"

/* `qualifiers` is what the form has lost on its left, such as a package or a class. */
typedef void ff_form_visitor(void *context, struct ff_span form, struct ff_span qualifiers);

/* Visits the name itself, and then what is left without each of these in turn: template arguments
 * and the directories of a source location; arguments and the location; Rust's trait; a path;
 * each qualifier from the left, or each part of a host or file name from the right. A form may
 * equal the one before. The spans last only for the call. `scratch` is overwritten. */
void ff_name_forms(struct ff_span name, struct ff_buf *scratch, ff_form_visitor *visit,
                   void *context);

#endif
