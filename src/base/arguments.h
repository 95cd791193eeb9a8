/* Parses command-line arguments into options and files. */
#ifndef FF_BASE_ARGUMENTS_H
#define FF_BASE_ARGUMENTS_H

#include "base/option.h"

enum ff_argument_style {
    FF_ARGUMENTS_FILES,   /* options and files in any order */
    FF_ARGUMENTS_COMMAND, /* options end at the first word that is not one */
    FF_ARGUMENTS_RAW,     /* nothing is parsed */
};

/* Takes --name VALUE, --name=VALUE, -x VALUE, -xVALUE and bundles of letters. What is not an option
 * goes to `rest`, followed by a NULL that `count` leaves out. An option whose argument is shown as
 * "FILE..." takes every word up to the next option. */
bool ff_parse_arguments(const char *const *words, size_t count, enum ff_argument_style style,
                        const struct ff_option_binding *bindings, size_t binding_count,
                        ff_strings *rest, struct ff_error *err);

#endif
