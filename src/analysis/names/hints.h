/* The few words that tell a name from others that would read the same once shortened.
 * render/shared/hints.js repeats this, and must agree. */
#ifndef FF_ANALYSIS_NAMES_HINTS_H
#define FF_ANALYSIS_NAMES_HINTS_H

#include "base/span.h"

enum { FF_MAX_HINTS = 3, FF_MAX_RIVALS = 256 };

/* A name with one of its forms; see forms.h. */
struct ff_name_form {
    struct ff_span name, form, qualifiers;
};

/* The form and the hints, in the order in which to show them. */
struct ff_pieces {
    struct ff_span items[FF_MAX_HINTS + 1];
    size_t count;
    size_t form; /* which of them is the form, or its start */
};

/* With `will_cut`, only the start of the form will show: hints may then come from the rest of it,
 * and are parts of identifiers, as "Native" is of "NativeAccessor". `rivals` is overwritten. */
struct ff_pieces ff_find_hints(struct ff_name_form own, struct ff_name_form *rivals, size_t count,
                               bool will_cut);

#endif
