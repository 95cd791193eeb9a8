/* What perf recorded, from the command line of perf itself, which its files keep. */
#ifndef FF_READ_PERF_COMMAND_H
#define FF_READ_PERF_COMMAND_H

#include "profile/profile.h"

/* Sets the profile's command to the one that `perf record` ran. Where perf watched other processes,
 * as in `perf record -a sleep 10`, only the whole line says what was recorded, so that is kept. */
void ff_set_perf_command(struct ff_profile *profile, struct ff_span line);

#endif
