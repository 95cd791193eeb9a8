/* The parameters of /api/profile, which are the command line's options. */
#ifndef FF_SERVE_QUERY_H
#define FF_SERVE_QUERY_H

#include "pipeline/settings.h"
#include "serve/http.h"

/* Starts from the server's options for drawing and writing, and no filters. Takes only options
 * that touch no file and whose cost is bounded. Release the settings even after a failure. */
bool ff_query_parse(struct ff_settings *settings, const struct ff_request *request,
                    const struct ff_settings *server, struct ff_error *err);

/* Tries the query's patterns on the profile's names, and refuses them if that takes too long. The
 * limit on a single match does not bound their sum. */
bool ff_query_is_affordable(const struct ff_settings *settings, const struct ff_profile *profile,
                            struct ff_error *err);

#endif
