/* Who can reach the server, and which of their requests it answers. */
#ifndef FF_SERVE_ACCESS_H
#define FF_SERVE_ACCESS_H

#include "serve/http.h"

/* Sets `token` from the file, if one is named, or else from FLAMEFOLD_TOKEN; it may stay empty. */
bool ff_read_token(const char *path, struct ff_buf *token, struct ff_error *err);

/* Listens on [ADDRESS:]PORT, or with NULL on loopback, and sets `url`. Without a token, refuses an
 * address that is not loopback. Returns the socket, or -1. */
int ff_listen(const char *where, struct ff_span token, struct ff_buf *url, struct ff_error *err);

/* FF_HTTP_OK, or the status with which to refuse the request; then `err` says why. */
enum ff_http_status ff_admit(const struct ff_request *request, struct ff_span token,
                             struct ff_error *err);

#endif
