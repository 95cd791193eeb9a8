/* Shared by the unit tests. */
#ifndef FF_TESTS_SUPPORT_H
#define FF_TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "pipeline/settings.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

/* A seeded generator (SplitMix64): a number below `bound`. */
uint64_t random_below(uint64_t *seed, uint64_t bound);

/* Reads `text`, in any format, into a new profile. `settings` may be NULL. */
void read_text(struct ff_profile *profile, struct ff_span text, const struct ff_settings *settings,
               unsigned wants);
/* Replaces `out` with the profile in `format`, and returns it as a C string. */
const char *write_text(struct ff_buf *out, struct ff_profile *profile, const char *format);

#endif
