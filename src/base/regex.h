/* PCRE2 patterns over names. A pattern serves one thread at a time. */
#ifndef FF_BASE_REGEX_H
#define FF_BASE_REGEX_H

#include "base/buf.h"

struct ff_regex;

/* NULL with a usage error if the pattern is wrong. For a shell-style pattern such as `*park*`,
 * the error shows the regular expression to use. A name such as `[app+0x1f0]` stands for itself. */
struct ff_regex *ff_regex_new(struct ff_span pattern, bool literal, struct ff_error *err);
void ff_regex_free(struct ff_regex *regex);

/* Lowers the steps that a match may take from each starting point in a text. */
void ff_regex_limit(struct ff_regex *regex, size_t steps);

bool ff_regex_matches(struct ff_regex *regex, struct ff_span text);
/* Sets `out` to `text` with every match replaced, and says whether there was one. Unless the
 * pattern is literal, $1 and ${name} in `replacement` stand for groups. */
bool ff_regex_replace(struct ff_regex *regex, struct ff_span text, struct ff_span replacement,
                      struct ff_buf *out);
/* False if a match was abandoned as too costly. After that, nothing matches. */
bool ff_regex_ok(const struct ff_regex *regex, struct ff_error *err);

#endif
