/* Tells which program a command or a process runs, and how it was started. */
#ifndef FF_RECORD_PROGRAM_H
#define FF_RECORD_PROGRAM_H

#include "os/proc.h"
#include "record/launch.h"

/* Both lists hold texts that each end in NUL, as in /proc. A zeroed program can be freed. */
struct ff_program {
    struct ff_buf path; /* with links resolved */
    struct ff_buf arguments, environment;
};

/* False if the process is gone or hidden from us. */
bool ff_program_of_process(struct ff_program *program, pid_t pid);
/* The quick, first part of that. */
bool ff_program_path_of_process(struct ff_program *program, pid_t pid);
/* For a script this is the interpreter of its #! line, with that line's arguments. */
bool ff_program_of_command(struct ff_program *program, const struct ff_launch *launch);
void ff_program_free(struct ff_program *program);

/* The last part of the path. */
struct ff_span ff_program_name(const struct ff_program *program);
/* The arguments after the first, for ff_span_split(&rest, 0). */
struct ff_span ff_program_arguments(const struct ff_program *program);
/* Empty if it is not set. */
struct ff_span ff_program_getenv(const struct ff_program *program, const char *name);

bool ff_program_is_node(const struct ff_program *program);
bool ff_program_is_python(const struct ff_program *program);
/* Whether the process has written a perf map, in its own /tmp. */
bool ff_process_has_map(pid_t pid);

#endif
