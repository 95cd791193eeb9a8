/* The command lines of the recorded processes, read while they still run. */
#ifndef FF_RECORD_COMMAND_LINES_H
#define FF_RECORD_COMMAND_LINES_H

#include <sys/types.h>

#include "profile/profile.h"

/* Zeroed, it is empty. */
struct ff_command_lines {
    struct ff_strtab texts;
    struct ff_map by_pid; /* the place in `texts` */
    FF_ARRAY(pid_t) pids;
};

/* Appends the command line of a running process; nothing if it cannot be read. */
void ff_buf_command_of(struct ff_buf *buf, pid_t pid);
/* Call it when a process is found, starts or calls exec. False if there was none to read. */
bool ff_command_lines_read(struct ff_command_lines *lines, pid_t pid);
/* Gives the label `command` to the samples of each process whose command line is not the profile's
 * own, and forgets the processes that have exited. */
void ff_command_lines_label(struct ff_command_lines *lines, struct ff_profile *profile);
void ff_command_lines_free(struct ff_command_lines *lines);

#endif
