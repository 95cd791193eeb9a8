#include "record/inspector/listeners.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hash.h"
#include "os/process.h"
#include "os/thread.h"

enum { WORD_DIGITS = 8, RETRY_MILLISECONDS = 10 };

static bool socket_inodes(pid_t pid, struct ff_map *inodes, struct ff_error *err)
{
    char text[64];
    DIR *directory = opendir(ff_process_path(pid, "fd").text);
    if (!directory)
        return ff_fail_errno(err, "cannot list the sockets of process %d", pid);
    bool ok = true;
    for (const struct dirent *entry; ok && (entry = readdir(directory));) {
        ssize_t len = readlinkat(dirfd(directory), entry->d_name, text, sizeof text);
        struct ff_span link = {text, len > 0 ? (size_t)len : 0};
        uint64_t inode;
        if (ff_span_eat(&link, "socket:[") && ff_span_to_u64(ff_span_split(&link, ']'), &inode))
            ok = ff_map_put(inodes, inode, 0, 0);
    }
    closedir(directory);
    return ok || ff_fail_memory(err);
}

static uint64_t hex(struct ff_span digits)
{
    uint64_t number;
    return ff_span_hex_to_u64(digits, &number) ? number : 0;
}

/* The columns are: number, ADDRESS:PORT, the peer's, state, five others, inode. An address is
 * printed as the words that it makes in memory. */
static bool parse_socket(struct ff_span line, struct ff_tcp_socket *socket)
{
    struct ff_span columns[10];
    for (size_t i = 0; i < FF_COUNT(columns); i++)
        columns[i] = ff_span_word(&line);
    struct ff_span address = ff_span_split(&columns[1], ':');
    ff_span_split(&columns[2], ':');
    *socket = (struct ff_tcp_socket){.family = address.len > WORD_DIGITS ? AF_INET6 : AF_INET,
                                     .port = (uint16_t)hex(columns[1]),
                                     .peer_port = (uint16_t)hex(columns[2]),
                                     .listens = hex(columns[3]) == TCP_LISTEN};
    for (size_t i = 0; i < FF_COUNT(socket->address); i++)
        socket->address[i] =
            (uint32_t)hex(ff_span_head(ff_span_from(address, i * WORD_DIGITS), WORD_DIGITS));
    return ff_span_to_u64(columns[9], &socket->inode);
}

/* The tables list the whole network namespace. */
static bool sockets_of(pid_t pid, bool listening, ff_tcp_sockets *found, struct ff_error *err)
{
    static const char *const tables[] = {"tcp", "tcp6"};
    struct ff_map inodes = {0};
    struct ff_buf text = {0};
    bool ok = socket_inodes(pid, &inodes, err);
    found->count = 0;
    for (size_t i = 0; ok && i < FF_COUNT(tables); i++) {
        ff_read_small_file(&text, "/proc/%d/net/%s", pid, tables[i]);
        struct ff_tcp_socket socket;
        for (struct ff_span rest = ff_buf_view(&text); ok && rest.len;)
            if (parse_socket(ff_span_split(&rest, '\n'), &socket) && socket.listens == listening &&
                ff_map_get(&inodes, socket.inode, 0) != FF_NONE)
                ok = FF_PUSH(*found, socket) || ff_fail_memory(err);
    }
    ff_buf_free(&text);
    ff_map_free(&inodes);
    return ok;
}

bool ff_listeners_of(pid_t pid, ff_tcp_sockets *found, struct ff_error *err)
{
    return sockets_of(pid, true, found, err);
}

bool ff_is_loopback(const struct ff_tcp_socket *listener)
{
    return listener->family == AF_INET
               ? ntohl(listener->address[0]) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET
               : memcmp(listener->address, &in6addr_loopback, sizeof listener->address) == 0;
}

struct socket_order {
    int namespace, family; /* `namespace` is -1 for our own */
    int fd, cause;
};

static void *make_socket(void *context)
{
    struct socket_order *order = context;
    if (order->namespace < 0 || setns(order->namespace, CLONE_NEWNET) == 0)
        order->fd = socket(order->family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    order->cause = errno;
    return NULL;
}

/* A socket stays in the namespace that it was made in, so only a passing thread goes there. */
static int socket_beside(pid_t pid, int family, struct ff_error *err)
{
    struct ff_proc_path path = ff_process_path(pid, "ns/net");
    struct socket_order order = {.namespace = -1, .family = family, .fd = -1};
    struct stat ours, theirs;
    if (stat("/proc/thread-self/ns/net", &ours) == 0 && stat(path.text, &theirs) == 0 &&
        ours.st_ino == theirs.st_ino) {
        make_socket(&order);
    } else if ((order.namespace = open(path.text, O_RDONLY | O_CLOEXEC)) < 0) {
        order.cause = errno;
    } else {
        pthread_t thread;
        if (!ff_start_background_thread(&thread, make_socket, &order))
            order.cause = errno;
        else
            pthread_join(thread, NULL);
        close(order.namespace);
    }
    if (order.fd < 0) {
        ff_fail(err, "cannot reach the network of process %d: %s", pid, strerror(order.cause));
        ff_way_out(err, "run as root, or in its container");
    }
    return order.fd;
}

bool ff_can_reach(pid_t pid, struct ff_error *err)
{
    int fd = socket_beside(pid, AF_INET, err);
    if (fd >= 0)
        close(fd);
    return fd >= 0;
}

/* The port may have changed hands since it was listed, or be shared through SO_REUSEPORT. */
static bool await_accept(pid_t pid, uint16_t port, uint16_t our_port, int64_t deadline,
                         struct ff_error *err)
{
    ff_tcp_sockets held = {0};
    bool accepted = false;
    while (!accepted && sockets_of(pid, false, &held, err)) {
        for (size_t i = 0; i < held.count; i++)
            accepted |= held.items[i].port == port && held.items[i].peer_port == our_port;
        if (!accepted && ff_now(CLOCK_MONOTONIC) > deadline) {
            ff_fail(err, "process %d does not accept a connection on port %u", pid, port);
            break;
        }
        poll(NULL, 0, accepted ? 0 : RETRY_MILLISECONDS);
    }
    free(held.items);
    return accepted;
}

int ff_connect_to(pid_t pid, const struct ff_tcp_socket *listener, int64_t deadline,
                  struct ff_error *err)
{
    if (!ff_is_loopback(listener)) {
        ff_fail(err, "port %u of process %d is not on loopback", listener->port, pid);
        return -1;
    }
    union {
        struct sockaddr_in6 v6;
        struct sockaddr_in v4;
        struct sockaddr any;
    } address = {.v6 = {.sin6_family = AF_INET6, .sin6_port = htons(listener->port)}};
    if (listener->family == AF_INET)
        address.v4 = (struct sockaddr_in){.sin_family = AF_INET,
                                          .sin_port = htons(listener->port),
                                          .sin_addr = {listener->address[0]}};
    else
        address.v6.sin6_addr = in6addr_loopback;
    int fd = socket_beside(pid, listener->family, err);
    if (fd < 0)
        return -1;
    socklen_t size = sizeof address;
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if ((connect(fd, &address.any, size) != 0 && errno != EINPROGRESS) ||
        getsockname(fd, &address.any, &size) != 0)
        ff_fail_errno(err, "cannot connect to port %u of process %d", listener->port, pid);
    else if (await_accept(pid, listener->port, ntohs(address.v6.sin6_port), deadline, err))
        return fd;
    close(fd);
    return -1;
}
