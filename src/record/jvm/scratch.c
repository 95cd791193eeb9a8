#include "record/jvm/scratch.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/files.h"

bool ff_jvm_scratch_make(struct ff_jvm_scratch *scratch, const struct ff_jvm *jvm,
                         struct ff_error *err)
{
    uint64_t random;
    char name[sizeof scratch->name];
    if (getrandom(&random, sizeof random, 0) != sizeof random)
        return ff_fail_errno(err, "cannot get a random number");
    snprintf(name, sizeof name, "flamefold-%016" PRIx64, random);
    if (mkdirat(jvm->tmp, name, 0700) != 0)
        return ff_fail_errno(err, "cannot make a directory in the JVM's /tmp");
    memcpy(scratch->name, name, sizeof name);
    scratch->directory = openat(jvm->tmp, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (scratch->directory < 0)
        return ff_fail_errno(err, "cannot open the JVM's /tmp/%s", name);
    return fchown(scratch->directory, jvm->uid, jvm->gid) == 0 ||
           ff_fail_errno(err, "cannot give /tmp/%s to the JVM's user", name);
}

bool ff_jvm_scratch_write(const struct ff_jvm_scratch *scratch, const struct ff_jvm *jvm,
                          const char *name, struct ff_span bytes, struct ff_error *err)
{
    int fd = openat(scratch->directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    for (ssize_t wrote; fd >= 0 && bytes.len && (wrote = write(fd, bytes.ptr, bytes.len)) > 0;)
        bytes = ff_span_from(bytes, (size_t)wrote);
    bool ok = (fd >= 0 && !bytes.len && fchown(fd, jvm->uid, jvm->gid) == 0) ||
              ff_fail_errno(err, "cannot write the JVM's /tmp/%s/%s", scratch->name, name);
    if (fd >= 0)
        close(fd);
    return ok;
}

void ff_jvm_scratch_read(const struct ff_jvm_scratch *scratch, const struct ff_jvm *jvm,
                         const char *name, struct ff_buf *bytes)
{
    int fd = ff_jvm_open_own(jvm, scratch->directory, name, O_RDONLY);
    bytes->len = 0;
    if (fd < 0)
        return;
    if (!ff_read_rest(fd, 0, bytes))
        bytes->len = 0;
    close(fd);
}

static void remove_directory(const struct ff_jvm_scratch *scratch, const struct ff_jvm *jvm)
{
    DIR *entries = scratch->directory >= 0 ? fdopendir(scratch->directory) : NULL;
    if (entries) {
        for (struct dirent *entry; (entry = readdir(entries));)
            unlinkat(scratch->directory, entry->d_name, 0);
        closedir(entries);
    }
    unlinkat(jvm->tmp, scratch->name, AT_REMOVEDIR);
}

/* Whoever reads our output, or waits at the command's gate, must not wait for the janitor. */
static void close_all_but(int a, int b, int c)
{
    DIR *entries = opendir("/proc/self/fd");
    if (!entries)
        return;
    for (struct dirent *entry; (entry = readdir(entries));) {
        int64_t fd;
        if (ff_span_to_i64(ff_span_of(entry->d_name), &fd) && fd != a && fd != b && fd != c &&
            fd != dirfd(entries))
            close((int)fd);
    }
    closedir(entries);
}

bool ff_jvm_scratch_guard(struct ff_jvm_scratch *scratch, const struct ff_jvm *jvm, void *news,
                          size_t size, void (*undo)(void *news), struct ff_error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return ff_fail_errno(err, "cannot make a socket");
    pid_t child = fork();
    if (child == 0) {
        sigset_t all;
        sigfillset(&all);
        sigprocmask(SIG_SETMASK, &all, NULL);
        setsid();
        prctl(PR_SET_NAME, "ff-janitor");
        close(ends[0]);
        close_all_but(ends[1], scratch->directory, jvm->tmp);
        while (recv(ends[1], news, size, 0) > 0)
            continue;
        undo(news);
        remove_directory(scratch, jvm);
        _exit(0);
    }
    bool ok = child > 0 || ff_fail_errno(err, "cannot start a process");
    close(ends[1]);
    if (!ok) {
        close(ends[0]);
        return false;
    }
    scratch->janitor = child;
    scratch->line = ends[0];
    return true;
}

void ff_jvm_scratch_tell(const struct ff_jvm_scratch *scratch, const void *news, size_t size)
{
    if (scratch->janitor)
        send(scratch->line, news, size, MSG_NOSIGNAL | MSG_DONTWAIT);
}

void ff_jvm_scratch_remove(struct ff_jvm_scratch *scratch, const struct ff_jvm *jvm)
{
    if (scratch->name[0])
        remove_directory(scratch, jvm);
    if (scratch->janitor) {
        kill(scratch->janitor, SIGKILL);
        while (waitpid(scratch->janitor, NULL, 0) < 0 && errno == EINTR)
            continue;
        close(scratch->line);
    }
    *scratch = (struct ff_jvm_scratch){0};
}
