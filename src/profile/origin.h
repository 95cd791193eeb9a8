/* What was recorded, and where: the command and the host of a profile. */
#ifndef FF_PROFILE_ORIGIN_H
#define FF_PROFILE_ORIGIN_H

#include "profile/profile.h"

/* Appends a command line as profiles keep it: `arguments`, which `separator` parts, joined by
 * spaces. What looks like a password or token becomes ***, and a very long line loses its middle.
 */
void ff_buf_command(struct ff_buf *buf, struct ff_span arguments, char separator);
void ff_set_command(struct ff_profile *profile, struct ff_span arguments, char separator);
/* Sets the host to this machine's name. */
void ff_set_own_host(struct ff_profile *profile);

/* Appends a command line without its program's directory. One longer than `max_length` bytes loses
 * the directories of its arguments, then all arguments but its subcommand and files, then its end.
 */
void ff_buf_short_command(struct ff_buf *buf, struct ff_span command, size_t max_length);

#endif
