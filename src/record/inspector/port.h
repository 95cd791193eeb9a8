/* Opens the debug port of a running Node, and closes it again. */
#ifndef FF_RECORD_INSPECTOR_PORT_H
#define FF_RECORD_INSPECTOR_PORT_H

#include "record/inspector/devtools.h"

/* A zeroed inspector can be closed. */
struct ff_inspector {
    struct ff_devtools client;
    struct ff_tcp_socket listener;
    bool opened; /* by us */
};

/* Whether the process is a Node that we may try this on. It changes nothing. */
bool ff_inspector_check(pid_t pid, struct ff_error *err);
/* Connects, first sending SIGUSR1 if the port is not open. */
bool ff_inspector_open(struct ff_inspector *inspector, pid_t pid, struct ff_error *err);
/* Disconnects, and closes the port if we opened it. Warns if it stays open. */
void ff_inspector_close(struct ff_inspector *inspector, pid_t pid, const struct ff_diag *diag);

#endif
