/* HotSpot's attach mechanism: a socket in the JVM's /tmp, which it opens when asked with SIGQUIT.
 */
#ifndef FF_RECORD_JVM_ATTACH_H
#define FF_RECORD_JVM_ATTACH_H

#include "os/proc.h"
#include "record/launch.h"

struct ff_jvm {
    pid_t pid, inner_pid;
    uid_t uid;
    gid_t gid;
    int tmp;         /* its /tmp, which stays readable after its container is gone; or -1 */
    int64_t timeout; /* for each command */
};

/* Whether the process has loaded HotSpot, and whether the command is the java launcher. */
bool ff_is_jvm(pid_t pid);
bool ff_launches_jvm(const struct ff_launch *launch);
/* Sets `path`, as the process sees it, to its first mapped file whose path contains `part`. */
bool ff_jvm_mapped(pid_t pid, const char *part, struct ff_buf *path);
/* Replaces `text` with a small regular file, at `path` as the process sees it. */
bool ff_jvm_read_file(pid_t pid, const char *path, struct ff_buf *text);
/* Whether the option stands on its command line, or in a variable that Java takes options from. */
bool ff_jvm_has_option(pid_t pid, const char *option);
bool ff_launch_has_jvm_option(const struct ff_launch *launch, const char *option);

/* Does nothing to the process. Close it even after a failure. */
bool ff_jvm_open(struct ff_jvm *jvm, pid_t pid, struct ff_error *err);
void ff_jvm_close(struct ff_jvm *jvm);
/* Opens a regular file of the JVM's user in `directory`, and nothing else that may stand there. */
int ff_jvm_open_own(const struct ff_jvm *jvm, int directory, const char *name, int flags);

enum ff_jvm_state { FF_JVM_READY, FF_JVM_STARTING, FF_JVM_CLOSED };

/* Looks, and changes nothing. Sets `why` unless a command can be sent. */
enum ff_jvm_state ff_jvm_state(const struct ff_jvm *jvm, struct ff_error *why);

/* False under -Xrs, where SIGQUIT would end it. */
bool ff_jvm_takes_signal(const struct ff_jvm *jvm);

/* Runs an operation with up to three arguments, which are otherwise NULL, and replaces `reply` with
 * its output. It waits for a JVM that is starting, and signals only one that is ready. */
bool ff_jvm_ask(const struct ff_jvm *jvm, const char *const request[4], struct ff_buf *reply,
                struct ff_error *err);
/* A diagnostic command, as jcmd takes it. Many report failure only in `reply`. */
bool ff_jvm_command(const struct ff_jvm *jvm, struct ff_buf *reply, struct ff_error *err,
                    const char *format, ...) FF_PRINTF(4);

#endif
