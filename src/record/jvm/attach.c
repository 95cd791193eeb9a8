#include "record/jvm/attach.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

enum { RETRY_MILLISECONDS = 10, MAX_ARGUMENT = 1024, MAX_REPLY = 64 << 20 };

/* A JVM before 10, or in a user namespace, does not answer root. Only a child takes on its user,
 * since our other threads must keep ours. */
static void connect_as_owner(const struct ff_jvm *jvm, int fd)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (geteuid() == jvm->uid && getegid() == jvm->gid) {
        snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/.java_pid%d",
                 jvm->tmp, jvm->inner_pid);
        (void)connect(fd, (struct sockaddr *)&address, sizeof address);
        return;
    }
    snprintf(address.sun_path, sizeof address.sun_path, ".java_pid%d", jvm->inner_pid);
    if (faccessat(jvm->tmp, address.sun_path, F_OK, AT_SYMLINK_NOFOLLOW) != 0)
        return;
    pid_t child = fork();
    /* The real user stays root, so that the JVM's user cannot stop the child. */
    if (child == 0)
        _exit(fchdir(jvm->tmp) != 0 || setegid(jvm->gid) != 0 || seteuid(jvm->uid) != 0 ||
              connect(fd, (struct sockaddr *)&address, sizeof address) != 0);
    while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
}

/* -1 unless it is this very process that listens: anybody can make a socket in /tmp. */
static int try_connect(const struct ff_jvm *jvm)
{
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return -1;
    connect_as_owner(jvm, fd);
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.pid == jvm->pid)
        return fd;
    close(fd);
    return -1;
}

static bool pause_before(int64_t deadline)
{
    poll(NULL, 0, RETRY_MILLISECONDS);
    return ff_now(CLOCK_MONOTONIC) < deadline;
}

/* The signal is sent once: without the file, or once it listens, the JVM prints all its threads. */
static int summon(const struct ff_jvm *jvm, int64_t deadline, struct ff_error *err)
{
    char name[40];
    snprintf(name, sizeof name, ".attach_pid%d", jvm->inner_pid);
    int file = openat(jvm->tmp, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600), fd = -1;
    if (file < 0 && errno == EEXIST) {
        /* Another tool is asking at this moment, or died while it was. */
        int64_t until = ff_now(CLOCK_MONOTONIC) + FF_SECOND;
        while ((fd = try_connect(jvm)) < 0 && pause_before(until))
            continue;
        if (fd >= 0)
            return fd;
        unlinkat(jvm->tmp, name, 0);
        file = openat(jvm->tmp, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    }
    if (file < 0) {
        ff_fail_errno(err, "cannot write to the /tmp of JVM %d, which attaching needs", jvm->pid);
        return -1;
    }
    if (fchown(file, jvm->uid, (gid_t)-1) != 0 || kill(jvm->pid, SIGQUIT) != 0) {
        ff_fail_errno(err, "cannot ask JVM %d to listen", jvm->pid);
    } else {
        while ((fd = try_connect(jvm)) < 0 && ff_proc_is_running(jvm->pid) &&
               pause_before(deadline))
            continue;
        if (fd < 0) {
            ff_fail(err, "JVM %d did not open its attach socket", jvm->pid);
            ff_way_out(err, "try --engine perf");
        }
    }
    close(file);
    unlinkat(jvm->tmp, name, 0);
    return fd;
}

static int reach(const struct ff_jvm *jvm, struct ff_error *err)
{
    int64_t deadline = ff_now(CLOCK_MONOTONIC) + jvm->timeout / 4;
    for (;;) {
        int fd = try_connect(jvm);
        if (fd >= 0)
            return fd;
        enum ff_jvm_state state = ff_jvm_state(jvm, err);
        if (state == FF_JVM_READY && ff_jvm_takes_signal(jvm))
            return summon(jvm, ff_now(CLOCK_MONOTONIC) + jvm->timeout / 4, err);
        if (state == FF_JVM_READY) {
            ff_fail(err,
                    "JVM %d has lost its attach socket, and under -Xrs cannot be asked for another",
                    jvm->pid);
            ff_way_out(err, "restart it");
            deadline = FF_MIN(deadline, ff_now(CLOCK_MONOTONIC) + FF_SECOND);
        }
        if (state == FF_JVM_CLOSED || !pause_before(deadline))
            return -1;
    }
}

static bool receive(const struct ff_jvm *jvm, int fd, struct ff_buf *reply, struct ff_error *err)
{
    int64_t deadline = ff_now(CLOCK_MONOTONIC) + jvm->timeout;
    while (reply->len < MAX_REPLY) {
        if (!ff_buf_reserve(reply, 4096))
            return ff_fail_memory(err);
        ssize_t got = read(fd, reply->data + reply->len, reply->capacity - reply->len - 1);
        if (got == 0)
            return true;
        if (got < 0 && errno != EAGAIN && errno != EINTR)
            return ff_fail_errno(err, "lost the connection to JVM %d", jvm->pid);
        reply->len += (size_t)FF_MAX(got, 0);
        int64_t left = (deadline - ff_now(CLOCK_MONOTONIC)) / FF_MILLISECOND;
        if (left <= 0)
            return ff_fail(err, "JVM %d does not answer", jvm->pid) ||
                   ff_way_out(err, "it may be stopped or stuck");
        poll(&(struct pollfd){fd, POLLIN, 0}, 1, (int)left);
    }
    return ff_fail(err, "the answer of JVM %d is too long", jvm->pid);
}

/* The first line of a reply is a status, which is taken off. */
static bool take_status(const struct ff_jvm *jvm, struct ff_buf *reply, struct ff_error *err)
{
    struct ff_span rest = ff_buf_view(reply), status = ff_span_split(&rest, '\n');
    if (!ff_span_is(status, "0"))
        return ff_fail(err, "JVM %d refused: %.*s", jvm->pid,
                       FF_SHOW(status.len ? ff_span_trim(rest) : FF_SPAN("it hung up")));
    memmove(reply->data, rest.ptr, rest.len);
    reply->len = rest.len;
    return true;
}

bool ff_jvm_ask(const struct ff_jvm *jvm, const char *const request[4], struct ff_buf *reply,
                struct ff_error *err)
{
    int fd = reach(jvm, err);
    if (fd < 0)
        return false;
    /* The protocol's version, then four strings, each with its NUL. */
    reply->len = 0;
    ff_buf_add(reply, "1", 2);
    for (size_t i = 0; i < 4; i++) {
        ff_buf_text(reply, request[i] ? request[i] : "");
        ff_buf_byte(reply, '\0');
    }
    bool ok = send(fd, reply->data, reply->len, MSG_NOSIGNAL) == (ssize_t)reply->len ||
              ff_fail_errno(err, "cannot write to JVM %d", jvm->pid);
    reply->len = 0;
    ok = ok && receive(jvm, fd, reply, err) && take_status(jvm, reply, err);
    close(fd);
    return ok;
}

bool ff_jvm_command(const struct ff_jvm *jvm, struct ff_buf *reply, struct ff_error *err,
                    const char *format, ...)
{
    char line[MAX_ARGUMENT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    return ff_jvm_ask(jvm, (const char *const[4]){"jcmd", line}, reply, err);
}
