#include "render/views/graphviz.h"

#include <errno.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Its three streams are files in memory, so neither side can block the other. */
enum { STREAMS = 3 };

static bool fill(int fd, struct ff_span text)
{
    for (size_t done = 0; done < text.len;) {
        ssize_t written = pwrite(fd, text.ptr + done, text.len - done, (off_t)done);
        if (written <= 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

static bool copy(int fd, struct ff_buf *out)
{
    char block[16384];
    ssize_t got;
    for (off_t at = 0; (got = pread(fd, block, sizeof block, at)) > 0; at += got)
        ff_buf_add(out, block, (size_t)got);
    return got == 0;
}

/* Returns 0 or an errno value. */
static int start(pid_t *child, const char *format, const int streams[STREAMS])
{
    posix_spawn_file_actions_t actions;
    int failure = posix_spawn_file_actions_init(&actions);
    if (failure)
        return failure;
    for (int i = 0; !failure && i < STREAMS; i++)
        failure = posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    char *const words[] = {"dot", "-T", (char *)format, NULL};
    if (!failure)
        failure = posix_spawnp(child, words[0], &actions, NULL, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

static bool run(const char *format, const int streams[STREAMS], struct ff_error *err)
{
    pid_t child;
    int status = 0, failure = start(&child, format, streams);
    errno = failure;
    if (failure == ENOENT)
        return ff_fail(err, "drawing a call graph needs Graphviz's `dot` on PATH") ||
               ff_way_out(
                   err,
                   "install the package graphviz, or write the graph as text with -o FILE.dot");
    if (failure)
        return ff_fail_errno(err, "cannot run Graphviz's `dot`");
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    if (!status && lseek(streams[STDOUT_FILENO], 0, SEEK_END) > 0)
        return true;
    struct ff_buf said = {0};
    copy(streams[STDERR_FILENO], &said);
    struct ff_span lines = ff_span_trim(ff_buf_view(&said)), first = ff_span_split(&lines, '\n');
    ff_fail(err, "Graphviz's `dot` failed%s%.*s", first.len ? ": " : "", FF_SHOW(first));
    ff_way_out(err, "try fewer --nodes, or -o FILE.dot");
    ff_buf_free(&said);
    return false;
}

bool ff_run_dot(struct ff_span graph, const char *format, struct ff_buf *out, struct ff_error *err)
{
    int streams[STREAMS];
    bool ok = true;
    for (int i = 0; i < STREAMS; i++)
        ok &= (streams[i] = memfd_create("dot", MFD_CLOEXEC)) >= 0;
    ok = ((ok && fill(streams[STDIN_FILENO], graph)) ||
          ff_fail_errno(err, "cannot pass the graph to Graphviz")) &&
         run(format, streams, err) &&
         (copy(streams[STDOUT_FILENO], out) || ff_fail_errno(err, "cannot read Graphviz's output"));
    for (int i = 0; i < STREAMS; i++)
        if (streams[i] >= 0)
            close(streams[i]);
    return ok;
}
