/* Closes connections that take too long over a request or an answer. libmicrohttpd's own timeout
 * starts again with every byte, so clients that trickle could hold every connection for ever. */
#ifndef FF_SERVE_HTTP_DEADLINES_H
#define FF_SERVE_HTTP_DEADLINES_H

#include <stdbool.h>

struct ff_deadlines;
struct ff_client;

enum ff_client_phase { FF_CLIENT_ASKS, FF_CLIENT_WAITS, FF_CLIENT_READS };

/* NULL if it failed. */
struct ff_deadlines *ff_deadlines_start(unsigned max_connections, unsigned request_seconds);
/* Once every client has been removed. */
void ff_deadlines_stop(struct ff_deadlines *deadlines);

/* NULL, with the socket shut down, if that fails. The other two accept NULL. */
struct ff_client *ff_client_add(struct ff_deadlines *deadlines, int socket);
void ff_client_enter(struct ff_client *client, enum ff_client_phase phase);
void ff_client_remove(struct ff_client *client);

#endif
