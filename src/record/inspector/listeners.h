/* Finds the TCP ports that a process listens on, and connects to that process and no other. */
#ifndef FF_RECORD_INSPECTOR_LISTENERS_H
#define FF_RECORD_INSPECTOR_LISTENERS_H

#include <netinet/in.h>

#include "os/proc.h"

struct ff_tcp_socket {
    uint64_t inode;
    int family;
    uint32_t address[4]; /* in network order; IPv4 uses the first */
    uint16_t port, peer_port;
    bool listens;
};

typedef FF_ARRAY(struct ff_tcp_socket) ff_tcp_sockets;

/* Replaces `found` with the listening sockets that the process holds. */
bool ff_listeners_of(pid_t pid, ff_tcp_sockets *found, struct ff_error *err);
bool ff_is_loopback(const struct ff_tcp_socket *listener);
/* Whether we can make sockets in the network namespace of the process. */
bool ff_can_reach(pid_t pid, struct ff_error *err);
/* Returns a socket that does not block, once the process is seen to hold its other end; otherwise
 * -1. Only loopback is accepted. `deadline` is on CLOCK_MONOTONIC. */
int ff_connect_to(pid_t pid, const struct ff_tcp_socket *listener, int64_t deadline,
                  struct ff_error *err);

#endif
