/* A client for the Chrome DevTools protocol as Node's inspector speaks it: JSON over a WebSocket.
 */
#ifndef FF_RECORD_INSPECTOR_DEVTOOLS_H
#define FF_RECORD_INSPECTOR_DEVTOOLS_H

#include "record/inspector/listeners.h"
#include "record/inspector/reply.h"

/* A zeroed client can be closed. Deadlines are on CLOCK_MONOTONIC. */
struct ff_devtools {
    bool connected; /* false again once the other side has gone */
    bool exiting;   /* the program has ended, and Node waits for us to leave */
    int fd;
    unsigned last_id;
    struct ff_buf input;
    struct ff_buf message;           /* after a call, its reply */
    struct ff_inspector_reply reply; /* `message`, parsed */
    bool whole;                      /* `message` lacks no fragment */
};

/* The only parameter of a request: `text` if that is set, or else `number` if that is not 0, or
 * else true. A zeroed one stands for no parameter. */
struct ff_devtools_parameter {
    const char *name, *text;
    int64_t number;
};

/* Fails if the listener is not an inspector. */
bool ff_devtools_open(struct ff_devtools *client, pid_t pid, const struct ff_tcp_socket *listener,
                      int64_t deadline, struct ff_error *err);
/* The whole request may take 125 bytes. */
bool ff_devtools_send(struct ff_devtools *client, const char *method,
                      struct ff_devtools_parameter parameter, struct ff_error *err);
/* Sends, and waits for the reply. */
bool ff_devtools_call(struct ff_devtools *client, const char *method,
                      struct ff_devtools_parameter parameter, int64_t deadline,
                      struct ff_error *err);
/* Brings `connected` and `exiting` up to date, without waiting. */
void ff_devtools_poll(struct ff_devtools *client);
void ff_devtools_close(struct ff_devtools *client);

#endif
