#include "record/inspector/port.h"

#include <poll.h>

#include "base/clock.h"
#include "base/hash.h"
#include "record/program.h"

#define PATIENCE (5 * FF_SECOND)
/* The inspector answers from a thread of its own, however busy the program is. */
#define PROBE_PATIENCE (2 * FF_SECOND)
enum { DEFAULT_PORT = 9229, RETRY_MILLISECONDS = 20 };

/* What Node's options say. The program may have changed any of it since. */
struct settings {
    uint64_t port; /* 0 is any */
    bool open, on_network, deaf;
};

static void note_address(struct settings *settings, struct ff_span host)
{
    struct ff_span port = ff_span_from(host, ff_span_last_index(host, ':') + 1);
    if (ff_span_all(port, ff_is_digit) && ff_span_to_u64(port, &settings->port))
        host.len -= FF_MIN(port.len + 1, host.len);
    if (host.len)
        settings->on_network = !ff_span_starts(host, "127.") && !ff_span_is(host, "localhost") &&
                               !ff_span_is(host, "[::1]");
}

static void note_options(struct settings *settings, struct ff_span rest, char separator)
{
    while (rest.len) {
        struct ff_span value = ff_span_split(&rest, separator), name = ff_span_split(&value, '=');
        bool opens = ff_span_is(name, "--inspect") || ff_span_is(name, "--inspect-brk") ||
                     ff_span_is(name, "--inspect-wait");
        settings->open |= opens;
        settings->deaf |= ff_span_is(name, "--disable-sigusr1");
        if (opens)
            note_address(settings, value);
        else if (ff_span_is(name, "--inspect-port") || ff_span_is(name, "--debug-port"))
            note_address(settings, value.len ? value : ff_span_split(&rest, separator));
    }
}

static bool read_settings(pid_t pid, struct settings *settings, struct ff_error *err)
{
    struct ff_program program = {0};
    bool ok = ff_program_of_process(&program, pid) ||
              ff_fail(err, "cannot look into process %d", pid) ||
              ff_way_out(err, "run as its owner, or as root");
    if (ok && !ff_program_is_node(&program))
        ok =
            ff_fail(err, "process %d is %.*s, not Node", pid, FF_SHOW(ff_program_name(&program))) ||
            ff_way_out(err, "give the id of the node process itself");
    *settings = (struct settings){.port = DEFAULT_PORT};
    note_options(settings, ff_program_getenv(&program, "NODE_OPTIONS"), ' ');
    note_options(settings, ff_program_arguments(&program), 0);
    ff_program_free(&program);
    if (ok && settings->on_network)
        return ff_fail(err, "process %d has its debug port set to an address other than loopback",
                       pid) ||
               ff_way_out(err, "restart it without that, or with --perf-basic-prof");
    return ok;
}

bool ff_inspector_check(pid_t pid, struct ff_error *err)
{
    struct settings settings;
    return read_settings(pid, &settings, err) && ff_can_reach(pid, err);
}

/* SIGUSR1 ends a process that does not catch it, and a stopped one would open the port after we
 * have left. */
static bool ask_to_open(pid_t pid, const struct settings *settings, struct ff_error *err)
{
    struct ff_buf status = {0};
    uint64_t caught = 0;
    ff_read_small_file(&status, "/proc/%d/status", pid);
    ff_span_hex_to_u64(ff_proc_field(ff_buf_view(&status), "SigCgt:"), &caught);
    bool stopped = ff_span_has(ff_proc_field(ff_buf_view(&status), "State:"), "stop");
    ff_buf_free(&status);
    if (stopped)
        return ff_fail(err, "process %d is stopped", pid) ||
               ff_way_out(err, "let it continue first");
    if (settings->deaf || !(caught >> (SIGUSR1 - 1) & 1))
        return ff_fail(err, "process %d does not take SIGUSR1", pid) ||
               ff_way_out(err, "restart it with --inspect");
    return kill(pid, SIGUSR1) == 0 || ff_fail_errno(err, "cannot signal process %d", pid);
}

struct search {
    struct ff_inspector *inspector;
    pid_t pid;
    ff_tcp_sockets old, now; /* before the signal, and after */
    struct ff_map tried;
    struct ff_error refusal; /* the last */
};

/* Each listener is asked once at most, since it may be the program's own server. */
static bool try_listener(struct search *search, const struct ff_tcp_socket *listener)
{
    if (!ff_is_loopback(listener) || ff_map_get(&search->tried, listener->inode, 0) != FF_NONE ||
        !ff_map_put(&search->tried, listener->inode, 0, 0))
        return false;
    search->inspector->listener = *listener;
    return ff_devtools_open(&search->inspector->client, search->pid, listener,
                            ff_now(CLOCK_MONOTONIC) + PROBE_PATIENCE, &search->refusal);
}

/* A `port` of 0 is any. */
static bool try_old(struct search *search, uint64_t port)
{
    for (size_t i = 0; i < search->old.count; i++)
        if ((!port || search->old.items[i].port == port) &&
            try_listener(search, &search->old.items[i]))
            return true;
    return false;
}

static bool includes(const ff_tcp_sockets *sockets, const struct ff_tcp_socket *socket)
{
    for (size_t i = 0; i < sockets->count; i++)
        if (sockets->items[i].inode == socket->inode)
            return true;
    return false;
}

static bool await_new(struct search *search)
{
    int64_t deadline = ff_now(CLOCK_MONOTONIC) + PATIENCE;
    while (ff_now(CLOCK_MONOTONIC) < deadline &&
           ff_listeners_of(search->pid, &search->now, &search->refusal)) {
        for (size_t i = 0; i < search->now.count; i++)
            if (!includes(&search->old, &search->now.items[i]) &&
                try_listener(search, &search->now.items[i]))
                return search->inspector->opened = true;
        poll(NULL, 0, RETRY_MILLISECONDS);
    }
    return false;
}

static bool explain_failure(const struct search *search, struct ff_error *err)
{
    for (size_t i = 0; i < search->now.count; i++) {
        const struct ff_tcp_socket *listener = &search->now.items[i];
        if (!includes(&search->old, listener))
            return ff_fail(err,
                           "after SIGUSR1, process %d opened port %u, which we cannot use (%s)",
                           search->pid, listener->port,
                           ff_is_loopback(listener) ? ff_error_text(&search->refusal).text
                                                    : "it is not on loopback") ||
                   ff_way_out(
                       err,
                       "if that is its debug port, it stays open until the process is restarted");
    }
    return ff_fail(err,
                   "process %d opened no debug port after SIGUSR1: the port may be taken (see its "
                   "standard error), the program may handle that signal itself, or it is blocked "
                   "in a synchronous call and will open the port afterwards",
                   search->pid);
}

bool ff_inspector_open(struct ff_inspector *inspector, pid_t pid, struct ff_error *err)
{
    struct settings settings;
    struct search search = {.inspector = inspector, .pid = pid};
    bool ok = read_settings(pid, &settings, err) && ff_listeners_of(pid, &search.old, err);
    if (ok && !((settings.port || settings.open) && try_old(&search, settings.port)))
        /* If the signal opens nothing, the program may have called inspector.open() itself. */
        ok = ask_to_open(pid, &settings, err) &&
             (await_new(&search) || try_old(&search, 0) || explain_failure(&search, err));
    free(search.old.items);
    free(search.now.items);
    ff_map_free(&search.tried);
    return ok;
}

static bool await_closing(struct ff_inspector *inspector, pid_t pid)
{
    int64_t deadline = ff_now(CLOCK_MONOTONIC) + PATIENCE;
    ff_tcp_sockets listeners = {0};
    struct ff_error ignored;
    bool open = true;
    while (open && ff_now(CLOCK_MONOTONIC) < deadline) {
        poll(NULL, 0, RETRY_MILLISECONDS);
        open = ff_listeners_of(pid, &listeners, &ignored) &&
               includes(&listeners, &inspector->listener);
    }
    free(listeners.items);
    return !open;
}

void ff_inspector_close(struct ff_inspector *inspector, pid_t pid, const struct ff_diag *diag)
{
    if (inspector->opened && !inspector->client.exiting) {
        /* This is what inspector.close() calls, and needs no `require`. No reply comes. */
        struct ff_error ignored;
        ff_devtools_send(
            &inspector->client, "Runtime.evaluate",
            (struct ff_devtools_parameter){.name = "expression", .text = "process._debugEnd()"},
            &ignored);
        if (!await_closing(inspector, pid))
            ff_warn(diag,
                    "debug port %u of process %d is still open; to close it, run `node inspect "
                    "localhost:%u` and enter `exec process._debugEnd()`",
                    inspector->listener.port, pid, inspector->listener.port);
    }
    inspector->opened = false;
    ff_devtools_close(&inspector->client);
}
