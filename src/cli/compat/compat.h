/* FlameGraph's scripts, as flamefold commands with other flags and defaults. */
#ifndef FF_CLI_COMPAT_H
#define FF_CLI_COMPAT_H

#include "cli/command.h"

enum { FF_MAX_SCRIPT_FLAGS = 32 };

struct ff_script_flag {
    const char *name;
    const char *argument; /* as help shows it; NULL for a switch */
    const char *help;
    /* Our option when it is on or has a value, and when it is off. Either may be NULL. */
    const char *on, *off;
    const char *preset; /* its value until it is given; "" turns a switch on */
    bool negatable;     /* takes --no-NAME and --noNAME */
};

struct ff_script {
    const char *name;
    const char *usage;
    const char *words[6];               /* our command and its fixed options */
    const struct ff_script_flag *flags; /* ends at one with no name; may be NULL */
    bool bundles;                       /* flags are letters that may be joined: -ns */
    /* If set, adapts a copy of the command for what no option of ours does. */
    void (*change)(struct ff_command *command);
};

/* Ends at one with no name. */
extern const struct ff_script ff_scripts[];

/* Reads perf script text from `files`, or standard input if there are none, and makes standard
 * input yield it with a line added for each inlined function. `context` adds file and line to
 * names. */
bool ff_expand_inlines(const ff_strings *files, bool context, const struct ff_diag *diag,
                       struct ff_error *err);

#endif
