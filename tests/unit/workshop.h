/* A scratch directory in which unit tests build real binaries from tests/programs. */
#ifndef FF_TESTS_WORKSHOP_H
#define FF_TESTS_WORKSHOP_H

#include "tests/unit/support.h"

/* For cmocka_run_group_tests(). The directory becomes the working directory and $HOME, and
 * $PROGRAMS names tests/programs/symbols. */
int workshop_open(void **state);
int workshop_close(void **state);

/* Runs a shell command, which must succeed. Returns its output, trimmed, until the next call. */
const char *shell(const char *format, ...) FF_PRINTF(1);
/* Skips the test unless the shell command succeeds. */
void skip_unless(const char *command);
/* The absolute path of a file in the directory, until the next call. */
const char *workshop_path(const char *name);

#endif
