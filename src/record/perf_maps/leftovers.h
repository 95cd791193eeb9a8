/* Removes the files that a command's processes write only because we asked for perf maps: the maps
 * in /tmp, and the isolate logs that V8 then puts in the working directory.
 *
 * Whose a file is can be told only while its process lives, which may be for milliseconds. So a
 * thread waits for maps to be opened, and looks at the process at once. */
#ifndef FF_RECORD_PERF_MAPS_LEFTOVERS_H
#define FF_RECORD_PERF_MAPS_LEFTOVERS_H

#include "record/program.h"

enum ff_leftover {
    FF_LEFTOVER_MAP = 1,
    FF_LEFTOVER_LOGS = 2,
    FF_LEFTOVER_USERS = 4, /* the user's own flags asked this process for a file */
};

/* The ff_leftover bits of a process that has a map. It is called on any thread. */
typedef unsigned ff_leftover_judge(const struct ff_program *program, pid_t pid);

struct ff_leftovers;

/* `unseen` are the bits of a process that exits before it can be judged: 0 unless the command is
 * known to be this runtime. They lapse once any has FF_LEFTOVER_USERS. NULL if memory ran out. */
struct ff_leftovers *ff_leftovers_new(ff_leftover_judge *judge, unsigned unseen);
/* False where the kernel will not tell us of new files. Maps are then still removed. */
bool ff_leftovers_are_watched(const struct ff_leftovers *leftovers);
/* Tells of a process of the command. */
void ff_leftovers_process(struct ff_leftovers *leftovers, pid_t pid);
/* Removes what is left. Accepts NULL. */
void ff_leftovers_free(struct ff_leftovers *leftovers);

#endif
