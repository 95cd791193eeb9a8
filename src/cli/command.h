/* What a command provides, and what it is given. */
#ifndef FF_CLI_COMMAND_H
#define FF_CLI_COMMAND_H

#include "base/arguments.h"
#include "pipeline/settings.h"

enum ff_exit { FF_EXIT_DONE, FF_EXIT_FAILED, FF_EXIT_USAGE, FF_EXIT_GATE };

struct ff_invocation {
    struct ff_settings settings;
    void *own;            /* the struct of the command's own options, zeroed and then filled in */
    ff_strings arguments; /* what is not an option; items[count] is NULL */
    const struct ff_diag *diag;
    struct ff_error *err;
};

struct ff_command {
    const char *name;
    const char *summary;  /* one lower-case phrase; NULL hides the command */
    const char *usage;    /* what follows the name; one form a line */
    const char *about;    /* sentences, which help wraps */
    const char *examples; /* one a line, after any "# comment" lines */
    enum ff_argument_style arguments;
    /* Its own options, if any. They win over shared ones of the same name or letter. */
    const struct ff_option_group *options;
    size_t options_size;
    /* The shared groups that its help shows, as FF_SHOW_GROUP() bits. Unless this is 0, it accepts
     * all groups. */
    unsigned groups;
    bool runs_long; /* it may run for days, so it gives memory back rather than keep it ready */
    /* Returns the exit status. If it fills in `err` and returns FF_EXIT_FAILED, the error is
     * printed and decides the status. */
    int (*run)(struct ff_invocation *invocation);
};

#define FF_SHOW_GROUP(name) (1U << FF_GROUP_##name)
#define FF_ALL_GROUPS (~0U)
#define FF_DEFAULT_GROUPS (FF_SHOW_GROUP(OUTPUT) | FF_SHOW_GROUP(READ) | FF_SHOW_GROUP(FILTER))

extern const struct ff_command *const ff_commands[];
extern const size_t ff_command_count;

/* NULL with a "did you mean" error if there is none. */
const struct ff_command *ff_command_named(const char *name, struct ff_error *err);

/* Parses `arguments` for `command` and runs it. Prints help or the error, and returns the exit
 * status. */
int ff_run_command(const struct ff_command *command, const char *const *arguments, size_t count);

/* Reads the files named, filters them and writes the outputs. Without -o, `format` goes to
 * standard output; NULL makes it a conversion, which needs -o or --to. */
int ff_run_pipeline(struct ff_invocation *invocation, const char *format);
/* Refuses to wait for a profile to be typed at the terminal. */
bool ff_check_has_input(const struct ff_invocation *invocation);

#endif
