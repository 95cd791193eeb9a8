/* Options as data. Each part of the program describes its own settings struct, in which zero means
 * the default; the command line, help, completions, HTTP API and library all read these tables. */
#ifndef FF_BASE_OPTION_H
#define FF_BASE_OPTION_H

#include "base/array.h"
#include "base/buf.h"

/* The strings belong to whoever set the options. */
typedef FF_ARRAY(const char *) ff_strings;

/* A number for which 0 is a value like any other. */
struct ff_number {
    double value;
    bool given;
};

enum ff_option_type {
    FF_OPTION_FLAG,     /* bool */
    FF_OPTION_TEXT,     /* const char * */
    FF_OPTION_PATH,     /* const char *, naming a file: never taken from an HTTP request */
    FF_OPTION_TEXTS,    /* ff_strings, one for each use of the option */
    FF_OPTION_PATHS,    /* ff_strings, naming files */
    FF_OPTION_COUNT,    /* long, from 1 to 2^31 - 1 */
    FF_OPTION_NUMBER,   /* struct ff_number, not negative */
    FF_OPTION_PERCENT,  /* struct ff_number, not negative; 5 and 5% both give 5 */
    FF_OPTION_DURATION, /* int64_t nanoseconds, positive; a bare number is seconds */
    FF_OPTION_SIZE,     /* int64_t bytes, positive: 512k, 2M */
    FF_OPTION_CHOICE,   /* an enum: 1 for the first word of `argument`, 2 for the next, and so on */
};

struct ff_option {
    const char *names; /* without dashes; aliases follow after '|' */
    char letter;       /* or 0 */
    enum ff_option_type type;
    size_t offset;        /* in the group's settings struct */
    const char *argument; /* as help shows it: "FILE", or "name|weight" for a choice */
    const char *help;     /* one lower-case phrase; NULL hides the option from help */
};

struct ff_option_group {
    const char *title;
    const struct ff_option *options;
    size_t count;
};

/* A group together with the struct that it fills in. */
struct ff_option_binding {
    const struct ff_option_group *group;
    void *settings;
};

/* Finds an option by name or, if `name` is one byte, by letter too. The first binding that has it
 * wins, and `*settings` is set to its struct. NULL with a "did you mean" error if none has. */
const struct ff_option *ff_option_find(const struct ff_option_binding *bindings, size_t count,
                                       struct ff_span name, void **settings, struct ff_error *err);
/* `value` must outlive the settings. For a flag it is NULL, or true or false in words or as 1 or 0.
 */
bool ff_option_set(const struct ff_option *option, void *settings, const char *value,
                   struct ff_error *err);
/* The option's own name, without its aliases. */
struct ff_span ff_option_name(const struct ff_option *option);
/* Frees the lists in a settings struct. */
void ff_options_release(const struct ff_option_group *group, void *settings);

/* 250ms, 12.5s, 2m, 1h30m, 7d, or a bare number of seconds. */
bool ff_parse_duration(struct ff_span text, int64_t *nanoseconds);
/* 4096, 512k, 2M, 1.5GiB: always powers of 1024. */
bool ff_parse_size(struct ff_span text, int64_t *bytes);

#endif
