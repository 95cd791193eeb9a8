/* What every public function does first and last. */
#ifndef FF_LIBRARY_CALL_H
#define FF_LIBRARY_CALL_H

#include "flamefold.h"
#include "pipeline/settings.h"

struct flamefold_profile {
    struct ff_profile profile;
    char counts[48]; /* for a diff, --counts as given or as learnt before the filters ran */
};

/* It must not move between ff_call_begin() and its end. */
struct ff_call {
    struct flamefold_options options;
    struct ff_settings settings;
    struct ff_diag diag;
    struct ff_error err;
};

/* Parses the arguments, with the options of `own` too unless it is NULL. Whatever it returns, end
 * the call. */
bool ff_call_begin(struct ff_call *call, const struct flamefold_options *options,
                   const struct ff_option_binding *own);
/* Hands the error to the caller unless `ok`, and returns `ok`. */
bool ff_call_end(struct ff_call *call, bool ok, struct flamefold_error *error);
/* Ends a call that makes a profile. It takes over `made`, which must be zeroed or initialised. */
struct flamefold_profile *ff_call_yield(struct ff_call *call, bool ok, struct ff_profile *made,
                                        struct flamefold_error *error);
/* What to collect, given that the outputs are not known yet. */
unsigned ff_call_wants(const struct ff_call *call);

#endif
